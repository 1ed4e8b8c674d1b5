"""Matrix products that keep a tile of the result in vector registers, as plain loops would not.

Every entry is summed in the same order whatever its tile, so the tiles' size never changes a result.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from infoatoms.agents.kernels.compiling import part
from infoatoms.compiled.lanes import LANES32, call, shuffle
from infoatoms.compiled.memory import Pointer

# Five rows of one set of lanes fill the registers of AVX2 or NEON. Those of AVX-512 hold four times as
# much, and its arithmetic stands idle unless they are used.
TILE_ROWS = 5
WIDE, MEDIUM, NARROW = 4 * LANES32, 2 * LANES32, LANES32


@intrinsic
def _has_avx512(typing: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        features = context.codegen().magic_tuple()[2].split(",")
        return context.get_constant(types.boolean, "+avx512f" in features)

    return types.boolean(), lower


@intrinsic(prefer_literal=True)
def _multiply_tile(typing: Any, width: Any, operands: Any, first_row: Any, column: Any) -> Any:
    """Fill `width` columns of TILE_ROWS rows. Past the last row, a tile repeats that row."""
    vector = ir.VectorType(ir.FloatType(), width.literal_value)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _, operands, first_row, column = values
        out, left, strides, right, shape, offsets = cgutils.unpack_tuple(builder, operands)
        row_stride, inner_stride = cgutils.unpack_tuple(builder, strides)
        n_rows, inner, columns = cgutils.unpack_tuple(builder, shape)

        def spread(pointer: Any, index: Any) -> Any:
            number = builder.load(builder.gep(pointer, [index]), typ=vector.element)
            first = builder.insert_element(vector(None), number, cgutils.int32_t(0))
            return shuffle(builder, first, first, [0] * vector.count)

        def tile_row(matrix: Any, row: Any) -> Any:
            start = builder.add(builder.mul(row, columns), column)
            return builder.bitcast(builder.gep(matrix, [start]), vector.as_pointer())

        last = builder.sub(n_rows, n_rows.type(1))
        rows = [builder.add(first_row, first_row.type(step)) for step in range(TILE_ROWS)]
        rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
        sums = [cgutils.alloca_once_value(builder, spread(offsets, row)) for row in rows]
        with cgutils.for_range(builder, inner) as loop:
            factors = builder.load(tile_row(right, loop.index), align=4, typ=vector)
            for row, total in zip(rows, sums, strict=True):
                index = builder.add(builder.mul(row, row_stride), builder.mul(loop.index, inner_stride))
                terms = spread(left, index), factors, builder.load(total)
                builder.store(call(builder, f"llvm.fmuladd.v{vector.count}f32", vector, *terms), total)
        for row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), tile_row(out, row), align=4)

    return types.void(width, operands, types.intp, types.intp), lower


@part
def multiply(
    out: Pointer,
    left: Pointer,
    left_strides: tuple[int, int],
    right: Pointer,
    shape: tuple[int, int, int],
    offsets: Pointer,
) -> None:
    """`out = left @ right + offsets[:, None]`, for a `shape` of (rows, inner, padded columns)."""
    operands = out, left, left_strides, right, shape, offsets
    rows, _, columns = shape
    wide_end = columns - columns % WIDE if _has_avx512() else 0
    medium_end = columns - columns % MEDIUM if _has_avx512() else 0
    for column in range(0, wide_end, WIDE):
        for row in range(0, rows, TILE_ROWS):
            _multiply_tile(WIDE, operands, row, column)
    for column in range(wide_end, medium_end, MEDIUM):
        for row in range(0, rows, TILE_ROWS):
            _multiply_tile(MEDIUM, operands, row, column)
    for column in range(medium_end, columns, NARROW):
        for row in range(0, rows, TILE_ROWS):
            _multiply_tile(NARROW, operands, row, column)
