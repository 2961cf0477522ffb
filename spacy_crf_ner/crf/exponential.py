"""`exp` as a loop that compiles to SIMD. Calls to the C library were half of the forward pass."""

import math

import numpy as np
from numpy import ndarray

from spacy_crf_ner.jit import kernel

LOWEST = -700.0

_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ROUNDER = 1.5 * 2.0**52  # Adding this rounds to an integer, and leaves it in the low bits.
# log(2) in two parts, the first so short that its multiples are exact.
_LOG_2_HEAD, _LOG_2_TAIL = 0.693145751953125, 1.42860682030941723212e-6


@kernel(fastmath={"contract"})
def exponentiate(rows: ndarray) -> None:
    """Replace each x in `rows`, none above 0, by exp(x) = 2 ** k * exp(x - k * log(2)).

    Only -inf gives 0. Other values below LOWEST give exp(LOWEST), so that a caller can tell
    "too small to use" from "impossible". NaN stays NaN.
    """
    values = rows.ravel()
    for index in range(values.shape[0]):
        x = LOWEST if values[index] < LOWEST else values[index]
        rounded = x * (1 / math.log(2)) + _ROUNDER
        k = rounded - _ROUNDER
        rest = x - k * _LOG_2_HEAD - k * _LOG_2_TAIL
        total = 0.0
        for coefficient in _SERIES:
            total = total * rest + coefficient
        power_of_two = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
        values[index] = 0.0 if values[index] == -np.inf else total * power_of_two
