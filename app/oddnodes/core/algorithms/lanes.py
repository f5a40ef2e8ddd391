"""Masked arithmetic on a row of LANES numbers at once, for use inside kernels.

Written as plain loops, these are not vectorised; as LLVM vectors they are, on any processor.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 32
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


# Callers leave out the first argument, which the type checker cannot know.
instruction: Callable[..., Callable[..., Any]] = intrinsic


@instruction
def add_lanes(_: Any, into: Any, row: Any, table: Any, table_row: Any, mask: Any) -> Any:
    """`into[row] += table[table_row]` in the lanes of `mask`. Both are C-ordered, LANES wide."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def address(argument: int) -> Any:
            array = context.make_array(signature.args[argument])(context, builder, values[argument])
            rows = builder.bitcast(array.data, _VECTOR.as_pointer())
            return builder.gep(rows, [values[argument + 1]])

        bits = builder.trunc(values[4], ir.IntType(LANES))
        chosen = builder.bitcast(bits, ir.VectorType(ir.IntType(1), LANES))
        old = builder.load(address(0), align=8)
        added = builder.fadd(old, builder.load(address(2), align=8))
        builder.store(builder.select(chosen, added, old), address(0), align=8)

    return types.void(into, types.int64, table, types.int64, types.int64), emit


@instruction
def lowest_lane(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.int64), emit
