"""Short vectors of signed integers, for kernels that LLVM will not vectorise well by itself.

They are LLVM's generic vectors, so the same kernel becomes AVX2, AVX-512 or NEON. They take `+`, `-`, `*`, `&` and
`>>`, with lanes or a number on the right. Indices count elements of a flat array, and are checked only when numba
checks bounds.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
"""As many int16 as an AVX2 register holds."""
_WORD = ir.IntType(32)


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
    if context.enable_boundscheck and count:
        for end in (index, builder.add(index, index.type(count - 1))):
            cgutils.do_boundscheck(context, builder, end, record.nitems)
    return builder.gep(record.data, [index])


def _pick(builder: Any, vector: Any, picks: Sequence[int], second: Any = None) -> Any:
    return builder.shuffle_vector(vector, second or vector, ir.Constant(ir.VectorType(_WORD, len(picks)), list(picks)))


def _repeat(builder: Any, number: Any, lanes: Lanes) -> Any:
    return _pick(builder, builder.insert_element(lanes.vector(None), number, _WORD(0)), [0] * lanes.count)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, count: Any) -> Any:
    """`count` elements, each as wide as it is in the array."""
    result = Lanes(array.dtype.bitwidth, count.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], result.count)
        return builder.load(builder.bitcast(address, result.vector.as_pointer()), align=1)

    return result(array, types.intp, count), emit


@intrinsic(prefer_literal=True)
def repeated(_: Any, number: Any, count: Any) -> Any:
    """`count` lanes, each as wide as the number's type."""
    result = Lanes(number.bitwidth, count.literal_value)
    return result(number, count), lambda _context, builder, _signature, values: _repeat(builder, values[0], result)


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _address(
            context, builder, array, values[0], values[1], lanes.count * lanes.bits // array.dtype.bitwidth
        )
        builder.store(values[2], builder.bitcast(address, lanes.vector.as_pointer()), align=1)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for an element that will be read soon. It may lie past the end."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _address(context, builder, array, values[0], values[1], 0)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _WORD(0), _WORD(2), _WORD(1))

    return types.void(array, types.intp), emit


@intrinsic
def transpose(_: Any, source: Any, start: Any, stride: Any, out: Any, out_start: Any, out_stride: Any) -> Any:
    """A square of LANES bytes a side, whose rows are `stride` apart. Each of four rounds interleaves two halves."""
    row, half = ir.VectorType(ir.IntType(8), LANES), LANES // 2
    zips = [[first + k // 2 + k % 2 * LANES for k in range(LANES)] for first in (0, half)]

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        def addresses(kind: Any, array: Any, first: Any, step: Any) -> list[Any]:
            starts = (builder.add(first, builder.mul(step, step.type(y))) for y in range(LANES))
            return [
                builder.bitcast(_address(context, builder, kind, array, i, LANES), row.as_pointer()) for i in starts
            ]

        rows = [builder.load(address, align=1) for address in addresses(source, *values[:3])]
        for _ in range(4):
            rows = [_pick(builder, rows[y], picks, rows[y + half]) for y in range(half) for picks in zips]
        for vector, address in zip(rows, addresses(out, *values[3:]), strict=True):
            builder.store(vector, address, align=1)

    return types.void(source, types.intp, types.intp, out, types.intp, types.intp), emit


def _resizer(instruction: str, factor: float) -> Any:
    @intrinsic
    def resize(_: Any, lanes: Any) -> Any:
        result = Lanes(int(factor * lanes.bits), lanes.count)
        return result(lanes), lambda _c, builder, _s, values: getattr(builder, instruction)(values[0], result.vector)

    return resize


widen, widen_unsigned, narrow = _resizer("sext", 2), _resizer("zext", 2), _resizer("trunc", 0.5)


@intrinsic
def pair_sums(_: Any, lanes: Any) -> Any:
    """Half as many lanes: the first and second added, the third and fourth, and so on."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.add(*(_pick(builder, values[0], range(first, lanes.count, 2)) for first in (0, 1)))

    return Lanes(lanes.bits, lanes.count // 2)(lanes), emit


@intrinsic
def next_in_eight(_: Any, lanes: Any) -> Any:
    """Each lane's right-hand neighbour, but every eighth lane stays as it is."""
    picks = [lane + (lane % 8 < 7) for lane in range(lanes.count)]
    return lanes(lanes), lambda _context, builder, _signature, values: _pick(builder, values[0], picks)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, each taken as unsigned. It must fit 32 bits."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        wide = builder.zext(values[0], ir.VectorType(_WORD, lanes.count))
        return _call(builder, f"llvm.vector.reduce.add.v{lanes.count}i32", _WORD, wide)

    return types.uint32(lanes), emit


@intrinsic
def any_set(_: Any, lanes: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        bits = ir.IntType(lanes.bits * lanes.count)
        return builder.icmp_unsigned("!=", builder.bitcast(values[0], bits), bits(0))

    return types.boolean(lanes), emit


def _lane_by_lane(function: Callable[..., Any], combine: Callable[[Any, Any, Any], Any]) -> Any:
    """Defines `function` for lanes. It is lowered directly, as an overload is slow to compile."""

    @type_callable(function)
    def _(_context: Any) -> Any:
        return lambda left, right: left if isinstance(left, Lanes) else None

    @lower_builtin(function, Lanes, Lanes)
    @lower_builtin(function, Lanes, types.Integer)
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (left, right), other = signature.args, values[1]
        if not isinstance(right, Lanes):
            other = _repeat(builder, context.cast(builder, other, right, types.Integer.from_bitwidth(left.bits)), left)
        return combine(builder, values[0], other)

    return function


larger = _lane_by_lane(lambda: None, lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
smaller = _lane_by_lane(lambda: None, lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))
equal = _lane_by_lane(lambda: None, lambda builder, a, b: builder.zext(builder.icmp_signed("==", a, b), a.type))
"""1 or 0 in each lane."""
_lane_by_lane(operator.add, ir.IRBuilder.add)
_lane_by_lane(operator.sub, ir.IRBuilder.sub)
_lane_by_lane(operator.mul, ir.IRBuilder.mul)
_lane_by_lane(operator.and_, ir.IRBuilder.and_)
_lane_by_lane(operator.rshift, ir.IRBuilder.ashr)


@intrinsic
def magnitude(_: Any, lanes: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        zero = lanes.vector(None)
        return builder.select(builder.icmp_signed("<", values[0], zero), builder.sub(zero, values[0]), values[0])

    return lanes(lanes), emit
