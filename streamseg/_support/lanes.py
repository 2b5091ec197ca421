"""Short vector operations for kernels. Numba turns long loops into vector code, but not short ones.

All arrays are C-contiguous, and all indices flat. A source is float32 or uint8, and a target float32.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
"""Columns of a table whose rows are added whole."""


class _Vectors:
    """Writes LLVM code for vectors of one width within an intrinsic's array arguments."""

    def __init__(self, width: int, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.floats = ir.VectorType(ir.FloatType(), width)
        self._width, self._context, self._builder = width, context, builder
        self._arrays = list(zip(signature.args, arguments, strict=True))

    def place(self, which: int, index: Any, *, vector: bool = True) -> Any:
        kind, value = self._arrays[which]
        pointer = self._builder.gep(
            self._context.make_array(kind)(self._context, self._builder, value).data, [index]
        )
        whole = ir.VectorType(self._context.get_data_type(kind.dtype), self._width)
        return self._builder.bitcast(pointer, whole.as_pointer()) if vector else pointer

    def add(self, total: Any, which: int, index: Any, factor: Any) -> None:
        """Add `factor` times the vector at `index` of argument `which` to the one that `total` points to."""
        builder, zeros = self._builder, ir.VectorType(ir.IntType(32), self._width)(None)
        values = builder.load(self.place(which, index), align=1)
        if self._arrays[which][0].dtype == types.uint8:
            values = builder.uitofp(values, self.floats)
        scale = builder.insert_element(self.floats(None), factor, ir.IntType(32)(0))
        product = builder.fmul(values, builder.shuffle_vector(scale, scale, zeros), flags=["fast"])
        builder.store(builder.fadd(builder.load(total, align=1), product, flags=["fast"]), total, align=1)


def _adder(width: int) -> Any:
    @intrinsic
    def add(_: Any, target: Any, at: Any, source: Any, start: Any, factor: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            vectors = _Vectors(width, context, builder, signature, arguments)
            vectors.add(vectors.place(0, arguments[1]), 2, arguments[3], arguments[4])

        return types.void(target, types.intp, source, types.intp, types.float32), build

    return add


add_four, add_lanes = _adder(4), _adder(LANES)
"""`add(target, at, source, start, factor)` adds `factor` times 4, or LANES, values to `target`."""


def _add_rows(
    _: Any, table: Any, row: Any, first: Any, step: Any, pairs: Any, factors: Any, at: Any, stride: Any
) -> Any:
    """Add factors[at + n stride] times row first + n step to `row`, for n < 2 pairs. A row is LANES long."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vectors, number = _Vectors(LANES, context, builder, signature, arguments), arguments[1].type
        _, row, first, step, pairs, _, at, stride = arguments
        # Two sums in registers, as an addition must wait for the last one to the same sum.
        sums = [cgutils.alloca_once_value(builder, vectors.floats(None)) for _ in range(2)]
        with cgutils.for_range(builder, pairs) as loop:
            for parity, total in enumerate(sums):
                n = builder.add(builder.mul(loop.index, number(2)), number(parity))
                factor = builder.load(vectors.place(5, builder.add(at, builder.mul(n, stride)), vector=False))
                vectors.add(
                    total, 0, builder.mul(builder.add(first, builder.mul(n, step)), number(LANES)), factor
                )
        target = vectors.place(0, builder.mul(row, number(LANES)))
        total = builder.fadd(*map(builder.load, sums))
        builder.store(builder.fadd(builder.load(target, align=1), total), target, align=1)

    return types.void(table, *[types.intp] * 4, factors, types.intp, types.intp), build


add_rows: Any = intrinsic(_add_rows)
