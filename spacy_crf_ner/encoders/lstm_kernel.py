"""An LSTM for prediction on the CPU.

torch's spends longer on setting up than on a sentence, and keeps a plan for each shape of batch,
which adds up to hundreds of megabytes in a long stream. Here six passes advance together, so each
weight that is read serves six sums. A pass gets the same bits whatever is beside it.
"""

from typing import Any

import numpy as np
from numpy import ndarray
from numpy.polynomial import Polynomial

from spacy_crf_ner.encoders.lanes import LANES, clamp, load, multiply_add, repeat, repeat_at, store
from spacy_crf_ner.jit import kernel

_SLOTS = 6
_GATES = 4
_FLAT = 8.0  # From here on, tanh is within 3e-7 of 1.
_CACHE_LINE = 64


def _tanh_fraction(depth: int) -> tuple[tuple[float, ...], ...]:
    """Lambert's tanh(x) = x / (1 + x² / (3 + x² / (5 + ...))) as x * p(x²) / q(x²)."""
    below, above = Polynomial([2 * depth + 1]), Polynomial([1])
    for odd in range(2 * depth - 1, 0, -2):
        below, above = odd * below + Polynomial([0, 1]) * above, below
    return tuple(tuple((each.coef / below.coef[0])[::-1].tolist()) for each in (above, below))


_ABOVE, _BELOW = _tanh_fraction(12)


