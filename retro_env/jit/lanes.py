"""SIMD for compiled code: several values that act as one number.

Lanes take Python's arithmetic, mixed freely with scalars. A comparison gives a mask, which takes
`&`, `|` and `not`. With `retro_env.jit.arithmetic`, one kernel serves both scalars and lanes.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model

from retro_env.jit.arithmetic import greater
from retro_env.jit.lane_types import INDEX, WORD, LanesType, convert, shuffle

F32_LANES = 16  # of the lanes that work within one duel: a cache line of float32
EVERY_LANE = (1 << F32_LANES) - 1  # as `bits`
LANE_NUMBERS = np.arange(F32_LANES, dtype=np.float32)


@intrinsic
def pack(typing: Any, values: Any) -> Any:
    """Lanes from a tuple of scalars."""
    kind = LanesType(len(values))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = kind.llvm(ir.Undefined)
        for index, item in enumerate(values):
            value = context.cast(
                builder, builder.extract_value(args[0], index), item, types.float32
            )
            result = builder.insert_element(result, value, INDEX(index))
        return result

    return kind(values), emit


@intrinsic
def broadcast(typing: Any, value: Any) -> Any:
    """A scalar in each of F32_LANES lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return convert(context, builder, args[0], value, LanesType(F32_LANES))

    return LanesType(F32_LANES)(value), emit


@intrinsic
def to_f32(typing: Any, value: Any) -> Any:
    """In float32, which fits twice as many lanes in a register."""
    kind = LanesType(value.width) if isinstance(value, LanesType) else types.float32
    return kind(value), lambda context, builder, _, args: convert(
        context, builder, args[0], value, kind
    )


@intrinsic
def both_signs(typing: Any, value: Any) -> Any:
    """A scalar or lanes, then the same negated: float32 lanes of twice the width."""
    half = LanesType(getattr(value, "width", 1))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = convert(context, builder, args[0], value, half)
        return shuffle(builder, first, builder.fneg(first), list(range(2 * half.width)))

    return LanesType(2 * half.width)(value), emit


@intrinsic
def halves(typing: Any, lanes: Any, like: Any) -> Any:
    """Split what came of `both_signs(like)`."""
    width, scalar = lanes.width // 2, not isinstance(like, LanesType)
    kind = types.UniTuple(lanes.item if scalar else LanesType(width, lanes.item), 2)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        orders = (list(range(start, start + width)) for start in (0, width))
        parts = [shuffle(builder, args[0], args[0], order) for order in orders]
        if scalar:
            parts = [builder.extract_element(part, INDEX(0)) for part in parts]
        return context.make_tuple(builder, kind, parts)

    return kind(lanes, like), emit


@intrinsic
def pick_lanes(typing: Any, lanes: Any, order: Any) -> Any:
    """The lanes whose numbers a constant tuple lists."""
    kind = LanesType(len(order), lanes.item)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = kind.llvm(ir.Undefined)
        for index, lane in enumerate(cgutils.unpack_tuple(builder, args[1])):
            value = builder.extract_element(args[0], lane)
            result = builder.insert_element(result, value, INDEX(index))
        return result

    return kind(lanes, order), emit


@intrinsic
def lane_value(typing: Any, lanes: Any, index: Any) -> Any:
    """One lane, as a float64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.cast(builder, builder.extract_element(*args), lanes.item, types.float64)

    return types.float64(lanes, types.int64), emit


def _locate(context: Any, builder: Any, kind: Any, array: Any, index: Any, width: int) -> Any:
    array = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, WORD(width - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    vector = ir.VectorType(context.get_data_type(kind.dtype), width)
    return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """F32_LANES items of a contiguous float32 or uint8 array, from a flat index on."""
    kind = LanesType(F32_LANES)
    if array.dtype not in (types.float32, types.uint8) or array.layout != "C":
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(
            _locate(context, builder, array, args[0], args[1], kind.width), align=1
        )
        if array.dtype == types.uint8:
            return builder.uitofp(values, kind.llvm)
        return values

    return kind(array, types.int64), emit


@intrinsic
def load_some(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Of the float32 lanes that `load` would give, only a run that a constant tuple lists."""
    kind = LanesType(len(lanes))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.add(args[1], builder.extract_value(args[2], 0))
        return builder.load(_locate(context, builder, array, args[0], start, kind.width), align=1)

    return (kind(array, types.int64, lanes), emit) if array.dtype == types.float32 else None


