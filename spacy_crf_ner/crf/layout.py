"""Kernels that put a lattice into the form the other CPU kernels read."""

import numpy as np
from numpy import ndarray

from spacy_crf_ner.jit import kernel


@kernel()
def add_edges(scores: ndarray, offsets: ndarray, start: ndarray, end: ndarray) -> None:
    """Add `start` and `end`, each [1 or sequences, tags], to each sequence's first and last row."""
    for sequence in range(offsets.shape[0] - 1):
        first, last = offsets[sequence], offsets[sequence + 1] - 1
        if first <= last:
            for tag in range(scores.shape[1]):
                scores[first, tag] += start[sequence % start.shape[0], tag]
                scores[last, tag] += end[sequence % end.shape[0], tag]


@kernel()
def find_bands(transitions: ndarray, bands: ndarray) -> None:
    """Order the columns so that each tag's legal successors lie close together.

    Fills `bands` [3, tags]: tag `j` takes column `bands[0, j]`, and every legal move from tag `i`
    lies in the columns `bands[1, i]:bands[2, i]`. The inner loops run over these ranges alone,
    in SIMD. Columns are sorted by how many tags may precede them, then by the first that may:
    any order is correct, and this one leaves no illegal move in BILUO's ranges, which skips
    nearly three quarters of the matrix. `bands` is unsigned, since a loop whose index might be
    negative is not vectorised.
    """
    tags = transitions.shape[0]
    keys = bands[1]  # Scratch space until the ranges are known.
    for tag in range(tags):
        illegal = first = 0
        for source in range(tags - 1, -1, -1):
            if transitions[source, tag] == -np.inf:
                illegal += 1
            else:
                first = source
        keys[tag] = (illegal * tags + first) * tags + tag
    for tag in range(tags):
        column = 0
        for other in range(tags):
            column += keys[other] < keys[tag]
        bands[0, tag] = column
    for source in range(tags):
        low, high = tags, 0
        for tag in range(tags):
            if transitions[source, tag] != -np.inf:
                column = int(np.int64(bands[0, tag]))
                low = column if column < low else low
                high = column + 1 if column >= high else high
        bands[1, source] = low
        bands[2, source] = high
