"""SIMD for compiled code: several float32 values that act as one number.

Lanes take Python's arithmetic, mixed freely with scalars. A comparison gives a mask, which takes
`&`, `|` and `~`. With `retro_env.jit.arithmetic`, one kernel serves both scalars and lanes.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

Lanes: TypeAlias = Any
WIDTH = 16
FLOAT, INDEX, WORD = ir.FloatType(), ir.IntType(32), ir.IntType(64)


class LanesType(types.Type):
    def __init__(self, width: int, mask: bool = False) -> None:
        self.width, self.mask = width, mask
        self.llvm = ir.VectorType(ir.IntType(1) if mask else FLOAT, width)
        super().__init__(f"{'Mask' if mask else 'Lanes'}{width}")


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, kind.llvm)


def common_type(*kinds: Any) -> Any:
    """Lanes if any operand is, else the widest scalar."""
    widths = [kind.width for kind in kinds if isinstance(kind, LanesType)]
    if widths:
        return LanesType(widths[0])
    return types.int64 if all(isinstance(k, types.Integer) for k in kinds) else types.float64


def convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    if isinstance(kind, LanesType):
        return value
    if not isinstance(wanted, LanesType):
        return context.cast(builder, value, kind, wanted)
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(wanted.llvm(ir.Undefined), scalar, INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INDEX, wanted.width)(None))


def call_llvm(builder: Any, name: str, *values: Any) -> Any:
    """Call one of LLVM's intrinsics whose result has the type of its arguments."""
    kind = values[0].type
    vector = isinstance(kind, ir.VectorType)
    suffix = f"v{kind.count}f32" if vector else kind.intrinsic_name
    signature = ir.FunctionType(kind, [kind] * len(values))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, values)


def _define(operations: list[Any], arity: int, build: Callable[..., Any], mask: bool) -> None:
    class Template(AbstractTemplate):
        def generic(self, args: Any, keywords: Any) -> Any:
            kind = common_type(*args)
            return LanesType(kind.width, mask)(*args) if isinstance(kind, LanesType) else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wanted = common_type(*signature.args)
        pairs = zip(args, signature.args, strict=True)
        return build(builder, *(convert(context, builder, *pair, wanted) for pair in pairs))

    mixed = [(LanesType, types.Number), (types.Number, LanesType)] if arity == 2 else []
    for operation in operations:
        infer_global(operation)(Template)
        for operands in [(LanesType,) * arity, *mixed]:
            lower_builtin(operation, *operands)(emit)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


_define([operator.add, operator.iadd], 2, ir.IRBuilder.fadd, False)
_define([operator.sub, operator.isub], 2, ir.IRBuilder.fsub, False)
_define([operator.mul, operator.imul], 2, ir.IRBuilder.fmul, False)
_define([operator.truediv], 2, ir.IRBuilder.fdiv, False)
_define([operator.neg], 1, ir.IRBuilder.fneg, False)
_define([abs], 1, lambda builder, value: call_llvm(builder, "fabs", value), False)
_define([operator.and_], 2, ir.IRBuilder.and_, True)
_define([operator.or_], 2, ir.IRBuilder.or_, True)
_define([operator.invert], 1, ir.IRBuilder.not_, True)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define([getattr(operator, _name)], 2, _comparison(_symbol), True)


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
def spread(typing: Any, value: Any) -> Any:
    """A scalar in each of WIDTH lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return convert(context, builder, args[0], value, LanesType(WIDTH))

    return LanesType(WIDTH)(value), emit


@intrinsic
def lane(typing: Any, lanes: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fpext(builder.extract_element(*args), ir.DoubleType())

    return types.float64(lanes, types.int64), emit


def _locate(context: Any, builder: Any, kind: Any, array: Any, index: Any, width: int) -> Any:
    array = context.make_array(kind)(context, builder, array)
    if config.BOUNDSCHECK:
        for end in (index, builder.add(index, WORD(width - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    vector = ir.VectorType(context.get_data_type(kind.dtype), width)
    return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """WIDTH items of a contiguous float32 or uint8 array, from a flat index on."""
    if array.dtype not in (types.float32, types.uint8) or array.layout != "C":
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_locate(context, builder, array, args[0], args[1], WIDTH), align=1)
        if array.dtype == types.uint8:
            return builder.uitofp(values, LanesType(WIDTH).llvm)
        return values

    return LanesType(WIDTH)(array, types.int64), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write lanes to a contiguous float32 array, from a flat index on."""
    if array.dtype != types.float32 or array.layout != "C":
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        place = _locate(context, builder, array, args[0], args[1], lanes.width)
        builder.store(args[2], place, align=1)

    return types.void(array, types.int64, lanes), emit


@intrinsic
def bits(typing: Any, mask: Any) -> Any:
    """A mask as an integer, lane 0 lowest."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.width)), WORD)

    return types.int64(mask), emit


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values, width = args[0], lanes.width
        while width > 1:
            width //= 2
            halves = (list(range(start, start + width)) for start in (0, width))
            orders = (ir.VectorType(INDEX, width)(half) for half in halves)
            values = builder.fadd(*(builder.shuffle_vector(values, values, o) for o in orders))
        return builder.fpext(builder.extract_element(values, INDEX(0)), ir.DoubleType())

    return types.float64(lanes), emit


class MembersType(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("Members", types.int64)


@register_model(MembersType)
class MembersModel(models.StructModel):
    def __init__(self, manager: Any, kind: MembersType) -> None:
        fields = [("first", types.int64), ("rest", types.EphemeralPointer(types.int64))]
        super().__init__(manager, kind, fields)


@intrinsic
def members(typing: Any, first: Any, word: Any) -> Any:
    """Iterate over `first + i` for each bit i that is set in `word`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        state = context.make_helper(builder, signature.return_type)
        state.first, state.rest = args[0], cgutils.alloca_once_value(builder, args[1])
        return state._getvalue()

    return MembersType()(types.int64, types.int64), emit


@lower_builtin("iternext", MembersType)
@iternext_impl(RefType.UNTRACKED)
def _next_member(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    state = context.make_helper(builder, signature.args[0], args[0])
    rest = builder.load(state.rest)
    result.set_valid(builder.icmp_signed("!=", rest, WORD(0)))
    result.yield_(builder.add(state.first, builder.cttz(rest, cgutils.false_bit)))
    builder.store(builder.and_(rest, builder.sub(rest, WORD(1))), state.rest)
