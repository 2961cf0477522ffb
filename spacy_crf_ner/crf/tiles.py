"""A vector times the transition matrix, 16 columns at a time, skipping illegal moves.

Numba's own vectoriser leaves short loops scalar and keeps running sums in memory. The two
products here keep a tile's sums in SIMD registers, on any CPU that LLVM targets.

Numba's disk cache watches only a kernel's own file. After editing this one or `exponential.py`,
delete `__pycache__`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import ndarray

from spacy_crf_ner.jit import kernel

WIDTH = 16
_LANES = ir.VectorType(ir.DoubleType(), WIDTH)


@kernel()
def cut(matrix: ndarray, illegal: float) -> tuple[ndarray, ndarray]:
    """Cut a square matrix into `values` [tiles, rows, WIDTH] and `live` [tiles, 1 + rows].

    `live[tile]` is a count, then that many rows: those with a legal move in the tile.
    """
    size = matrix.shape[0]
    tiles = (size + WIDTH - 1) // WIDTH
    values = np.empty((tiles, size, WIDTH), np.float64)
    live = np.empty((tiles, 1 + size), np.int64)
    for tile in range(tiles):
        count = 0
        for row in range(size):
            legal = False
            for lane in range(WIDTH):
                column = tile * WIDTH + lane
                values[tile, row, lane] = matrix[row, column] if column < size else illegal
                legal |= values[tile, row, lane] != illegal
            if legal:
                count += 1
                live[tile, count] = row
        live[tile, 0] = count
    return values, live


def _product(zero: float, fold: Callable[..., Any]) -> Any:
    """Build `product(vector, values, live, out)`, where `out` is [tiles * WIDTH]:

    for tile in range(tiles):
        total = zero
        for row in live[tile, 1 : 1 + live[tile, 0]]:
            total = fold(total, vector[row], values[tile, row])
        out[tile * WIDTH : (tile + 1) * WIDTH] = total
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector, values, live, out = (
            context.make_array(kind)(context, builder, argument)
            for kind, argument in zip(signature.args, arguments, strict=True)
        )
        tiles, rows, _ = cgutils.unpack_tuple(builder, values.shape)
        one, lane = rows.type(1), ir.IntType(32)
        value_lanes = builder.bitcast(values.data, _LANES.as_pointer())
        out_lanes = builder.bitcast(out.data, _LANES.as_pointer())
        total = cgutils.alloca_once(builder, _LANES)
        with cgutils.for_range(builder, tiles) as tile:
            builder.store(_LANES([zero] * WIDTH), total)
            listed = builder.gep(live.data, [builder.mul(tile.index, builder.add(rows, one))])
            tile_lanes = builder.gep(value_lanes, [builder.mul(tile.index, rows)])
            with cgutils.for_range(builder, builder.load(listed)) as entry:
                row = builder.load(builder.gep(listed, [builder.add(entry.index, one)]))
                factor = builder.load(builder.gep(vector.data, [row]))
                factors = builder.insert_element(_LANES(None), factor, lane(0))
                factors = builder.shuffle_vector(factors, factors, ir.VectorType(lane, WIDTH)(None))
                moves = builder.load(builder.gep(tile_lanes, [row]), align=8)
                builder.store(fold(builder, builder.load(total), factors, moves), total)
            builder.store(builder.load(total), builder.gep(out_lanes, [tile.index]), align=8)

    @intrinsic
    def product(_: Any, vector: Any, values: Any, live: Any, out: Any) -> Any:
        floats = types.float64
        return types.void(
            floats[::1], floats[:, :, ::1], types.int64[:, ::1], floats[::1]
        ), generate

    return product


def _multiply_add(builder: Any, total: Any, factors: Any, moves: Any) -> Any:
    fused = ("contract",)
    return builder.fadd(total, builder.fmul(factors, moves, flags=fused), flags=fused)


def _add_max(builder: Any, total: Any, factors: Any, moves: Any) -> Any:
    scores = builder.fadd(factors, moves)
    return builder.select(builder.fcmp_ordered(">", scores, total), scores, total)


sum_product = _product(0.0, _multiply_add)  # out[j] = sum_i vector[i] * matrix[i, j]
max_sum = _product(-np.inf, _add_max)  # out[j] = max_i vector[i] + matrix[i, j]