def lay_out(input_weights: ndarray, state_weights: ndarray, bias: ndarray) -> ndarray:
    """torch's weights as `[blocks of units, gates, 1 + inputs + width, LANES]`, bias first.

    The sigmoid gates are halved, since sigmoid(x) = (1 + tanh(x / 2)) / 2.
    """
    width = state_weights.shape[1]
    rows = np.column_stack([bias, input_weights, state_weights]).reshape(_GATES, width, -1)
    rows = np.pad(rows, ((0, 0), (0, -width % LANES), (0, 0)))
    rows[[0, 1, 3]] /= 2
    panels = rows.reshape(_GATES, -1, LANES, rows.shape[2]).transpose(1, 0, 3, 2)
    room = np.empty(panels.size + LANES, np.float32)
    aligned = room[-room.ctypes.data % _CACHE_LINE // 4 :][: panels.size].reshape(panels.shape)
    aligned[:] = panels
    return aligned


@kernel(inline="always")
def _tanh(values: Any) -> Any:
    x = clamp(values, repeat(-_FLAT), repeat(_FLAT))
    square = x * x
    above, below = repeat(_ABOVE[0]), repeat(_BELOW[0])
    for power in range(1, len(_ABOVE)):
        above = multiply_add(above, square, repeat(_ABOVE[power]))
        below = multiply_add(below, square, repeat(_BELOW[power]))
    return x * above / below


@kernel()
def _gates_of_all(weights: ndarray, seen: ndarray, gates: ndarray) -> None:
    """`gates = bias + seen @ weights` for all six slots, one panel of weights at a time."""
    terms, stride, out = weights.shape[2] - 1, seen.shape[1], gates.shape[1]
    for panel in range(out // LANES):
        at = panel * (terms + 1) * LANES
        a = b = c = d = e = f = load(weights, at)
        for term in range(terms):
            column = load(weights, at + (term + 1) * LANES)
            a = multiply_add(column, repeat_at(seen, term), a)
            b = multiply_add(column, repeat_at(seen, stride + term), b)
            c = multiply_add(column, repeat_at(seen, 2 * stride + term), c)
            d = multiply_add(column, repeat_at(seen, 3 * stride + term), d)
            e = multiply_add(column, repeat_at(seen, 4 * stride + term), e)
            f = multiply_add(column, repeat_at(seen, 5 * stride + term), f)
        at = panel * LANES
        store(gates, at, a)
        store(gates, at + out, b)
        store(gates, at + 2 * out, c)
        store(gates, at + 3 * out, d)
        store(gates, at + 4 * out, e)
        store(gates, at + 5 * out, f)


@kernel()
def _gates_of_one(weights: ndarray, seen: ndarray, gates: ndarray, slot: int) -> None:
    """The same for one slot, four panels at a time."""
    terms, size = weights.shape[2] - 1, weights.shape[2] * LANES
    for block in range(len(weights)):
        at = block * _GATES * size
        a, b = load(weights, at), load(weights, at + size)
        c, d = load(weights, at + 2 * size), load(weights, at + 3 * size)
        for term in range(terms):
            value, at = repeat_at(seen, slot * seen.shape[1] + term), at + LANES
            a = multiply_add(load(weights, at), value, a)
            b = multiply_add(load(weights, at + size), value, b)
            c = multiply_add(load(weights, at + 2 * size), value, c)
            d = multiply_add(load(weights, at + 3 * size), value, d)
        at = slot * gates.shape[1] + block * _GATES * LANES
        store(gates, at, a)
        store(gates, at + LANES, b)
        store(gates, at + 2 * LANES, c)
        store(gates, at + 3 * LANES, d)


@kernel()
def _advance(gates: ndarray, cells: ndarray, seen: ndarray, slot: int) -> None:
    """cell = sigmoid(f) * cell + sigmoid(i) * tanh(g), and state = sigmoid(o) * tanh(cell)."""
    half, units = repeat(0.5), cells.shape[1]
    for unit in range(slot * units, (slot + 1) * units, LANES):
        at = _GATES * unit
        admitted = multiply_add(_tanh(load(gates, at)), half, half)
        retained = multiply_add(_tanh(load(gates, at + LANES)), half, half)
        fresh = admitted * _tanh(load(gates, at + 2 * LANES))
        store(cells, unit, multiply_add(retained, load(cells, unit), fresh))
    for unit in range(slot * units, (slot + 1) * units, LANES):
        shown = multiply_add(_tanh(load(gates, _GATES * unit + 3 * LANES)), half, half)
        store(seen, unit + (slot + 1) * (seen.shape[1] - units), shown * _tanh(load(cells, unit)))


@kernel()
def run_lstm(rows: ndarray, passes: ndarray, weights: ndarray, states: ndarray, side: int) -> None:
    """Fill half `side` of each row of `states`. `passes` are those of `recurrent._passes`."""
    inputs, width, units = rows.shape[1], states.shape[1] // 2, len(weights) * LANES
    seen = np.zeros((_SLOTS, inputs + units), np.float32)  # A slot's input, then its state.
    cells = np.zeros((_SLOTS, units), np.float32)
    gates = np.empty((_SLOTS, _GATES * units), np.float32)
    held, steps = np.full(_SLOTS, -1, np.int64), np.zeros(_SLOTS, np.int64)
    waiting = 0
    while True:
        busy = 0
        for slot in range(_SLOTS):
            if held[slot] < 0 and waiting < len(passes):
                held[slot], steps[slot], waiting = waiting, 0, waiting + 1
                for unit in range(units):
                    seen[slot, inputs + unit] = cells[slot, unit] = 0
            if held[slot] >= 0:
                busy += 1
                row = passes[held[slot], 0] + passes[held[slot], 1] * steps[slot]
                for column in range(inputs):
                    seen[slot, column] = rows[row, column]
        if not busy:
            return
        if busy > 2:
            _gates_of_all(weights, seen, gates)
        for slot in range(_SLOTS):
            each = held[slot]
            if each < 0:
                continue
            if busy <= 2:
                _gates_of_one(weights, seen, gates, slot)
            _advance(gates, cells, seen, slot)
            kept = steps[slot] - passes[each, 3]
            if kept >= 0:
                target = states[passes[each, 4] + passes[each, 1] * kept, side * width :]
                state = seen[slot, inputs:]
                for unit in range(width):
                    target[unit] = state[unit]
            steps[slot] += 1
            if steps[slot] == passes[each, 2]:
                held[slot] = -1
