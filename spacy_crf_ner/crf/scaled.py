"""Forward-backward on rescaled float64 probabilities: one `exp` per state, none per move.

With `odds = exp(transitions - their maximum)`:

    arriving[t, j] = sum_i filtered[t - 1, i] * odds[i, j]
    filtered[t, j] = arriving[t, j] * exp(scores[t, j]), scaled to sum to 1
    P(i at t - 1 | j at t) = filtered[t - 1, i] * odds[i, j] / arriving[t, j]

The backward pass carries the marginals through the last line, so it needs no scale of its own.
`odds`, `arriving` and `counts` keep their columns in the order of `layout.find_bands`.
"""

import math

import numpy as np
from numpy import ndarray

from spacy_crf_ner.jit import kernel

# The product of these is a normal float64, so a zero always means "unreachable", never underflow.
SMALLEST_STATE = 1e-250
SMALLEST_ODDS = 1e-50

# Neither flag assumes finite numbers.
sum_kernel = kernel(fastmath={"reassoc", "contract"}, error_model="numpy")


@sum_kernel
def find_odds(transitions: ndarray, bands: ndarray, odds: ndarray) -> float:
    """Fill the zeroed `odds`. Returns the largest transition, or NaN if one is out of range."""
    tags = transitions.shape[0]
    peak = -np.inf
    for source in range(tags):
        for tag in range(tags):
            peak = transitions[source, tag] if transitions[source, tag] > peak else peak
    for source in range(tags):
        for tag in range(tags):
            if transitions[source, tag] != -np.inf:
                value = math.exp(transitions[source, tag] - peak)
                if not value >= SMALLEST_ODDS:
                    return np.nan
                odds[source, bands[0, tag]] = value
    return peak


@sum_kernel
def forward(
    filtered: ndarray,
    arriving: ndarray,
    offsets: ndarray,
    odds: ndarray,
    peak: float,
    bands: ndarray,
    wanted: ndarray,
    log_partition: ndarray,
) -> int:
    """Turn the scores in `filtered` into probabilities, for the wanted sequences.

    Gives up on a sequence, leaving NaN as its `log_partition`, when a reachable state is too
    small or not a number, or no state is reachable. Returns how often it gave up.
    """
    tags = filtered.shape[1]
    failures = 0
    for sequence in range(offsets.shape[0] - 1):
        if not wanted[sequence]:
            continue
        first = offsets[sequence]
        log_sum = 0.0
        for row in range(first, offsets[sequence + 1]):
            for column in range(tags):
                arriving[row, column] = 1.0 if row == first else 0.0
            if row > first:
                log_sum += peak
                for source in range(tags):
                    mass = filtered[row - 1, source]
                    if mass != 0.0:
                        for column in range(bands[1, source], bands[2, source]):
                            arriving[row, column] += mass * odds[source, column]

            shift = -np.inf
            for tag in range(tags):
                shift = filtered[row, tag] if filtered[row, tag] > shift else shift
            total = 0.0
            for tag in range(tags):
                score = filtered[row, tag]
                mass = 0.0 if score == -np.inf else arriving[row, bands[0, tag]]
                if mass != 0.0:
                    mass *= math.exp(score - shift)
                    if not mass >= SMALLEST_STATE:
                        log_sum = np.nan
                filtered[row, tag] = mass
                total += mass
            if total == 0.0 or log_sum != log_sum:
                log_sum = np.nan
                failures += 1
                break
            log_sum += shift + math.log(total)
            scale = 1.0 / total
            for tag in range(tags):
                filtered[row, tag] *= scale
        log_partition[sequence] = log_sum
    return failures


@sum_kernel
def backward(
    filtered: ndarray,
    arriving: ndarray,
    offsets: ndarray,
    odds: ndarray,
    bands: ndarray,
    weights: ndarray,
    scratch: ndarray,
    marginals: ndarray,
    counts: ndarray,
) -> None:
    """Add each sequence's marginals, times its weight, to `marginals`.

    Unless `counts` is empty, add to it the weighted expected moves, still to be multiplied by
    `odds`. `scratch` is [2, tags].
    """
    tags = filtered.shape[1]
    current, ratios = scratch[0], scratch[1]
    for sequence in range(offsets.shape[0] - 1):
        first, last = offsets[sequence], offsets[sequence + 1] - 1
        if weights[sequence] == 0.0 or last < first:
            continue
        for tag in range(tags):
            current[tag] = filtered[last, tag] * weights[sequence]
        for row in range(last, first - 1, -1):
            for tag in range(tags):
                column = bands[0, tag]
                marginals[row, tag] += current[tag]
                ratios[column] = current[tag] / arriving[row, column] if current[tag] else 0.0
            if row == first:
                break
            for source in range(tags):
                mass = filtered[row - 1, source]
                onward = 0.0
                if mass != 0.0:
                    for column in range(bands[1, source], bands[2, source]):
                        onward += odds[source, column] * ratios[column]
                    if counts.shape[0]:
                        for column in range(bands[1, source], bands[2, source]):
                            counts[source, column] += mass * ratios[column]
                current[source] = mass * onward
