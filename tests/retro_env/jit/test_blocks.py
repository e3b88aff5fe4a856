"""A block's lanes, its single records and Python all see the same fields."""

import numba
import numpy as np

from retro_env.jit.block_records import BLOCK_SIZE, BlockArray, BlockRecord
from retro_env.jit.blocks import (
    as_block,
    at_lane,
    block_viewer,
    columns,
    lanes_where,
    masked,
    write_rows,
)
from retro_env.jit.decorators import kernel
from retro_env.jit.memory import assign, clear
from retro_env.jit.records import Record, address, array, f32


class Note(Record):
    value: f32


class Inner(BlockRecord):
    size: float
    flag: bool


class Outer(BlockRecord):
    number: int
    inner: list[Inner] = array(Inner, 2)
    notes: list[Note] = array(Note, 5)
    total: float


Row = type("Row", (Record,), {"__annotations__": dict.fromkeys("abcdefgh", f32)})
block_at, row_columns = block_viewer(Outer), columns(Row)


def filled():
    weave = BlockArray(Outer, BLOCK_SIZE)
    for lane in range(BLOCK_SIZE):
        record = weave[lane]
        record.number, record.inner[1].size, record.inner[1].flag = lane, 10 * lane, lane % 2
        record.notes["value"] = np.arange(5) + 100 * lane
    return weave


@kernel
def add_up(block):
    masked(block, block.inner[1].flag).total = (
        block.inner[1].size + block.notes[block.number & 3].value
    )


@numba.njit
def run(location, singly):
    block = block_at(location)
    if singly:
        for lane in lanes_where(block, True):
            add_up(as_block(at_lane(block, lane)))
    else:
        add_up(block)


def test_a_kernel_gives_the_same_on_a_block_and_on_each_record():
    for singly in (False, True):
        weave = filled()
        run(address(weave.rows), singly)
        expected = [lane % 2 * (110 * lane + lane % 4) for lane in range(BLOCK_SIZE)]
        assert weave.columns["total"].tolist() == [expected]


@numba.njit
def rearrange(location):
    block = block_at(location)
    assign(at_lane(block, 2), at_lane(block, 5))
    clear(at_lane(block, 5))
    at_lane(block, 6).notes[4].value = -1.0


def test_writing_one_record_leaves_its_neighbours_alone():
    weave = filled()
    rearrange(address(weave.rows))
    assert weave.columns["number"].tolist() == [[0, 1, 5, 3, 4, 0, 6, 7]]
    assert [weave[lane].notes[4].value for lane in range(BLOCK_SIZE)] == [
        4,
        104,
        504,
        304,
        404,
        0,
        -1,
        704,
    ]


@numba.njit
def transpose(location, out):
    block = block_at(location)
    row, n = row_columns(block), block.number * 8
    row.a, row.b, row.c, row.d, row.e, row.f, row.g, row.h = (
        n,
        n + 1,
        n + 2,
        n + 3,
        n + 4,
        n + 5,
        n + 6,
        n + 7,
    )
    write_rows(row, out.ctypes.data, out.strides[0])


def test_columns_are_written_out_as_rows():
    weave, out = filled(), np.zeros((BLOCK_SIZE, 9), np.float32)
    transpose(address(weave.rows), out)
    assert out.tolist() == [[*range(8 * lane, 8 * lane + 8), 0] for lane in range(BLOCK_SIZE)]
