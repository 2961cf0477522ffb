"""Tables in 8 or 4 bits, with a scale for each row."""

import numpy as np

Arrays = dict[str, np.ndarray]

SCALES = ".scales"  # After the name of a table, that of its scales.
_PACKED = ".packed"  # After the name of a saved table, that of its rows with two values in a byte.
_IS_PACKED = ".is_packed"  # And, unless they all are, which rows those are.
_LARGEST_PACKED = 7
_ROUNDING = 0.02  # Of a step. Pretrained vectors are trained as float16.


def quantize_table(arrays: Arrays, name: str, *, bits: int = 8) -> Arrays:
    """The arrays, with that table in int8. A row that came from 4 bits goes back to them."""
    if name + SCALES in arrays:
        return arrays
    table = arrays[name].astype(np.float32)
    levels = np.where(fits_in_four_bits(table), _LARGEST_PACKED, 2 ** (bits - 1) - 1)
    scales = (np.abs(table).max(1) / levels).astype(np.float32)
    table /= np.maximum(scales, np.finfo(np.float32).tiny)[:, None]
    return arrays | {name: np.rint(table).astype(np.int8), name + SCALES: scales}


def fits_in_four_bits(table: np.ndarray) -> np.ndarray:
    """For each row, whether that would lose nothing."""
    largest = np.maximum(np.abs(table).max(1, keepdims=True), np.finfo(np.float32).tiny)
    steps = table / largest * _LARGEST_PACKED
    steps -= np.rint(steps)
    return np.abs(steps, out=steps).max(1) < _ROUNDING


def pack_tables(arrays: Arrays) -> Arrays:
    """For saving. A row whose values fit in 4 bits then takes half the room."""
    packed = dict(arrays)
    for name in filter(lambda name: name + SCALES in arrays, arrays):
        fits = np.abs(arrays[name]).max(1) <= _LARGEST_PACKED
        if arrays[name].shape[1] % 2 == 0 and fits.mean() > 0.1:
            low, high = np.hsplit(packed.pop(name)[fits], 2)
            packed[name + _PACKED] = high << 4 | low & 15
            if not fits.all():
                packed |= {name: arrays[name][~fits], name + _IS_PACKED: fits}
    return packed


def unpack_tables(arrays: Arrays) -> Arrays:
    unpacked = dict(arrays)
    for name in (name.removesuffix(_PACKED) for name in arrays if name.endswith(_PACKED)):
        pairs = unpacked.pop(name + _PACKED)
        table = rows = np.hstack([pairs << 4 >> 4, pairs >> 4])
        if (fits := unpacked.pop(name + _IS_PACKED, None)) is not None:
            table = np.empty((len(fits), rows.shape[1]), np.int8)
            table[fits], table[~fits] = rows, arrays[name]
        unpacked[name] = table
    return unpacked


def as_floats(arrays: Arrays) -> Arrays:
    return {
        name: values * arrays[name + SCALES][:, None] if name + SCALES in arrays else values
        for name, values in arrays.items()
        if not name.endswith(SCALES)
    }
