"""Short vector operations for kernels. Numba turns long loops into vector code, but not short ones."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 16
"""Columns of a table whose rows are added whole."""


def _adder(width: int) -> Any:
    @intrinsic
    def add(_: Any, target: Any, at: Any, source: Any, start: Any, factor: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            def place(which: int) -> Any:
                kind = signature.args[which]
                data = context.make_array(kind)(context, builder, arguments[which]).data
                vector = ir.VectorType(context.get_data_type(kind.dtype), width)
                return builder.bitcast(builder.gep(data, [arguments[which + 1]]), vector.as_pointer())

            floats, indices = ir.VectorType(ir.FloatType(), width), ir.VectorType(ir.IntType(32), width)
            values = builder.load(place(2), align=1)
            if source.dtype == types.uint8:
                values = builder.uitofp(values, floats)
            scale = builder.insert_element(floats(None), arguments[4], ir.IntType(32)(0))
            scale = builder.shuffle_vector(scale, scale, indices(None))
            product = builder.fmul(values, scale, flags=["fast"])
            total = builder.fadd(builder.load(place(0), align=1), product, flags=["fast"])
            builder.store(total, place(0), align=1)

        return types.void(target, types.intp, source, types.intp, types.float32), build

    return add


add_four, add_lanes = _adder(4), _adder(LANES)
"""`add(target, at, source, start, factor)` adds `factor` times 4, or LANES, values to float32 `target`.

Both arrays are C-contiguous, `source` is float32 or uint8, and `at` and `start` are flat indices.
"""
