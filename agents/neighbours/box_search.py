"""The search of a long log, which passes over most of it.

A block whose box is further away than the k-th nearest point cannot hold a nearer one.
"""

import numpy as np

from retro_env.agents.neighbours.boxes import BLOCKS, ROWS, SEGMENT, BoxedLog, index_of
from retro_env.agents.neighbours.search import (
    FAR,
    MAX_POINTS,
    PREFETCHED,
    Query,
    add_to_groups,
    block_distances,
    bracket,
    choose_least,
    clear_groups,
    distance_space,
    index_space,
    kth_bound,
    metric_space,
    prefetch_block,
    scaled_gaps,
    set_metric,
)
from retro_env.jit.arithmetic import fma, maximum, minimum, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import (
    F32_LANES,
    LANE_NUMBERS,
    bits,
    broadcast,
    count_bits,
    lane_max,
    load,
    pick_lanes,
    store,
)
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array

GROUPS = 512  # a block's points are alike, so it takes many groups to bound the k-th closely
FIRST_SHARE = 10  # one block in this many is searched before any is ruled out
WORD_BITS, HALF = 64, tuple(range(F32_LANES // 2))
# For each byte, the numbers of the bits that it has set. A lookup has no branch to mispredict.
SET_BITS = np.array(
    [sorted(range(F32_LANES), key=lambda bit: -(byte >> bit & 1)) for byte in range(256)], np.uint8
)
block_space, group_space = scratch(np.float32, BLOCKS + F32_LANES), scratch(np.float32, GROUPS)
word_space = scratch(np.int64, MAX_POINTS // WORD_BITS)


@kernel
def measure_boxes(
    log: BoxedLog, blocks: int, attributes: int, metric: Array, bounds: Array
) -> float:
    """Fill in each box's squared distance, and return the greatest.

    It is rounded as a point's is, so that no point is ever nearer than its box.
    """
    greatest = broadcast(0.0)
    for start in range(0, blocks, F32_LANES):
        for corners in (log.lows, log.highs):
            prefetch_block(corners, ROWS, start + PREFETCHED * F32_LANES)
        total = broadcast(0.0)
        for row in range(attributes):
            low = scaled_gaps(log.lows, start * ROWS, row, metric)
            high = scaled_gaps(log.highs, start * ROWS, row, metric)
            gap = maximum(low, minimum(high, 0.0))
            total = fma(gap, gap, total)
        greatest = maximum(greatest, total)
        store(bounds, start, where(load(LANE_NUMBERS, 0) < blocks - start, total, FAR))
    return lane_max(greatest)


@routine
def list_between(values: Array, count: int, low: float, high: float, listed: Array) -> int:
    """List where the values are that lie above `low`, up to `high`. Returns how many."""
    found, first = 0, pick_lanes(broadcast(0.0), HALF)
    for start in range(0, count, F32_LANES):
        value = load(values, start)
        mask = bits((value > low) & (value <= high))
        for byte in (mask & 255, mask >> len(HALF)):
            store(listed, found, first + pick_lanes(load(SET_BITS, byte * F32_LANES), HALF))
            found, first = found + count_bits(byte), first + len(HALF)
    return found


@routine
def sort_by_index(indices: Array, values: Array, count: int, ordered: Array, moved: Array) -> None:
    """Copy both in the order of `indices`, which all differ, and are below `count`.

    Each is marked in a set of bits, and its rank is the number of marks before it.
    """
    marks, before, total = word_space(), word_space(), 0
    words = (count + WORD_BITS - 1) // WORD_BITS
    for word in range(words):
        marks[word] = 0
    for item in range(len(indices)):
        index = int(indices[item])
        marks[index // WORD_BITS] |= 1 << index % WORD_BITS
    for word in range(words):
        before[word], total = total, total + count_bits(marks[word])
    for item in range(len(indices)):
        index = int(indices[item])
        earlier = marks[index // WORD_BITS] & (1 << index % WORD_BITS) - 1
        rank = np.uint64(before[index // WORD_BITS] + count_bits(earlier))
        ordered[rank], moved[rank] = index, values[item]


@kernel
def prefetch_chosen(log: BoxedLog, chosen: Array, index: int) -> None:
    prefetch_block(log.points, ROWS, int(chosen[np.uint64(index)]) * F32_LANES)


@routine
def find_nearest_in_boxes(
    log: BoxedLog, query: Query, scales: Array, found: Array, squares: Array
) -> None:
    """`find_nearest`, with the indices that `append` gave. It finds at most SEGMENT - F32_LANES."""
    count, metric, least = minimum(log.count, MAX_POINTS), metric_space(), group_space()
    bounds, chosen, blocks = block_space(), block_space(), (count + F32_LANES - 1) // F32_LANES
    set_metric(metric, query, scales)
    greatest = measure_boxes(log, blocks, len(query), metric, bounds)
    first = minimum(blocks // FIRST_SHARE + SEGMENT // F32_LANES, blocks)
    covered, limit = -1.0, bracket(bounds, blocks, first, greatest, first >> 2)[1]
    distances, searched = distance_space(), 0  # in the order in which blocks are chosen
    clear_groups(least)
    while limit > covered:  # the nearest boxes, and then the rest within the limit that they give
        listed = searched + list_between(bounds, blocks, covered, limit, chosen[searched:])
        for index in range(searched, minimum(searched + PREFETCHED, listed)):
            prefetch_chosen(log, chosen, index)
        for index in range(searched, listed):
            prefetch_chosen(log, chosen, minimum(index + PREFETCHED, listed - 1))
            start = int(chosen[np.uint64(index)]) * F32_LANES
            total = block_distances(log.points, ROWS, count, start, len(query), metric)
            store(distances, index * F32_LANES, total)
            add_to_groups(least, index * F32_LANES % GROUPS, total)
        covered = limit
        if searched == 0:
            limit = kth_bound(least, minimum(listed * F32_LANES, GROUPS), len(found))
        searched = listed
    near, indices, ordered = distance_space(), index_space(), index_space()
    kept = list_between(distances, searched * F32_LANES, -1.0, limit, near)
    for item in range(kept):
        place = int(near[item])
        start = int(chosen[np.uint64(place // F32_LANES)]) * F32_LANES
        indices[item] = index_of(log, start + place % F32_LANES)
        near[item] = distances[np.uint64(place)]
    sort_by_index(indices[:kept], near, count, ordered, distances)
    choose_least(distances, ordered, kept, limit, found, squares)