@intrinsic
def squared_gaps(typing: Any, points: Any, index: Any, query: Any) -> Any:
    """The squared distances of F32_LANES points of bytes from a tuple of numbers from 0 to 255.

    From `index` on, `points` holds each point's first four bytes, then each one's next four. In
    that order a processor squares and adds two whole numbers in one instruction.
    """
    if points.dtype != types.uint8 or points.layout != "C":
        return None
    short, width = ir.IntType(16), 2 * F32_LANES
    shorts, words = ir.VectorType(short, width), ir.VectorType(INDEX, width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wanted, total = cgutils.unpack_tuple(builder, args[2]), ir.VectorType(INDEX, F32_LANES)(0)
        for axis in range(0, len(query), 4):
            start = builder.add(args[1], WORD(axis * F32_LANES))
            place = _locate(context, builder, points, args[0], start, 2 * width)
            stored = builder.bitcast(builder.load(place, align=1), shorts)
            even, odd = builder.and_(stored, shorts(255)), builder.lshr(stored, shorts(8))
            for first, values in ((axis, even), (axis + 1, odd)):
                pair = ir.VectorType(short, 2)(ir.Undefined)
                for lane, number in enumerate(wanted[first : first + 3 : 2]):
                    number = context.cast(builder, number, query.dtype, types.int16)
                    pair = builder.insert_element(pair, number, INDEX(lane))
                gaps = builder.sub(values, shuffle(builder, pair, pair, [0, 1] * F32_LANES))
                squares = builder.mul(*[builder.sext(gaps, words)] * 2)
                orders = (list(range(lane, width, 2)) for lane in range(2))
                halves = (shuffle(builder, squares, squares, order) for order in orders)
                total = builder.add(total, builder.add(*halves))
        return builder.sitofp(total, LanesType(F32_LANES).llvm)

    return LanesType(F32_LANES)(points, types.int64, query), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write lanes to a contiguous array of their type, from a flat index on."""
    if array.dtype != lanes.item or array.layout != "C":
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        place = _locate(context, builder, array, args[0], args[1], lanes.width)
        builder.store(args[2], place, align=1)

    return types.void(array, types.int64, lanes), emit


@intrinsic
def bits(typing: Any, mask: Any) -> Any:
    """A mask as an integer, lane 0 lowest."""
    width = getattr(mask, "width", 1)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(width)), WORD)

    return types.int64(mask), emit


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


def _reduction(lanes: Any, combine: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values, width = args[0], lanes.width
        while width > 1:
            width //= 2
            halves = (list(range(start, start + width)) for start in (0, width))
            values = combine(builder, *(shuffle(builder, values, values, half) for half in halves))
        return context.cast(
            builder, builder.extract_element(values, INDEX(0)), lanes.item, types.float64
        )

    return types.float64(lanes), emit


@intrinsic
def lane_sum(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""
    return _reduction(lanes, ir.IRBuilder.fadd)


@intrinsic
def lane_max(typing: Any, lanes: Any) -> Any:
    """The greatest of the lanes."""
    return _reduction(lanes, greater)


class SetBitsType(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("SetBits", types.int64)


@register_model(SetBitsType)
class SetBitsModel(models.StructModel):
    def __init__(self, manager: Any, kind: SetBitsType) -> None:
        fields = [("first", types.int64), ("rest", types.EphemeralPointer(types.int64))]
        super().__init__(manager, kind, fields)


def iterate_bits(context: Any, builder: Any, first: Any, word: Any) -> Any:
    state = context.make_helper(builder, SetBitsType())
    state.first, state.rest = first, cgutils.alloca_once_value(builder, word)
    return state._getvalue()


@intrinsic
def set_bits(typing: Any, first: Any, word: Any) -> Any:
    """Iterate over `first + i` for each bit i that is set in `word`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return iterate_bits(context, builder, *args)

    return SetBitsType()(types.int64, types.int64), emit


@lower_builtin("iternext", SetBitsType)
@iternext_impl(RefType.UNTRACKED)
def _next_set_bit(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    state = context.make_helper(builder, signature.args[0], args[0])
    rest = builder.load(state.rest)
    result.set_valid(builder.icmp_signed("!=", rest, WORD(0)))
    result.yield_(builder.add(state.first, builder.cttz(rest, cgutils.false_bit)))
    builder.store(builder.and_(rest, builder.sub(rest, WORD(1))), state.rest)
