"""Numba kernels that make feature keys and find their rows. Arithmetic on keys wraps around."""

import numpy as np

from spacy_crf_ner.jit import kernel

_MULTIPLIER = 6364136223846793005
_FARTHEST_POSITION = 5


@kernel()
def feature_keys(
    words: np.ndarray, spaced: np.ndarray, lengths: np.ndarray, seeds: np.ndarray, terms: np.ndarray
) -> np.ndarray:
    """Fold each term `(feature, column, offset)` into its feature's key, window by window.

    After the columns of `words`, whose first is the form, come four of the run between spaces:
    whether the word starts one, the run up to it, the run from it on, and its distance to each end.
    """
    count, own = words.shape
    runs = np.empty((count, 4), dtype=np.int64)
    keys = np.empty((count, len(seeds)), dtype=np.int64)
    end = 0
    for length in lengths:
        start, end = end, end + length
        text = distance = 0
        for row in range(start, end):
            if spaced[row]:
                text = distance = 0
            text = text * _MULTIPLIER + words[row, 0]
            runs[row, 0] = 1 + (spaced[row] != 0 or row == start)
            runs[row, 1] = text
            runs[row, 3] = min(distance, _FARTHEST_POSITION)
            distance += 1
        text = distance = 0
        for row in range(end - 1, start - 1, -1):
            text = text * _MULTIPLIER + words[row, 0]
            runs[row, 2] = text
            runs[row, 3] += 8 * min(distance, _FARTHEST_POSITION)
            distance += 1
            if spaced[row]:
                text = distance = 0
        for row in range(start, end):
            for feature in range(len(seeds)):
                keys[row, feature] = seeds[feature]
            for term in range(len(terms)):
                feature, column, at = terms[term, 0], terms[term, 1], row + terms[term, 2]
                value = -1
                if start <= at < end:
                    value = words[at, column] if column < own else runs[at, column - own]
                mixed = keys[row, feature] * _MULTIPLIER + value
                keys[row, feature] = mixed ^ (mixed >> 29 & 0x7FFFFFFFF)
    return keys


@kernel()
def find_rows(
    wanted: np.ndarray, slots: np.ndarray, keys: np.ndarray, used: int, limit: int
) -> tuple[np.ndarray, int]:
    """The row of each key, or 0. New keys get the rows from `used` up to `limit`.

    `slots` is a linear-probing table of rows, a power of two long and never over half full.
    """
    rows = np.empty(len(wanted), dtype=np.int64)
    mask = len(slots) - 1
    for index in range(len(wanted)):
        key = wanted[index]
        slot = (key * _MULTIPLIER >> 32) & mask
        while slots[slot] and keys[slots[slot]] != key:
            slot = (slot + 1) & mask
        if not slots[slot] and used < limit:
            slots[slot], keys[used] = used, key
            used += 1
        rows[index] = slots[slot]
    return rows, used
