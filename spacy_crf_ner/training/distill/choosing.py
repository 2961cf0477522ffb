"""Spending a teacher's time on the texts that a student has most to learn from."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np

from spacy_crf_ner.batching import batch_in_order
from spacy_crf_ner.pipeline.ner.alternatives import expected_errors
from spacy_crf_ner.pipeline.ner.recognizer import Recognizer

_CHARACTERS_AT_ONCE = 20_000
_OVERHEAD = 10  # Words added to each text's length, so that fragments are not favoured.


def shuffled(texts: Iterable[str]) -> list[str]:
    """In an order that more text or another budget leaves as it is, so that a cache still fits."""
    return sorted(texts, key=lambda text: zlib.crc32(text.encode(errors="replace")[::-1]))


def within(texts: Sequence[str], characters: int) -> list[str]:
    """The first texts, up to that many characters."""
    totals = accumulate(map(len, texts))
    return [text for text, total in zip(texts, totals, strict=True) if total <= characters]


def by_doubt(texts: Sequence[str], recognizer: Recognizer) -> list[str]:
    """First those in which the model expects to get the largest share of the tags wrong."""
    doubts = dict(zip(texts, _doubts(texts, recognizer), strict=True))
    return sorted(texts, key=doubts.__getitem__, reverse=True)


def _doubts(texts: Sequence[str], recognizer: Recognizer) -> Iterator[float]:
    for batch in batch_in_order(texts, len, _CHARACTERS_AT_ONCE):
        scanned, scores = recognizer.score_texts(batch)
        errors = expected_errors(recognizer, scanned, list(scores))
        yield from (errors / (np.diff(scanned.edges) + _OVERHEAD)).tolist()
