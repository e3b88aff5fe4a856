"""Branch-free arithmetic on scalars or lanes, for compiled code only.

Every operation is exactly rounded, so results do not depend on the processor or its maths library.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from retro_env.jit.lane_types import LanesType, call_llvm, common_type, compare, convert, item_of


def _elementwise(build: Callable[..., Any], *kinds: Any, real: bool = False) -> Any:
    result = common_type(*kinds, *[types.float64] * real)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, kinds, strict=True)
        return build(builder, *(convert(context, builder, *pair, result) for pair in pairs))

    return result(*kinds), emit


def _llvm(name: str, *kinds: Any) -> Any:
    return _elementwise(lambda builder, *args: call_llvm(builder, name, *args), *kinds, real=True)


def _pick(symbol: str) -> Callable[..., Any]:
    def build(builder: Any, left: Any, right: Any) -> Any:
        return builder.select(compare(builder, symbol, left, right), left, right)

    return build


lesser, greater = _pick("<"), _pick(">")


@intrinsic
def minimum(typing: Any, left: Any, right: Any) -> Any:
    return _elementwise(lesser, left, right)


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    return _elementwise(greater, left, right)


@intrinsic
def clamp(typing: Any, value: Any, low: Any, high: Any) -> Any:
    """NaN gives `low`."""

    def build(builder: Any, value: Any, low: Any, high: Any) -> Any:
        return lesser(builder, greater(builder, value, low), high)

    return _elementwise(build, value, low, high)


@intrinsic
def where(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    result = common_type(yes, no, condition)
    mask = (
        LanesType(result.width, types.boolean)
        if isinstance(condition, LanesType)
        else types.boolean
    )

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = convert(context, builder, args[1], yes, result)
        return builder.select(
            convert(context, builder, args[0], condition, mask),
            first,
            convert(context, builder, args[2], no, result),
        )

    return result(condition, yes, no), emit


@intrinsic
def sqrt(typing: Any, value: Any) -> Any:
    return _llvm("sqrt", value)


@intrinsic
def rint(typing: Any, value: Any) -> Any:
    """Round to a whole number, as a float."""
    return _llvm("rint", value)


@intrinsic
def ceil(typing: Any, value: Any) -> Any:
    return _llvm("ceil", value)


@intrinsic
def copysign(typing: Any, size: Any, sign: Any) -> Any:
    return _llvm("copysign", size, sign)


@intrinsic
def times_sign(typing: Any, value: Any, sign: Any) -> Any:
    """`value * copysign(1, sign)`, without the wait for a multiplication."""
    result = common_type(value, sign, types.float64)
    word = ir.IntType(item_of(result).bitwidth)
    words = ir.VectorType(word, result.width) if isinstance(result, LanesType) else word

    def build(builder: Any, value: Any, sign: Any) -> Any:
        top_bit = builder.and_(builder.bitcast(sign, words), words(1 << word.width - 1))
        return builder.bitcast(builder.xor(builder.bitcast(value, words), top_bit), value.type)

    return _elementwise(build, value, sign, real=True)


@intrinsic
def fma(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, rounded once."""
    return _llvm("fma", left, right, addend)


@intrinsic
def polynomial(typing: Any, x: Any, coefficients: Any) -> Any:
    """Evaluate a tuple of coefficients, lowest first, by Estrin's scheme, which has low latency."""
    result = common_type(x, types.float64)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        power = convert(context, builder, args[0], x, result)
        terms = [
            convert(context, builder, builder.extract_value(args[1], index), kind, result)
            for index, kind in enumerate(coefficients)
        ]
        while len(terms) > 1:
            pairs = zip(terms[::2], terms[1::2], strict=False)
            unpaired = terms[-1:] * (len(terms) % 2)
            terms = [call_llvm(builder, "fma", high, power, low) for low, high in pairs] + unpaired
            power = builder.fmul(power, power)
        return terms[0]

    return result(x, coefficients), emit
