"""An LSTM's recurrence for prediction on the CPU.

torch's spends longer on setting up than on a sentence, and keeps a plan for each shape of batch,
which adds up to hundreds of megabytes in a long stream.
"""

import numpy as np
from numpy import ndarray

from spacy_crf_ner.crf.exponential import exponentiate
from spacy_crf_ner.jit import kernel

_VECTORISED = {"reassoc", "contract", "nsz"}


@kernel(fastmath=_VECTORISED)
def _add_product(weights: ndarray, vector: ndarray, gates: ndarray) -> None:
    """`gates += weights @ vector`, a unit's four gates at a time."""
    width = len(gates) // 4
    for unit in range(width):
        first, second = weights[unit], weights[width + unit]
        third, fourth = weights[2 * width + unit], weights[3 * width + unit]
        a = b = c = d = np.float32(0)
        for at in range(len(vector)):
            a += first[at] * vector[at]
            b += second[at] * vector[at]
            c += third[at] * vector[at]
            d += fourth[at] * vector[at]
        gates[unit] += a
        gates[width + unit] += b
        gates[2 * width + unit] += c
        gates[3 * width + unit] += d


@kernel(error_model="numpy")
def _sigmoid(values: ndarray, scratch: ndarray) -> None:
    for at in range(len(values)):
        scratch[at] = -abs(values[at])
    exponentiate(scratch)
    for at in range(len(values)):
        values[at] = (scratch[at] if values[at] < 0 else 1) / (1 + scratch[at])


@kernel()
def run_lstm(inputs: ndarray, passes: ndarray, weights: ndarray, bias: ndarray) -> ndarray:
    """torch's recurrence, with tanh(x) as 2 * sigmoid(2x) - 1. See `recurrent._passes`.

    i, f, g, o = inputs[row] + weights @ state + bias
    cell = sigmoid(f) * cell + sigmoid(i) * tanh(g)
    state = sigmoid(o) * tanh(cell)
    """
    width = weights.shape[1]
    kept = 0
    for each in range(len(passes)):
        kept += passes[each, 2] - passes[each, 3]
    states = np.empty((kept, width), np.float32)
    gates, scratch = np.empty(4 * width, np.float32), np.empty(4 * width, np.float64)
    for each in range(len(passes)):
        first, stride, steps, context, output = passes[each]
        state, cell = np.zeros(width, np.float32), np.zeros(width, np.float32)
        for step in range(steps):
            row = inputs[first + stride * step]
            for at in range(4 * width):
                gates[at] = row[at] + bias[at]
            _add_product(weights, state, gates)
            for unit in range(2 * width, 3 * width):
                gates[unit] *= 2
            _sigmoid(gates, scratch)
            for unit in range(width):
                candidate = 2 * gates[2 * width + unit] - 1
                cell[unit] = gates[width + unit] * cell[unit] + gates[unit] * candidate
                state[unit] = 2 * cell[unit]
            _sigmoid(state, scratch[:width])
            for unit in range(width):
                state[unit] = gates[3 * width + unit] * (2 * state[unit] - 1)
            if step >= context:
                for unit in range(width):
                    states[output + stride * (step - context), unit] = state[unit]
    return states
