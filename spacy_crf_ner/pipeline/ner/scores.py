"""Tag scores as the decoder takes them, with what the text itself rules out."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spacy_crf_ner.tags import BEGIN, INSIDE, LAST, OUTSIDE, ROLES, UNIT
from spacy_crf_ner.text.windows import CORE_END, CORE_START, END, Window, Windows
from spacy_crf_ner.text.words import BARRED

# At a doubtful sentence end, decoding goes on if staying in an entity scores this near the best.
_MARGIN = 2.0
_NEVER = -50.0  # Finite, so that an entity that has grown too long can still be ended.
_JOINS_WORDS = re.compile(r"[-‐‑]")


class Scores(NamedTuple):
    cores: np.ndarray  # [words, tags], with a nested model's layers side by side.
    previews: np.ndarray  # Of right contexts. One stands in until the next window's scores come.
    windows: np.ndarray  # [windows, 3]: the lengths of those two, and 1 if the sentence goes on.

    @classmethod
    def join(cls, parts: Sequence["Scores"]) -> "Scores":
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    def divide(self, counts: Sequence[int]) -> list["Scores"]:
        """Parts of that many windows each."""
        if len(counts) == 1:
            return [self]
        cuts = np.cumsum(counts[:-1])
        cores, previews, _ = self.windows.cumsum(0)[cuts - 1].T
        return list(map(Scores, *map(np.split, self, (cores, previews, cuts))))

    def by_layer(self, layers: int) -> list["Scores"]:
        if layers == 1:
            return [self]
        cores, previews = (
            np.ascontiguousarray(_in_layers(rows, layers).swapaxes(0, 1)) for rows in self[:2]
        )
        return [Scores(*own, self.windows) for own in zip(cores, previews, strict=True)]

    def sentence_edges(self) -> list[int]:
        """Where each sentence starts, and then where the last one ends."""
        return [0, *self.windows[:, 0].cumsum()[self.windows[:, 2] == 0].tolist()]


def lay_out_scores(
    windows: Windows, rows: np.ndarray, *, layers: int = 1, ties_compounds: bool = False
) -> Scores:
    """`rows`, which this changes, has the scores of each window's core and right context."""
    if ties_compounds:
        _tie_compounds(windows, rows)
    if (windows.words.flags & BARRED).any():
        is_barred = windows.words.flags[windows.rows(CORE_START, END)] & BARRED > 0
        _in_layers(rows, layers)[is_barred, :, OUTSIDE + 1 :] = -np.inf
    table = np.empty((len(windows), 3), np.int64)
    np.subtract(windows.bounds[:, CORE_END:], windows.bounds[:, CORE_START:END], table[:, :2])
    table[:, 2] = has_preview = table[:, 1] > 0
    if windows.is_doubtful.any() and rows.shape[1] > layers:
        outermost = _in_layers(rows, layers)[:, 0]
        lasts = table[:, :2].cumsum()[1::2][windows.is_doubtful] - 1
        # A trained CRF can score I near O everywhere, so the word before must be open too.
        is_open = _is_open(outermost[lasts - 1], 0.0) | (table[windows.is_doubtful, 0] == 1)
        table[windows.is_doubtful, 2] = is_open & _is_open(outermost[lasts], _MARGIN)
    if not has_preview.any():
        return Scores(rows, rows[:0], table)
    is_core = np.tile([True, False], len(table)).repeat(table[:, :2].ravel())
    return Scores(rows[is_core], rows[~is_core], table)


def _in_layers(rows: np.ndarray, layers: int) -> np.ndarray:
    """A view as `[words, layers, tags]`."""
    return rows.reshape(len(rows), layers, rows.shape[1] // layers, copy=False)


def _is_open(rows: np.ndarray, margin: float) -> np.ndarray:
    """Whether going on with an entity scores this near the best."""
    staying = np.maximum(_with_role(rows, BEGIN), _with_role(rows, INSIDE)).max(1)
    return staying >= rows.max(1) - margin


def _with_role(rows: np.ndarray, role: int) -> np.ndarray:
    return rows[..., OUTSIDE + 1 + role :: len(ROLES)]


def _tie_compounds(windows: Windows, rows: np.ndarray) -> None:
    """Give all of `Jean-Luc` the tag of its first part, the only one that a checkpoint learnt."""
    is_tied = np.array([tied for window in windows for tied in _later_parts(window)])
    rows[is_tied] = 0
    has_more = np.append(is_tied[1:], False)
    has_more[windows.lengths(CORE_START, END).cumsum() - 1] = False
    for words, roles in (is_tied, (BEGIN, UNIT)), (has_more, (LAST, UNIT)):
        for role in roles:
            _with_role(rows, role)[words] = _NEVER


def _later_parts(window: Window) -> list[bool]:
    texts, spaced = window.texts, [*window.spaced, True]
    is_tied = [False] * len(texts)
    for at in range(1, len(texts) - 1):
        if spaced[at] or not texts[at - 1][-1].isalnum():
            continue
        if _JOINS_WORDS.fullmatch(texts[at]) and not spaced[at + 1] and texts[at + 1][0].isalnum():
            is_tied[at] = is_tied[at + 1] = True
        elif texts[at] == "." and texts[at + 1][0].isalnum():  # As in "1." or "Sgt.".
            is_tied[at] = True
    return is_tied[window.core_start :]
