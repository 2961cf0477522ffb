"""Forward-backward on rescaled float64 probabilities: one `exp` per state, none per move.

With `odds = exp(transitions - their maximum)`:

    arriving[t, j] = sum_i filtered[t - 1, i] * odds[i, j]
    filtered[t, j] = arriving[t, j] * exp(scores[t, j]), scaled to sum to 1
    P(i at t - 1 | j at t) = filtered[t - 1, i] * odds[i, j] / arriving[t, j]

The backward pass carries the marginals through the last line, so it needs no scale of its own.
"""

import math

import numpy as np
from numpy import ndarray

from spacy_crf_ner.crf.exponential import exponentiate
from spacy_crf_ner.crf.tiles import WIDTH, cut, sum_product
from spacy_crf_ner.jit import kernel

# The product of these is a normal float64, so a zero always means "unreachable", never underflow.
SMALLEST_STATE = 1e-250
SMALLEST_ODDS = 1e-50

BLOCK = 32  # Rows whose moves are counted together, while they are in the first-level cache.


@kernel()
def _find_odds(transitions: ndarray, odds: ndarray) -> float:
    """Fill `odds`. Returns the largest transition, or NaN if a legal one is out of range."""
    tags = transitions.shape[0]
    peak, in_range = -np.inf, True
    for source in range(tags):
        for tag in range(tags):
            peak = transitions[source, tag] if transitions[source, tag] > peak else peak
    for source in range(tags):
        for tag in range(tags):
            legal = transitions[source, tag] != -np.inf
            odds[source, tag] = transitions[source, tag] - peak if legal else -np.inf
            in_range &= not legal or odds[source, tag] >= math.log(SMALLEST_ODDS)
    exponentiate(odds)
    return peak if in_range else np.nan


@kernel(error_model="numpy", fastmath={"reassoc"})
def forward(
    filtered: ndarray,
    arriving: ndarray,
    offsets: ndarray,
    transitions: ndarray,
    odds: ndarray,
    wanted: ndarray,
    log_partition: ndarray,
) -> int:
    """Turn the scores in `filtered` into probabilities, for the wanted sequences. Fills `odds`.

    Gives up on a sequence, leaving NaN as its `log_partition`, when a reachable state is too
    small or not a number, or no state is reachable. Returns how often it gave up.
    """
    tags = filtered.shape[1]
    peak = _find_odds(transitions, odds)
    moves, live = cut(odds, 0.0)
    sums = np.empty(tags + WIDTH, np.float64)
    failures = 0
    for sequence in range(offsets.shape[0] - 1):
        if not wanted[sequence]:
            continue
        first, stop = offsets[sequence], offsets[sequence + 1]
        log_sum = 0.0
        for row in range(first, stop):
            shift = -np.inf
            for tag in range(tags):
                shift = filtered[row, tag] if filtered[row, tag] > shift else shift
            for tag in range(tags):
                filtered[row, tag] -= shift
            log_sum += shift
        exponentiate(filtered[first:stop])

        for tag in range(tags):
            sums[tag] = 1.0
        for row in range(first, stop):
            if row > first:
                log_sum += peak
                sum_product(filtered[row - 1], moves, live, sums)
            total, exact = 0.0, True
            for tag in range(tags):
                mass = sums[tag] * filtered[row, tag]
                exact &= (mass >= SMALLEST_STATE) | (sums[tag] == 0.0) | (filtered[row, tag] == 0.0)
                arriving[row, tag] = sums[tag] if sums[tag] else 1.0  # Later we divide by it.
                filtered[row, tag] = mass
                total += mass
            if not (exact and total > 0.0 and log_sum == log_sum):
                log_sum = np.nan
                failures += 1
                break
            log_sum += math.log(total)
            scale = 1.0 / total
            for tag in range(tags):
                filtered[row, tag] *= scale
        log_partition[sequence] = log_sum
    return failures


@kernel(error_model="numpy")
def backward(
    filtered: ndarray,
    arriving: ndarray,
    offsets: ndarray,
    odds: ndarray,
    weights: ndarray,
    marginals: ndarray,
) -> None:
    """Write each sequence's marginals, times its weight. Skips sequences of weight 0."""
    tags = filtered.shape[1]
    reverse = np.empty((tags, tags), np.float64)
    for source in range(tags):
        for tag in range(tags):
            reverse[tag, source] = odds[source, tag]
    moves, live = cut(reverse, 0.0)
    ratios, onward = np.empty(tags, np.float64), np.empty(tags + WIDTH, np.float64)
    for sequence in range(offsets.shape[0] - 1):
        if weights[sequence] == 0.0:
            continue
        for tag in range(tags):
            onward[tag] = weights[sequence]
        for row in range(offsets[sequence + 1] - 1, offsets[sequence] - 1, -1):
            for tag in range(tags):
                marginal = filtered[row, tag] * onward[tag]
                marginals[row, tag] = marginal
                ratios[tag] = marginal / arriving[row, tag]
            sum_product(ratios, moves, live, onward)


@kernel(error_model="numpy")
def count_moves(
    filtered: ndarray,
    arriving: ndarray,
    offsets: ndarray,
    odds: ndarray,
    weights: ndarray,
    marginals: ndarray,
    counts: ndarray,
) -> None:
    """counts[i, j] += odds[i, j] * sum_t filtered[t - 1, i] * marginals[t, j] / arriving[t, j]"""
    tags = filtered.shape[1]
    _, live = cut(odds, 0.0)
    masses = np.empty((tags, BLOCK), np.float64)
    ratios = np.empty((live.shape[0], BLOCK, WIDTH), np.float64)
    steps = np.empty((1, 1 + BLOCK), np.int64)
    sums = np.empty(WIDTH, np.float64)
    padded = np.zeros(tags + WIDTH, np.float64)
    sequence = row = 0
    while row < filtered.shape[0]:
        step = 0
        while step < BLOCK and row < filtered.shape[0]:
            while row == offsets[sequence + 1]:
                sequence += 1
            if weights[sequence] != 0.0 and row > offsets[sequence]:
                for tag in range(tags):
                    masses[tag, step] = filtered[row - 1, tag]
                for tag in range(tags):
                    padded[tag] = marginals[row, tag] / arriving[row, tag]
                for tile in range(live.shape[0]):
                    for lane in range(WIDTH):
                        ratios[tile, step, lane] = padded[tile * WIDTH + lane]
                steps[0, 1 + step] = step
                step += 1
            row += 1
        steps[0, 0] = step
        for tile in range(live.shape[0]):
            block, left = ratios[tile : tile + 1], tile * WIDTH
            for entry in range(live[tile, 0]):
                source = live[tile, 1 + entry]
                sum_product(masses[source], block, steps, sums)
                for lane in range(WIDTH if left + WIDTH < tags else tags - left):
                    counts[source, left + lane] += odds[source, left + lane] * sums[lane]
