"""An 8x8 patch of float32 as one value in a kernel, held in vector registers.

Numba does not vectorise loops as short as a patch's. Patches take `+`, `-`, `*` and `/` with each other and
with numbers, and `abs`. An image is a C-contiguous (h, w) array, and no place is checked against its bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_jitable, register_model

SIDE = 8
type Patch = Any
"""The annotation of a patch. Python code never holds one."""
inlined: Any = register_jitable(forceinline=True, fastmath=True, error_model="numpy")
"""Marks a function that kernels call with patches, or for one."""

_FLOATS = ir.VectorType(ir.FloatType(), SIDE * SIDE)
_INDEX = ir.IntType(32)
_FAST = ["fast"]


class _PatchType(types.Type):
    def __init__(self) -> None:
        super().__init__("Patch")


_PATCH = _PatchType()


@register_model(_PatchType)
class _PatchModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _pick(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    """The vector of those `lanes` of two vectors laid end to end."""
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(lanes))(list(lanes)))


def _as_patch(builder: Any, value: Any) -> Any:
    if value.type == _FLOATS:
        return value
    single = builder.insert_element(_FLOATS(None), value, _INDEX(0))
    return _pick(builder, single, single, [0] * SIDE**2)


def _rows(context: Any, builder: Any, image: Any, arguments: Any) -> list[Any]:
    """Pointers to the rows of the patch that the `arguments` image, y, x name."""
    array, (y, x) = context.make_array(image)(context, builder, arguments[0]), arguments[1:3]
    width = builder.extract_value(array.shape, 1)
    row = ir.VectorType(context.get_data_type(image.dtype), SIDE).as_pointer()
    pointers = [builder.gep(array.data, [builder.add(builder.mul(y, width), x)])]
    while len(pointers) < SIDE:
        pointers.append(builder.gep(pointers[-1], [width]))
    return [builder.bitcast(pointer, row) for pointer in pointers]


def _load(_: Any, image: Any, y: Any, x: Any) -> Any:
    """The patch of a float32 or uint8 image whose top left pixel is (x, y)."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = [builder.load(row, align=1) for row in _rows(context, builder, image, arguments)]
        while len(parts) > 1:
            lanes = range(2 * parts[0].type.count)
            parts = [_pick(builder, parts[i], parts[i + 1], lanes) for i in range(0, len(parts), 2)]
        return builder.uitofp(parts[0], _FLOATS) if image.dtype == types.uint8 else parts[0]

    return _PATCH(image, types.intp, types.intp), build


def _store(_: Any, image: Any, y: Any, x: Any, patch: Any) -> Any:
    """Write a patch to a float32 image."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for i, row in enumerate(_rows(context, builder, image, arguments)):
            lanes = range(i * SIDE, (i + 1) * SIDE)
            builder.store(_pick(builder, arguments[3], arguments[3], lanes), row, align=1)

    return types.void(image, types.intp, types.intp, _PATCH), build


def _total(_: Any, patch: Any) -> Any:
    """The sum of a patch's values."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = arguments[0]
        while half := values.type.count // 2:
            low, high = (_pick(builder, values, values, range(at, at + half)) for at in (0, half))
            values = builder.fadd(low, high, flags=_FAST)
        return builder.extract_element(values, _INDEX(0))

    return types.float32(_PATCH), build


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
total: Any = intrinsic(_total)


def _define(function: Callable[..., Any], build: Callable[..., Any], *operands: tuple[Any, ...]) -> None:
    """Teach Numba `function` for each tuple of `operands`' types. `build` writes it for patches."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return build(builder, *(_as_patch(builder, value) for value in arguments))

    cases = [_PATCH(*kinds) for kinds in operands]
    infer_global(function)(type("PatchTemplate", (ConcreteTemplate,), {"cases": cases}))
    for kinds in operands:
        lower_builtin(function, *kinds)(lower)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, left, right: getattr(builder, instruction)(left, right, flags=_FAST)


def _magnitude(builder: Any, patch: Any) -> Any:
    name = f"llvm.fabs.v{SIDE**2}f32"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, ir.FunctionType(_FLOATS, [_FLOATS]), name), [patch]
    )


_PAIRS = (_PATCH, _PATCH), (_PATCH, types.float32), (types.float32, _PATCH)
_define(operator.add, _arithmetic("fadd"), *_PAIRS)
_define(operator.sub, _arithmetic("fsub"), *_PAIRS)
_define(operator.mul, _arithmetic("fmul"), *_PAIRS)
_define(operator.truediv, _arithmetic("fdiv"), *_PAIRS)
_define(abs, _magnitude, (_PATCH,))
