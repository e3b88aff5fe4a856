"""Addresses, stack space and atomics, for compiled code only."""

import math
from collections.abc import Iterator
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from retro_env.jit.block_records import KINDS, BlockRecord, block_kind, shift_to_lane
from retro_env.jit.block_types import POINTER, BlockType, GatherType, get_field, moved, set_field
from retro_env.jit.lane_types import WORD
from retro_env.jit.records import Record


def viewer(kind: type[Record]) -> Any:
    """Make `view(address)`, which gives the record of this kind at an address."""
    record = numba.from_dtype(kind.dtype)

    @intrinsic
    def view(typing: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.inttoptr(args[0], context.get_value_type(record))

        return record(types.int64), emit

    return view


def _array_over(context: Any, builder: Any, kind: Any, data: Any, length: Any) -> Any:
    item = context.get_data_type(kind.dtype)
    size = WORD(context.get_abi_sizeof(item))
    result = context.make_array(kind)(context, builder)
    data = builder.bitcast(data, item.as_pointer())
    populate_array(result, data, [length], [size], size, meminfo=None)
    return result._getvalue()


@intrinsic
def array_at(typing: Any, address: Any, length: Any, item: Any) -> Any:
    """The array of `length` items at an address. `item` is a number class."""
    kind = types.Array(item.instance_type, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _array_over(context, builder, kind, builder.inttoptr(args[0], POINTER), args[1])

    return kind(types.int64, types.int64, item), emit


def scratch(item: Any, *shape: int) -> Any:
    """Make `space()`, which gives an uninitialised flat array on the calling kernel's stack."""
    kind = types.Array(numba.from_dtype(item), 1, "C")
    length = math.prod(shape)

    @intrinsic
    def space(typing: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            with builder.goto_entry_block():
                data = builder.alloca(ir.ArrayType(context.get_data_type(kind.dtype), length))
            data.align = 64
            return _array_over(context, builder, kind, data, WORD(length))

        return kind(), emit

    return space


@intrinsic
def address_of(typing: Any, record: Any) -> Any:
    """Of a record, a block or an array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = args[0]
        if isinstance(record, BlockType):
            pointer = builder.extract_value(pointer, 0)
        elif isinstance(record, types.Array):
            pointer = context.make_array(record)(context, builder, pointer).data
        return builder.ptrtoint(pointer, WORD)

    return types.int64(record), emit


@intrinsic
def wipe(typing: Any, address: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.memset(builder, builder.inttoptr(args[0], POINTER), args[1], 0)

    return types.void(types.int64, types.int64), emit


def _pieces(
    builder: Any, kind: type[BlockRecord], pointer: Any, every: bool
) -> Iterator[tuple[Any, int]]:
    """The address and size of each piece of a block record, or of those that are wiped."""
    for item, shape, offset, stride, wiped in kind.places.values():
        if stride and (wiped or every):
            yield moved(builder, shift_to_lane(builder, pointer, stride), offset), stride
        elif wiped or every:
            for index in range(math.prod(shape)):
                yield from _pieces(
                    builder, item, moved(builder, pointer, offset + index * item.size), every
                )


@intrinsic
def clear(typing: Any, record: Any) -> Any:
    """Zero a block record, but for its arrays with `wiped=False`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for place, size in _pieces(builder, KINDS[record.dtype], args[0], every=False):
            cgutils.memset(builder, place, WORD(size), 0)

    return types.void(record), emit


@intrinsic
def assign(typing: Any, target: Any, source: Any) -> Any:
    """Copy one record over another of the same kind, or a block of plain numbers over another."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if isinstance(target, BlockType):
            for name in target.member.fields:
                set_field(
                    builder,
                    target,
                    args[0],
                    name,
                    get_field(context, builder, source, args[1], name),
                )
        elif kind := block_kind(target):
            pieces = (_pieces(builder, kind, pointer, every=True) for pointer in args)
            for (place, size), (origin, _) in zip(*pieces, strict=True):
                cgutils.raw_memmove(builder, place, origin, WORD(size), 1)
        else:
            cgutils.raw_memmove(builder, args[0], args[1], WORD(target.size), 1)

    return (types.void(target, source), emit) if target == source else None


@intrinsic
def prefetch(typing: Any, place: Any) -> Any:
    """Start to load an address, or the start of each of some gathered records.

    It goes to the second level of cache, where more loads can be under way at once.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [POINTER, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        many = isinstance(place, GatherType)
        for pointer in (
            cgutils.unpack_tuple(builder, args[0]) if many else [builder.inttoptr(args[0], POINTER)]
        ):
            builder.call(function, [pointer, flag(0), flag(2), flag(1)])

    return types.void(place), emit


@intrinsic
def call(typing: Any, function: Any, words: Any) -> Any:
    """Call the C function at an address with a tuple of integers; it may declare fewer."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [WORD] * len(words))
        builder.call(
            builder.inttoptr(args[0], kind.as_pointer()), cgutils.unpack_tuple(builder, args[1])
        )

    return types.void(types.int64, types.UniTuple(types.int64, len(words))), emit


@intrinsic
def pause(typing: Any) -> Any:
    """Tell the processor that this is a spin-wait, so that it yields to its other thread."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        x86 = binding.get_process_triple().startswith("x86")
        kind = ir.FunctionType(ir.VoidType(), [])
        name = "llvm.x86.sse2.pause" if x86 else "llvm.sideeffect"
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [])

    return types.void(), emit


@intrinsic
def atomic_load(typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(builder.inttoptr(args[0], WORD.as_pointer()), "acquire", 8)

    return types.int64(types.int64), emit


@intrinsic
def atomic_swap(typing: Any, address: Any, expected: Any, value: Any) -> Any:
    """Store `value` if the word holds `expected`, and say whether it did."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = builder.inttoptr(args[0], WORD.as_pointer())
        return builder.extract_value(builder.cmpxchg(word, args[1], args[2], "seq_cst"), 1)

    return types.boolean(*[types.int64] * 3), emit
