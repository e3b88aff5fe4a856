"""A block of records as one, for compiled code: each field reads and writes as lanes.

So a kernel without branches runs on one record or on a block, as it is written. Where the records
must part ways, `masked` narrows the lanes that take what is written, `lanes_where` lists those that
meet a condition, and `at_lane` picks a single record.
"""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from retro_env.jit.block_records import BLOCK_SIZE, WORD_BYTES, BlockRecord
from retro_env.jit.block_types import (
    POINTER,
    BlockType,
    ColumnsType,
    GatherType,
    active,
    disguised,
    moved,
)
from retro_env.jit.lane_types import WORD, LanesType, shuffle
from retro_env.jit.lanes import SetBitsType, iterate_bits
from retro_env.jit.records import Record

TILE_BYTES = 4 * BLOCK_SIZE  # the float32 fields that are transposed together


def _block(context: Any, builder: Any, kind: BlockType, pointer: Any) -> Any:
    block = context.get_value_type(kind)([ir.Undefined, ir.VectorType(WORD, kind.width)(-1)])
    return builder.insert_value(block, builder.bitcast(pointer, POINTER), 0)


def _mask(context: Any, builder: Any, kind: BlockType, mask_kind: Any, mask: Any) -> Any:
    return context.cast(builder, mask, mask_kind, LanesType(kind.width, types.boolean))


def _active_bits(builder: Any, block: Any, mask: Any) -> Any:
    word = ir.IntType(mask.type.count)
    both = builder.and_(builder.bitcast(mask, word), builder.bitcast(active(builder, block), word))
    return builder.zext(both, WORD)


def block_viewer(kind: type[BlockRecord]) -> Any:
    """Make `view(address)`, which gives the block of this kind at an address, all of it active."""
    block = BlockType(numba.from_dtype(kind.dtype), BLOCK_SIZE)

    @intrinsic
    def view(typing: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return _block(context, builder, block, builder.inttoptr(args[0], POINTER))

        return block(types.int64), emit

    return view


@intrinsic
def as_block(typing: Any, record: Any) -> Any:
    """A block record as a block of one lane."""
    kind = BlockType(record, 1)
    return kind(record), lambda context, builder, _, args: _block(context, builder, kind, args[0])


@intrinsic
def masked(typing: Any, block: Any, mask: Any) -> Any:
    """The block, active only where it was and the mask holds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = builder.extract_value(args[0], 1)
        narrowed = builder.select(
            _mask(context, builder, block, mask, args[1]), words, words.type(None)
        )
        if block.width > 1:  # or LLVM keeps a mask of bits, and widens it again for every store
            slot = cgutils.alloca_once_value(builder, narrowed)
            narrowed = builder.load(builder.bitcast(disguised(builder, slot), slot.type))
        return builder.insert_value(args[0], narrowed, 1)

    return block(block, mask), emit


@intrinsic
def unmasked(typing: Any, block: Any) -> Any:
    """The block with every lane active, which spares each write a blend."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _block(context, builder, block, builder.extract_value(args[0], 0))

    return block(block), emit


@intrinsic
def active_lanes(typing: Any, block: Any) -> Any:
    kind = LanesType(block.width, types.boolean)
    return kind(block), lambda context, builder, _, args: active(builder, args[0])


@intrinsic
def anywhere(typing: Any, block: Any, mask: Any) -> Any:
    """Whether the mask holds in an active lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = _active_bits(builder, args[0], _mask(context, builder, block, mask, args[1]))
        return builder.icmp_signed("!=", word, WORD(0))

    return types.boolean(block, mask), emit


@intrinsic
def lanes_where(typing: Any, block: Any, mask: Any) -> Any:
    """Iterate over the active lanes in which the mask holds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = _active_bits(builder, args[0], _mask(context, builder, block, mask, args[1]))
        return iterate_bits(context, builder, WORD(0), word)

    return SetBitsType()(block, mask), emit


@intrinsic
def mask_of(typing: Any, word: Any) -> Any:
    """The mask whose lane i is bit i of a word."""
    kind = LanesType(BLOCK_SIZE, types.boolean)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.trunc(args[0], ir.IntType(BLOCK_SIZE)), kind.llvm)

    return kind(types.int64), emit


