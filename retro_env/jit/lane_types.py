"""The Numba type of SIMD lanes, and Python's operators on it."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

INDEX, WORD = ir.IntType(32), ir.IntType(64)
ITEMS = {
    types.boolean: ir.IntType(1),
    types.int64: WORD,
    types.float32: ir.FloatType(),
    types.float64: ir.DoubleType(),
}
BLOCK_WIDTHS = (1, 8)  # of block records, whose floats are float64; other lanes' are float32
SCALARS = (types.Number, types.Boolean)


class LanesType(types.Type):
    def __init__(self, width: int, item: Any = types.float32) -> None:
        self.width, self.item = width, item
        self.llvm = ir.VectorType(ITEMS[item], width)
        super().__init__(f"{item}x{width}")


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, kind.llvm)


def item_of(kind: Any) -> Any:
    return kind.item if isinstance(kind, LanesType) else types.unliteral(kind)


def common_type(*kinds: Any) -> Any:
    """The type of arithmetic on these. Among floats, the widest lanes decide the precision."""
    lanes = [kind for kind in kinds if isinstance(kind, LanesType)]
    whole = all(isinstance(item_of(kind), types.Integer | types.Boolean) for kind in kinds)
    item = types.int64 if whole else types.float64
    if not lanes:
        return item
    width = max(kind.width for kind in lanes)
    items = {kind.item for kind in lanes if kind.width == width}
    if whole or types.float64 in items or (types.float32 not in items and width in BLOCK_WIDTHS):
        return LanesType(width, item)
    return LanesType(width, types.float32)


def shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INDEX, len(order))(order))


def _whole_to_float(builder: Any, value: Any, target: Any) -> Any:
    """Exact below 2**51, as a float's last bits. AVX2 would convert each lane on its own."""
    doubles = ir.VectorType(ir.DoubleType(), target.count)
    bias = doubles(1.5 * 2.0**52)
    biased = builder.add(value, builder.bitcast(bias, value.type))
    return builder.fptrunc(builder.fsub(builder.bitcast(biased, doubles), bias), target)


def convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    """Scalars and narrower lanes are repeated to fill the wanted ones."""
    if not isinstance(wanted, LanesType):
        return context.cast(builder, value, kind, wanted)
    if not isinstance(kind, LanesType):
        scalar = context.cast(builder, value, kind, wanted.item)
        first = builder.insert_element(wanted.llvm(ir.Undefined), scalar, INDEX(0))
        return shuffle(builder, first, first, [0] * wanted.width)
    target = ir.VectorType(ITEMS[wanted.item], kind.width)
    if kind.item == wanted.item:
        pass
    elif kind.item == types.boolean:
        value = builder.select(value, target(1), target(0))
    elif wanted.item == types.boolean:
        value = compare(builder, "!=", value, value.type(None))
    elif kind.item == types.int64:
        value = _whole_to_float(builder, value, target)
    elif wanted.item == types.int64:
        value = builder.fptosi(value, target)
    else:
        value = (builder.fpext if wanted.item == types.float64 else builder.fptrunc)(value, target)
    if kind.width == wanted.width:
        return value
    return shuffle(builder, value, value, [index % kind.width for index in range(wanted.width)])


for _source in (LanesType, *SCALARS, types.IntegerLiteral, types.BooleanLiteral):
    lower_cast(_source, LanesType)(
        lambda context, builder, kind, wanted, value: convert(context, builder, value, kind, wanted)
    )


def is_whole(value: Any) -> bool:
    return isinstance(getattr(value.type, "element", value.type), ir.IntType)


def compare(builder: Any, symbol: str, left: Any, right: Any) -> Any:
    if is_whole(left):
        return builder.icmp_signed(symbol, left, right)
    return (builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered)(symbol, left, right)


def call_llvm(builder: Any, name: str, *values: Any) -> Any:
    """Call one of LLVM's intrinsics whose result has the type of its arguments."""
    kind = values[0].type
    vector = isinstance(kind, ir.VectorType)
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if vector else kind.intrinsic_name
    signature = ir.FunctionType(kind, [kind] * len(values))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, values)


def _define(
    names: str,
    arity: int,
    build: Callable[..., Any],
    operands: Callable[..., Any] = common_type,
    mask: bool = False,
) -> None:
    """`operands` gives the type that the arguments are converted to, or None to refuse them."""

    class Template(AbstractTemplate):
        def generic(self, args: Any, keywords: Any) -> Any:
            if not any(isinstance(kind, LanesType) for kind in args):
                return None
            if (kind := operands(*args)) is None:
                return None
            return (LanesType(kind.width, types.boolean) if mask else kind)(*args)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wanted, pairs = operands(*signature.args), zip(args, signature.args, strict=True)
        return build(builder, *(convert(context, builder, *pair, wanted) for pair in pairs))

    accepted: list[tuple[Any, ...]] = [(LanesType,) * arity]
    if arity == 2:
        accepted += [pair for kind in SCALARS for pair in ((LanesType, kind), (kind, LanesType))]
    for name in names.split():
        operation = abs if name == "abs" else getattr(operator, name)
        infer_global(operation)(Template)
        for kinds in accepted:
            lower_builtin(operation, *kinds)(emit)


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, *args: getattr(builder, name if is_whole(args[0]) else f"f{name}")(*args)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: compare(builder, symbol, left, right)


def _absolute(builder: Any, value: Any) -> Any:
    if not is_whole(value):
        return call_llvm(builder, "fabs", value)
    return builder.select(compare(builder, "<", value, value.type(None)), builder.neg(value), value)


def _mask_type(*kinds: Any) -> Any:
    return LanesType(common_type(*kinds).width, types.boolean)


def _bitwise_type(*kinds: Any) -> Any:
    if all(item_of(operand) == types.boolean for operand in kinds):
        return _mask_type(*kinds)
    kind = common_type(*kinds)
    return kind if kind.item == types.int64 else None


def _real_type(*kinds: Any) -> Any:
    return common_type(*kinds, types.float64)


_define("add iadd", 2, _arithmetic("add"))
_define("sub isub", 2, _arithmetic("sub"))
_define("mul imul", 2, _arithmetic("mul"))
_define("truediv itruediv", 2, ir.IRBuilder.fdiv, _real_type)
_define("neg", 1, _arithmetic("neg"))
_define("abs", 1, _absolute)
_define("and_ iand", 2, ir.IRBuilder.and_, _bitwise_type)
_define("or_ ior", 2, ir.IRBuilder.or_, _bitwise_type)
_define("xor ixor", 2, ir.IRBuilder.xor, _bitwise_type)
_define("invert", 1, ir.IRBuilder.not_, _bitwise_type)
_define("not_", 1, ir.IRBuilder.not_, _mask_type)
for _name, _symbol in {
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
}.items():
    _define(_name, 2, _comparison(_symbol), mask=True)
