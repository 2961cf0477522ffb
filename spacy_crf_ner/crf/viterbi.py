"""The best paths on the CPU.

    best[t, j] = scores[t, j] + max_i(best[t - 1, i] + transitions[i, j])

No back pointers are kept: without them the inner loop runs in SIMD, and finding the one
predecessor that a path needs costs a single pass over the tags.
"""

import heapq

import numpy as np
from numpy import ndarray

from spacy_crf_ner.crf.tiles import WIDTH, cut, max_sum
from spacy_crf_ner.jit import kernel


@kernel()
def decode(
    best: ndarray,
    offsets: ndarray,
    transitions: ndarray,
    path: ndarray,
    path_scores: ndarray,
) -> int:
    """Turn the scores in `best` into best prefix scores, and fill `path` and `path_scores`.

    Stops at the first sequence whose score is not finite and returns it; otherwise returns -1.
    """
    tiles, live = cut(transitions, -np.inf)
    arriving = np.empty(best.shape[1] + WIDTH, np.float64)
    broken = is_broken(transitions)
    for sequence in range(offsets.shape[0] - 1):
        first, last = offsets[sequence], offsets[sequence + 1] - 1
        score = 0.0
        if first <= last:
            score = decode_one(best, first, last, transitions, tiles, live, arriving, path)
        path_scores[sequence] = np.nan if broken and first <= last else score
        if not path_scores[sequence] > -np.inf:
            return sequence
    return -1


@kernel()
def is_broken(transitions: ndarray) -> bool:
    """Whether one is NaN or +inf, which a maximum could pass over."""
    broken = False
    for move in transitions.ravel():
        broken |= not move < np.inf
    return broken


@kernel()
def decode_one(
    best: ndarray,
    first: int,
    last: int,
    transitions: ndarray,
    tiles: ndarray,
    live: ndarray,
    arriving: ndarray,
    path: ndarray,
) -> float:
    """The same for the rows from `first` to `last`. Returns the score; NaN if a row is broken."""
    tags, broken = best.shape[1], False
    for row in range(first, last + 1):
        if row > first:
            max_sum(best[row - 1], tiles, live, arriving)
            for tag in range(tags):
                best[row, tag] += arriving[tag]
        for tag in range(tags):
            broken |= not best[row, tag] < np.inf
    winner = 0
    for tag in range(tags):
        winner = tag if best[last, tag] > best[last, winner] else winner
    path[last] = winner
    trace_back(best, transitions, path, first, last)
    return np.nan if broken else best[last, winner]


@kernel()
def trace_back(best: ndarray, transitions: ndarray, path: ndarray, first: int, last: int) -> None:
    """Fill `path[first:last]` with the best way to reach `path[last]`."""
    for row in range(last, first, -1):
        tag = path[row]
        winner, top = 0, -np.inf
        for source in range(best.shape[1]):
            score = best[row - 1, source] + transitions[source, tag]
            if score > top:
                winner, top = source, score
        path[row - 1] = winner


def ranked_paths(
    best: ndarray, transitions: ndarray, path: ndarray, score: float, n: int
) -> list[tuple[ndarray, float]]:
    """The `n` best paths of one sequence, given its `best` rows and its best `path` and `score`.

    Every other path follows a better one back from the end, leaves it at one row, and takes the
    best way from there to the start. `best` prices each such detour exactly, so a path costs
    O(length * tags) and no memory but its own.
    """
    found = [(path, score)]
    detours: list[tuple[float, int, int, int]] = []  # -score, parent, row, tag
    free = len(path)  # The newest path may be left at the rows before this.
    while len(found) < n:
        through = best[:free].copy()
        through[: len(path) - 1] += transitions.T[path[1 : free + 1]]
        taken = np.arange(free), path[:free]
        regrets = through[taken][:, None] - through
        regrets[taken] = np.inf
        legal = np.flatnonzero(regrets < np.inf)
        missing = n - len(found)
        if len(legal) > missing:
            legal = legal[np.argpartition(regrets.flat[legal], missing)[:missing]]
        for cell in legal.tolist():
            row, tag = divmod(cell, len(transitions))
            heapq.heappush(detours, (float(regrets[row, tag]) - score, len(found) - 1, row, tag))
        if not detours:
            break
        cost, parent, free, tag = heapq.heappop(detours)
        path, score = found[parent][0].copy(), -cost
        path[free] = tag
        trace_back(best, transitions, path, 0, free)
        found.append((path, score))
    return found
