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

    def repeat(self, value: Any) -> Any:
        single = self._builder.insert_element(self.floats(None), value, ir.IntType(32)(0))
        return self._builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), self._width)(None))

    def add(self, total: Any, which: int, index: Any, factor: Any) -> None:
        """Add `factor` times the vector at `index` of argument `which` to the one that `total` points to."""
        builder = self._builder
        values = builder.load(self.place(which, index), align=1)
        if self._arrays[which][0].dtype == types.uint8:
            values = builder.uitofp(values, self.floats)
        product = builder.fmul(values, self.repeat(factor), flags=["fast"])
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


def _add_values(_: Any, target: Any, at: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Add four numbers to `target`, from `at` on."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vectors = _Vectors(4, context, builder, signature, arguments)
        values, place = vectors.floats(None), vectors.place(0, arguments[1])
        for lane, value in enumerate(arguments[2:]):
            values = builder.insert_element(values, value, ir.IntType(32)(lane))
        builder.store(builder.fadd(builder.load(place, align=1), values), place, align=1)

    return types.void(target, types.intp, *[types.float32] * 4), build


add_values: Any = intrinsic(_add_values)


def _fill_lanes(_: Any, target: Any, at: Any, value: Any) -> Any:
    """Set LANES values of `target`, from `at` on."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vectors = _Vectors(LANES, context, builder, signature, arguments)
        builder.store(vectors.repeat(arguments[2]), vectors.place(0, arguments[1]), align=1)

    return types.void(target, types.intp, types.float32), build


fill_lanes: Any = intrinsic(_fill_lanes)


def _add_rows(
    _: Any, table: Any, to: Any, step: Any, count: Any, factors: Any, at: Any, stride: Any, scale: Any
) -> Any:
    """table[to] = scale (table[to] + the sum of factors[at + n stride] table[to + n step] for n = 1..count).

    An entry of `table` stands for LANES values from there on. An odd `count` is rounded up.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vectors, number = _Vectors(LANES, context, builder, signature, arguments), arguments[1].type
        _, to, step, count, _, at, stride, scale = arguments
        pairs = builder.ashr(builder.add(count, number(1)), number(1))
        # Two sums in registers, as an addition must wait for the last one to the same sum.
        sums = [cgutils.alloca_once_value(builder, vectors.floats(None)) for _ in range(2)]
        with cgutils.for_range(builder, pairs) as loop:
            for parity, total in enumerate(sums):  # The nearest row was written last, so it is read last.
                n = builder.sub(builder.mul(builder.sub(pairs, loop.index), number(2)), number(parity))
                factor = builder.load(vectors.place(4, builder.add(at, builder.mul(n, stride)), vector=False))
                vectors.add(total, 0, builder.add(to, builder.mul(n, step)), factor)
        target = vectors.place(0, to)
        total = builder.fadd(builder.load(target, align=1), builder.fadd(*map(builder.load, sums)))
        builder.store(builder.fmul(total, vectors.repeat(scale)), target, align=1)

    return types.void(table, *[types.intp] * 3, factors, types.intp, types.intp, types.float32), build


add_rows: Any = intrinsic(_add_rows)
