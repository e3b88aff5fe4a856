"""A long log of points, sorted into blocks of alike ones that each have a bounding box.

The log is a ring of segments. A full segment is sorted as the leaves of a kd-tree are, and the one
being written is in the order of time. So a point's last row holds its place in that order.
"""

import numpy as np

from retro_env.agents.neighbours.search import MAX_POINTS, Query, cell, put
from retro_env.jit.arithmetic import maximum, minimum
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, broadcast, load, store
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array, Record, array

ROWS, BYTE_VALUES = 8, 256
PLACE = ROWS - 1  # the rows before it are the attributes
SEGMENT = 256  # points: a place fits a byte, and the boxes fill one block
BLOCKS = MAX_POINTS // F32_LANES
word_space, slot_space = scratch(np.int64, SEGMENT), scratch(np.uint16, BYTE_VALUES)
extent_space = scratch(np.float32, F32_LANES)


class BoxedLog(Record):
    """The latest MAX_POINTS points. Each box is a point in `lows` and one in `highs`."""

    count: int  # ever stored
    padding: list[int] = array(int, 7)  # starts what follows on a cache line
    lows: list[int] = array(np.uint8, BLOCKS * ROWS, wiped=False)
    highs: list[int] = array(np.uint8, BLOCKS * ROWS, wiped=False)
    points: list[int] = array(np.uint8, MAX_POINTS * ROWS, wiped=False)


@kernel
def read_segment(log: BoxedLog, first: int, words: Array) -> None:
    """Points are sorted as words, whose bytes are their rows."""
    rows = words.view(np.uint8)
    for place in range(SEGMENT):
        for row in range(ROWS):
            rows[place * ROWS + row] = log.points[np.uint64(cell(ROWS, first + place, row))]


@kernel
def write_segment(log: BoxedLog, first: int, words: Array) -> None:
    rows = words.view(np.uint8)
    for place in range(SEGMENT):
        for row in range(ROWS):
            log.points[np.uint64(cell(ROWS, first + place, row))] = rows[place * ROWS + row]


@kernel
def find_extent(words: Array, lows: Array, highs: Array) -> None:
    """The least and the greatest byte in each row. A vector holds two points."""
    rows, low, high = words.view(np.uint8), broadcast(BYTE_VALUES), broadcast(0.0)
    for start in range(0, len(rows), F32_LANES):
        low, high = minimum(low, load(rows, start)), maximum(high, load(rows, start))
    store(lows, 0, low)
    store(highs, 0, high)
    for row in range(ROWS):
        lows[row] = minimum(lows[row], lows[row + ROWS])
        highs[row] = maximum(highs[row], highs[row + ROWS])


@routine
def sort_by(row: int, words: Array, ordered: Array) -> None:
    """A counting sort."""
    keys, slots, total = words.view(np.uint8)[row::ROWS], slot_space(), 0
    for key in range(BYTE_VALUES):
        slots[key] = 0
    for index in range(len(words)):
        slots[keys[index]] += 1
    for key in range(BYTE_VALUES):
        slots[key], total = total, total + slots[key]
    for index in range(len(words)):
        key = keys[index]
        ordered[slots[key]] = words[index]
        slots[key] += 1


@routine
def close_segment(log: BoxedLog, first: int, scales: Array) -> None:
    """Halve it along its widest attribute, and each half likewise, down to blocks."""
    words, ordered, lows, highs = word_space(), word_space(), extent_space(), extent_space()
    read_segment(log, first, words)
    size = SEGMENT
    while size > F32_LANES:
        for start in range(0, SEGMENT, size):
            find_extent(words[start : start + size], lows, highs)
            widest, greatest = 0, 0.0
            for row in range(PLACE):
                width = (highs[row] - lows[row]) * scales[row]
                if width > greatest:
                    widest, greatest = row, width
            sort_by(widest, words[start : start + size], ordered[start : start + size])
        words, ordered, size = ordered, words, size // 2
    write_segment(log, first, words)
    for start in range(0, SEGMENT, F32_LANES):
        find_extent(words[start : start + F32_LANES], lows, highs)
        for row in range(PLACE):
            corner = cell(ROWS, (first + start) // F32_LANES, row)
            log.lows[corner], log.highs[corner] = lows[row], highs[row]


@routine
def open_segment(log: BoxedLog, first: int) -> None:
    """Its boxes hold everything, and any old points go back into the order of time."""
    for corner in range(first // F32_LANES * ROWS, (first + SEGMENT) // F32_LANES * ROWS):
        log.lows[corner], log.highs[corner] = 0, BYTE_VALUES - 1
    if log.count >= MAX_POINTS:
        words, ordered = word_space(), word_space()
        read_segment(log, first, words)
        sort_by(PLACE, words, ordered)
        write_segment(log, first, ordered)


@kernel
def append(log: BoxedLog, fractions: Query, scales: Array) -> int:
    """Store a point, and return its index. Searches are quickest with these `scales`."""
    index, place = log.count % MAX_POINTS, log.count % SEGMENT
    if place == 0:
        open_segment(log, index)
    put(log.points, ROWS, index, fractions)
    log.points[cell(ROWS, index, PLACE)] = place
    log.count += 1
    if place == SEGMENT - 1:
        close_segment(log, index - place, scales)
    return index


@kernel
def index_of(log: BoxedLog, point: int) -> int:
    """The index that `append` gave to the point that now lies here."""
    return (point & -SEGMENT) + log.points[np.uint64(cell(ROWS, point, PLACE))]
