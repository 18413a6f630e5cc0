"""The product of two float32 matrices, for the sizes of a perceptron's layers.

BLAS first rearranges both factors, and uses only the instructions of the processor that it takes this one for. Here the
left factor is read where it lies, and a tile of the result stays in vector registers while it is summed.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from rl_control.core.arrays import Array

# A tile takes 24 of the 32 registers of AVX-512 or NEON, or 12 of the 16 of AVX2.
_ROWS, _COLUMNS = 6, 64 if binding.get_host_cpu_features().get("avx512f") else 16
_LINE = 64  # bytes of a cache line; a vector that straddles two takes twice as long to load


@intrinsic
def _multiply_tile(_: Any, left: Any, first: Any, panel: Any, tile: Any) -> Any:
    """tile = left[first : first + _ROWS] @ panel, where `left` repeats its last row. Numba has no vector type, and
    its loops keep their sums in memory, so this one is written in LLVM's terms."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, panel, tile = (
            context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 2, 3)
        )
        vector, index = ir.VectorType(ir.FloatType(), _COLUMNS), arguments[1].type
        shape, strides = cgutils.unpack_tuple(builder, left.shape), cgutils.unpack_tuple(builder, left.strides)
        lines, results = (builder.bitcast(array.data, vector.as_pointer()) for array in (panel, tile))
        rows = [builder.add(arguments[1], index(offset)) for offset in range(_ROWS)]
        last = builder.sub(shape[0], index(1))
        rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        everywhere = ir.VectorType(ir.IntType(32), _COLUMNS)(None)
        with cgutils.for_range(builder, shape[1]) as loop:
            line = builder.load(builder.gep(lines, [loop.index]), align=_LINE)
            for row, total in zip(rows, sums, strict=True):
                place = cgutils.get_item_pointer2(context, builder, left.data, shape, strides, "A", [row, loop.index])
                factor = builder.insert_element(vector(None), builder.load(place), index(0))
                term = builder.fmul(builder.shuffle_vector(factor, factor, everywhere), line, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for offset, total in enumerate(sums):
            builder.store(builder.load(total), builder.gep(results, [index(offset)]), align=_LINE)

    return types.void(left, types.intp, panel, tile), generate


@njit(inline="always")
def _aligned(rows: int) -> Array:
    room = np.zeros(rows * _COLUMNS + _LINE, np.float32)
    start = -np.intp(room.ctypes.data) % _LINE // room.itemsize
    return room[start : start + rows * _COLUMNS].reshape((rows, _COLUMNS))


@njit(cache=True)
def multiply(left: Array, right: Array, result: Array) -> None:
    """result = left @ right. It is quickest where the rows of `right` are contiguous, and long."""
    panel, tile = _aligned(len(right)), _aligned(_ROWS)
    for start in range(0, right.shape[1], _COLUMNS):
        count, offset = np.uintp(min(_COLUMNS, right.shape[1] - start)), np.uintp(start)  # unsigned loops vectorise
        for row in range(len(right)):
            for column in range(count):
                panel[row, column] = right[row, offset + column]
        for first in range(0, len(left), _ROWS):
            _multiply_tile(left, first, panel, tile)  # type: ignore[call-arg]  # Numba supplies the first
            for row in range(first, min(first + _ROWS, len(left))):
                for column in range(count):
                    result[row, offset + column] = tile[row - first, column]
