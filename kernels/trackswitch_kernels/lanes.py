"""Short vectors of integers for kernels that LLVM will not vectorise well by itself.

They are LLVM's generic vectors, so the same kernel becomes AVX2, AVX-512 or NEON. They take `+`, `-`, `*`, and `>>`
by a number. Indices count elements of a flat array, and are checked only when numba checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16


class Lanes(types.Type):
    def __init__(self, bits: int, count: int) -> None:
        self.bits, self.count = bits, count
        self.vector = ir.VectorType(ir.IntType(bits), count)
        super().__init__(f"Lanes(int{bits} x {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int) -> Any:
    record = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(count - 1))):
            cgutils.do_boundscheck(context, builder, end, record.nitems)
    vector = ir.VectorType(ir.IntType(kind.dtype.bitwidth), count)
    return builder.bitcast(builder.gep(record.data, [index]), vector.as_pointer())


@intrinsic
def load(_: Any, pixels: Any, index: Any) -> Any:
    """LANES bytes, widened to int16."""
    result = Lanes(16, LANES)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.zext(
            builder.load(_address(context, builder, pixels, values[0], values[1], LANES), align=1), result.vector
        )

    return result(pixels, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The array's elements must be as wide as the lanes."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values[0], values[1], lanes.count), align=1)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def widen(_: Any, lanes: Any) -> Any:
    result = Lanes(2 * lanes.bits, lanes.count)
    return result(lanes), lambda _context, builder, _signature, values: builder.sext(values[0], result.vector)


@intrinsic
def pair_sums(_: Any, lanes: Any) -> Any:
    """Half as many lanes: the first and second added, the third and fourth, and so on."""
    half = lanes.count // 2

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        picks = (ir.Constant(ir.VectorType(ir.IntType(32), half), list(range(k, 2 * half, 2))) for k in (0, 1))
        return builder.add(*(builder.shuffle_vector(values[0], values[0], pick) for pick in picks))

    return Lanes(lanes.bits, half)(lanes), emit


@intrinsic
def narrow(_: Any, lanes: Any) -> Any:
    """The low half of each lane."""
    result = Lanes(lanes.bits // 2, lanes.count)
    return result(lanes), lambda _context, builder, _signature, values: builder.trunc(values[0], result.vector)


@intrinsic
def repeated(_: Any, value: Any) -> Any:
    """One int16 in all LANES."""
    result = Lanes(16, LANES)

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        first = builder.insert_element(result.vector(None), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return result(types.int16), emit


def _chooser(comparison: str) -> Any:
    @intrinsic
    def choose(_: Any, first: Any, second: Any) -> Any:
        return first(first, first), lambda _c, builder, _s, v: builder.select(builder.icmp_signed(comparison, *v), *v)

    return choose


larger, smaller = _chooser(">"), _chooser("<")


@intrinsic
def magnitude(_: Any, lanes: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        zero = lanes.vector(None)
        return builder.select(builder.icmp_signed("<", values[0], zero), builder.sub(zero, values[0]), values[0])

    return lanes(lanes), emit


def _define(python: Callable[..., Any], instruction: str) -> None:
    @intrinsic(prefer_literal=True)
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            other = values[1] if isinstance(right, Lanes) else left.vector([right.literal_value] * left.count)
            return getattr(builder, instruction)(values[0], other)

        return left(left, right), emit

    @overload(python, prefer_literal=True)
    def _(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (numba compares the two signatures)
        if isinstance(left, Lanes) and isinstance(right, Lanes | types.IntegerLiteral):
            return lambda left, right: apply(left, right)
        return None


for _python, _instruction in {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.rshift: "ashr",
}.items():
    _define(_python, _instruction)
