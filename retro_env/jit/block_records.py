"""Records laid out for SIMD across duels, as an array of structures of arrays.

BLOCK_SIZE records share a block, in which each field has a cache line: one word for each record.
A record's address is the block's plus its lane's word, so compiled code can use one like any other
record, or the whole block as lanes (see blocks.py). Fields that are arrays of numbers, or records
that are not block records, keep their own layout and lie one lane's after another.
"""

import functools
from typing import Any, ClassVar, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.imputils import lower_getattr
from numba.np.arrayobj import record_getattr

from retro_env.jit.records import (
    CACHE_LINE,
    Array,
    Record,
    Scalar,
    aligned_bytes,
    dtype_of,
    fields_of,
)

WORD_BYTES = 8
BLOCK_SIZE = CACHE_LINE // WORD_BYTES


class Place(NamedTuple):
    item: Any  # a Record class, or a number's annotation
    shape: tuple[int, ...]
    offset: int  # of lane 0's
    stride: int  # from one lane's to the next; 0 for block records, which have their own
    wiped: bool


class BlockRecord(Record):
    """Its numbers are floats, ints and bools. One from `new` is lane 0 of a block of its own."""

    places: ClassVar[dict[str, Place]]
    size: ClassVar[int]
    lanes: ClassVar[list[np.dtype[Any]]]  # `dtype` and `scalar` for each lane
    scalars: ClassVar[list[np.dtype[Any]]]

    @classmethod
    def lay_out(cls) -> np.dtype[Any]:
        cls.places, cls.size = {}, 0
        for name, (item, shape, wiped) in fields_of(cls).items():
            size = np.dtype((dtype_of(item), shape)).itemsize
            nested = isinstance(item, type) and issubclass(item, BlockRecord)
            stride = 0 if nested else size + -size % WORD_BYTES
            if stride and stride % 1024 == 0:  # or the lanes would share cache sets
                stride += CACHE_LINE
            cls.places[name] = Place(item, shape, cls.size, stride, wiped)
            cls.size += BLOCK_SIZE * stride or size
            if stride > WORD_BYTES:
                _follow_lane(name)
        cls.lanes = [lane_dtype(cls, lane) for lane in range(BLOCK_SIZE)]
        cls.scalars = [np.dtype((Scalar, dtype)) for dtype in cls.lanes]
        KINDS[cls.lanes[0]] = cls
        return cls.lanes[0]


KINDS: dict[np.dtype[Any], type[BlockRecord]] = {}


@functools.cache
def block_kind(kind: Any) -> type[BlockRecord] | None:
    """The BlockRecord class of a Numba record type, or of the items of an array of them."""
    record = kind.dtype if isinstance(kind, types.NestedArray) else kind
    return KINDS.get(record.dtype) if isinstance(record, types.Record) else None


def shift_to_lane(builder: Any, pointer: Any, stride: int) -> Any:
    """From a record's address, where its part of that stride lies, less the part's offset."""
    word = ir.IntType(64)
    lane_bytes = builder.and_(builder.ptrtoint(pointer, word), word(CACHE_LINE - 1))
    shift = builder.mul(lane_bytes, word(stride // WORD_BYTES - 1))
    start = builder.bitcast(pointer, ir.IntType(8).as_pointer())
    return builder.bitcast(builder.gep(start, [shift], inbounds=True), pointer.type)


@functools.cache
def _follow_lane(name: str) -> None:
    """Make compiled code find the field of this name in any lane, in a block record."""

    @lower_getattr(types.Record, name)
    def get(context: Any, builder: Any, record: Any, pointer: Any) -> Any:
        kind = block_kind(record)
        if kind and kind.places[name].stride:
            pointer = shift_to_lane(builder, pointer, kind.places[name].stride)
        return record_getattr(context, builder, record, pointer, name)


def lane_dtype(kind: type[BlockRecord], lane: int) -> np.dtype[Any]:
    """One lane's record, from the start of its block."""
    places = kind.places.values()
    items = [dtype_of(place.item) if place.stride else place.item.lanes[lane] for place in places]
    layout: Any = {
        "names": list(kind.places),
        "formats": [(item, place.shape) for item, place in zip(items, places, strict=True)],
        "offsets": [place.offset + lane * place.stride for place in places],
        "itemsize": kind.size,
    }
    return np.dtype(layout, align=True)


def blocks_for(count: int) -> int:
    return -(-count // BLOCK_SIZE)


class BlockArray:
    """`count` block records, zeroed. `rows` holds the bytes of their blocks."""

    def __init__(self, kind: type[BlockRecord], count: int) -> None:
        self.kind, self.count = kind, count
        self.rows = aligned_bytes(blocks_for(count), kind.size + CACHE_LINE)
        self.stride: int = self.rows.strides[0]
        # By block and lane; right for every field that is a number in a block record.
        shape, strides = (len(self.rows), BLOCK_SIZE), (self.stride, WORD_BYTES)
        self.columns: Array = np.ndarray(shape, kind.dtype, self.rows, 0, strides)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy must be aligned too."""
        return BlockArray, (self.kind, self.count), self.rows

    def __setstate__(self, rows: Array) -> None:
        self.rows[:] = rows

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Any:
        return self.record(index)

    def record(self, index: int, writeable: bool = True) -> Any:
        """A view of one record, which keeps the memory alive."""
        block, lane = divmod(range(self.count)[index], BLOCK_SIZE)
        memory = self.rows[block].data
        memory = memory if writeable else memory.toreadonly()
        return np.ndarray(1, self.kind.scalars[lane], memory)[0]

    def column(self, name: str) -> Array:
        """A copy of one number of every record."""
        return self.columns[name].ravel()[: self.count]
