"""Kernels for the exact probability of a run of tags."""

import math

from numpy import ndarray

from spacy_crf_ner.jit import kernel


@kernel()
def mark_sequences(
    path: ndarray,
    starts: ndarray,
    ends: ndarray,
    owners: ndarray,
    offsets: ndarray,
    tags: int,
    wanted: ndarray,
) -> int:
    """Mark the sequences that own a span. Returns the first malformed span, or -1."""
    for span in range(starts.shape[0]):
        if not 0 <= starts[span] < ends[span] <= path.shape[0]:
            return span
        if ends[span] > offsets[owners[span] + 1]:
            return span
        for row in range(starts[span], ends[span]):
            if not 0 <= path[row] < tags:
                return span
        wanted[owners[span]] = True
    return -1


@kernel(error_model="numpy")
def multiply_out(
    path: ndarray,
    starts: ndarray,
    ends: ndarray,
    in_logs: ndarray,
    filtered: ndarray,
    arriving: ndarray,
    marginals: ndarray,
    transitions: ndarray,
    odds: ndarray,
    probabilities: ndarray,
) -> None:
    """P(span) = P(its last tag) * the product of P(tag at t - 1 | tag at t) over its moves.

    `in_logs` [spans] says whether a span's rows come from `log_space` or from `scaled`.
    """
    for span in range(starts.shape[0]):
        row = ends[span] - 1
        value = marginals[row, path[row]]
        while row > starts[span] and value > 0.0:
            source, tag = path[row - 1], path[row]
            mass = filtered[row - 1, source]
            if in_logs[span]:
                value *= math.exp(mass + transitions[source, tag] - arriving[row, tag])
            else:
                value *= mass * odds[source, tag] / arriving[row, tag]
            row -= 1
        probabilities[span] = 1.0 if value > 1.0 else value  # Rounding can pass 1.