@intrinsic
def at_lane(typing: Any, many: Any, lane: Any) -> Any:
    """One record of a block, or one value of lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(many, LanesType):
            return builder.extract_element(*args)
        pointer = moved(
            builder, builder.extract_value(args[0], 0), builder.mul(args[1], WORD(WORD_BYTES))
        )
        return builder.bitcast(pointer, context.get_value_type(many.member))

    return (many.item if isinstance(many, LanesType) else many.member)(many, types.int64), emit


def row_viewer(kind: type[Record]) -> Any:
    """Make `view(address, stride)`, which gives BLOCK_SIZE ordinary records to read as one."""
    rows = GatherType(numba.from_dtype(kind.dtype), BLOCK_SIZE)

    @intrinsic
    def view(typing: Any, address: Any, stride: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            start = builder.inttoptr(args[0], POINTER)
            offsets = [builder.mul(args[1], WORD(lane)) for lane in range(BLOCK_SIZE)]
            return cgutils.pack_array(builder, [moved(builder, start, each) for each in offsets])

        return rows(types.int64, types.int64), emit

    return view


def row_bytes(size: int) -> int:
    """The room that `write_rows` needs for a record of this size: a whole number of tiles."""
    return size + -size % TILE_BYTES


def columns(kind: type[Record]) -> Any:
    """Make `space(block)`: on the stack, a record of float32 fields for each lane."""
    record, size = numba.from_dtype(kind.dtype), row_bytes(kind.dtype.itemsize)

    @intrinsic
    def space(typing: Any, block: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            with builder.goto_entry_block():
                data = builder.alloca(ir.ArrayType(ir.IntType(8), size * block.width))
            data.align = 64
            return builder.bitcast(data, POINTER)

        return ColumnsType(record, block.width)(block), emit

    return space


# Three rounds of these turn an 8 by 8 matrix; each is one instruction on two rows.
_TRANSPOSITION = (
    (1, [0, 8, 1, 9, 4, 12, 5, 13], 2),
    (2, [0, 1, 8, 9, 4, 5, 12, 13], 2),
    (4, [0, 1, 2, 3, 8, 9, 10, 11], 4),
)


def _transpose(builder: Any, rows: list[Any]) -> list[Any]:
    for gap, order, shift in _TRANSPOSITION:
        pairs = [(rows[index], rows[index + gap]) for index in range(BLOCK_SIZE) if not index & gap]
        orders = order, [place + shift for place in order]
        mixed = [[shuffle(builder, *pair, each) for each in orders] for pair in pairs]
        flat = [row for pair in mixed for row in pair]
        rows = flat[::2] + flat[1::2] if gap == 4 else flat
    return rows


@intrinsic
def write_rows(typing: Any, source: Any, address: Any, stride: Any) -> Any:
    """Write `columns` out as ordinary records, one every `stride` bytes.

    Every lane of a whole block is written, and each needs `row_bytes` of room.
    """
    vector, size = LanesType(BLOCK_SIZE).llvm, source.member.size

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target = builder.inttoptr(args[1], POINTER)
        if source.width == 1:
            cgutils.raw_memcpy(builder, target, args[0], WORD(size), 1)
            return

        def vector_at(pointer: Any, offset: Any) -> Any:
            return builder.bitcast(moved(builder, pointer, offset), vector.as_pointer())

        for start in range(0, size, TILE_BYTES):
            fields = range(start * BLOCK_SIZE, (start + TILE_BYTES) * BLOCK_SIZE, TILE_BYTES)
            tile = [builder.load(vector_at(args[0], field), align=4) for field in fields]
            for lane, row in enumerate(_transpose(builder, tile)):
                offset = builder.add(builder.mul(args[2], WORD(lane)), WORD(start))
                builder.store(row, vector_at(target, offset), align=4)

    return types.void(source, types.int64, types.int64), emit
