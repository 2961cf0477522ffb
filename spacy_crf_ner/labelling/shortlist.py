"""The texts that score highest, with no two nearly alike, in memory that does not grow."""

import re
import unicodedata

import numpy as np

from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.text.characters import code_points

_ALIKE = 0.55  # The share of their runs of three characters that near-duplicates have in common.
_MULTIPLIERS = np.random.default_rng(0).integers(2**64, size=(128, 1), dtype=np.uint64) | 1
_MOST_CHARACTERS = 5000
_MARKS, _NUMBER = re.compile(r"[\W_]+"), re.compile(r"\d+")


class Shortlist:
    def __init__(self, size: int) -> None:
        self._scores = np.full(size, -np.inf)  # -inf where there is room.
        self._sketches = np.zeros((size, len(_MULTIPLIERS)), np.uint16)
        self._records: dict[int, Record] = {}
        self._lowest = -np.inf

    def offer(self, record: Record, score: float) -> None:
        if score <= self._lowest:
            return
        sketch = _sketch(record.text)
        shared = np.count_nonzero(self._sketches == sketch, 1)
        rivals = np.flatnonzero(shared >= _ALIKE * len(sketch))
        if (self._scores[rivals] >= score).any():
            return
        self._scores[rivals], self._sketches[rivals] = -np.inf, 0
        place = int(self._scores.argmin())
        self._scores[place], self._sketches[place], self._records[place] = score, sketch, record
        self._lowest = float(self._scores.min())

    def best(self) -> list[tuple[Record, float]]:
        """The highest first."""
        places = np.argsort(-self._scores, kind="stable")[: np.isfinite(self._scores).sum()]
        return [(self._records[place], float(self._scores[place])) for place in places.tolist()]


def _sketch(text: str) -> np.ndarray:
    """MinHash, blind to case, punctuation and the values of numbers."""
    folded = unicodedata.normalize("NFKC", text[:_MOST_CHARACTERS]).casefold()
    points = code_points(f" {_MARKS.sub(' ', _NUMBER.sub('0', folded)).strip()}  ")
    points = points.astype(np.uint64)
    runs = (points[:-2] << 42 | points[1:-1] << 21 | points[2:]) * _MULTIPLIERS[0]
    return ((runs ^ runs >> 32) * _MULTIPLIERS >> 32).min(1).astype(np.uint16)
