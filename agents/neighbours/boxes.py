"""The same search in a long log of waves, passing over most of it.

The points of a block come from neighbouring ticks, so they are alike. Each block has a bounding
box, and one whose box is further away than the k-th nearest point cannot hold a nearer one.
"""

import numpy as np

from retro_env.agents.neighbours.search import (
    FAR,
    MAX_POINTS,
    Query,
    add_to_groups,
    block_distances,
    bracket,
    cell,
    choose_least,
    clear_groups,
    distance_space,
    find_nearest,
    index_space,
    keep_within,
    kth_bound,
    metric_space,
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
    store,
    to_f32,
)
from retro_env.jit.memory import address_of, prefetch, scratch
from retro_env.jit.records import CACHE_LINE, Array, Record, array

ROWS = 8  # of the store, and of its boxes
BLOCKS = MAX_POINTS // F32_LANES
FEWEST_POINTS = 3072  # among fewer, the boxes save less than they cost
GROUPS = 1024  # neighbouring points are alike, so it takes many groups to bound the k-th closely
FIRST_SHARE = 4  # one block in this many is searched before any is ruled out
PREFETCHED = 8  # blocks ahead of the one being searched
# For each byte, the numbers of the bits that it has set. A lookup has no branch to mispredict.
SET_BITS = np.array(
    [sorted(range(F32_LANES), key=lambda bit: -(byte >> bit & 1)) for byte in range(256)], np.uint8
)
bound_space, block_space = scratch(np.float32, BLOCKS), scratch(np.float32, BLOCKS + F32_LANES)
group_space = scratch(np.float32, GROUPS)


class Boxes(Record):
    """Two stores with a point for each block: its least bytes, and its greatest."""

    lows: list[int] = array(np.uint8, BLOCKS * ROWS, wiped=False)
    highs: list[int] = array(np.uint8, BLOCKS * ROWS, wiped=False)


@routine
def fit_box(boxes: Boxes, points: Array, block: int) -> None:
    """Call when a block has been filled."""
    for row in range(ROWS):
        low, high = 255, 0
        for lane in range(F32_LANES):
            byte = points[np.uint64((block * ROWS + row) * F32_LANES + lane)]
            low, high = minimum(low, byte), maximum(high, byte)
        boxes.lows[cell(ROWS, block, row)], boxes.highs[cell(ROWS, block, row)] = low, high


@kernel
def measure_boxes(
    boxes: Boxes, blocks: int, attributes: int, metric: Array, bounds: Array
) -> float:
    """Fill in each box's squared distance, and return the greatest.

    It is rounded as a point's is, so that no point is ever nearer than its box.
    """
    greatest = broadcast(0.0)
    for start in range(0, blocks, F32_LANES):
        total = broadcast(0.0)
        for row in range(attributes):
            low = scaled_gaps(boxes.lows, start * ROWS, row, metric)
            high = scaled_gaps(boxes.highs, start * ROWS, row, metric)
            gap = maximum(low, minimum(high, 0.0))
            total = fma(gap, gap, total)
        greatest = maximum(greatest, total)
        store(bounds, start, where(load(LANE_NUMBERS, 0) < blocks - start, total, FAR))
    return lane_max(greatest)


@routine
def list_blocks(bounds: Array, blocks: int, low: float, high: float, listed: Array) -> int:
    """List where those start whose bounds are above `low`, up to `high`. Returns how many."""
    count = 0
    for start in range(0, blocks, F32_LANES):
        bound = load(bounds, start)
        mask = bits((bound > low) & (bound <= high))
        for half in range(0, F32_LANES, 8):
            byte = mask >> half & 255
            store(
                listed, count, (load(SET_BITS, byte * F32_LANES) + to_f32(start + half)) * F32_LANES
            )
            count += count_bits(byte)
    return count


@routine
def find_nearest_in_boxes(
    boxes: Boxes,
    points: Array,
    written: int,
    query: Query,
    scales: Array,
    found: Array,
    squares: Array,
) -> None:
    """`find_nearest`, in a store that keeps the latest MAX_POINTS of the `written` points."""
    count = minimum(written, MAX_POINTS)
    if count < FEWEST_POINTS:
        find_nearest(points, ROWS, count, query, scales, found, squares)
        return
    distances, indices, least = distance_space(), index_space(), group_space()
    bounds, starts, blocks = bound_space(), block_space(), (count + F32_LANES - 1) // F32_LANES
    metric = metric_space()
    set_metric(metric, query, scales)
    greatest = measure_boxes(boxes, blocks, len(query), metric, bounds)
    bounds[(written - 1) % MAX_POINTS // F32_LANES] = 0.0  # it may be half filled
    searched, first = -1.0, blocks // FIRST_SHARE
    limit, group = bracket(bounds, blocks, first, greatest, first >> 2)[1], 0
    clear_groups(least)
    while limit > searched:
        listed = list_blocks(bounds, blocks, searched, limit, starts)
        for index in range(listed):
            ahead = address_of(points) + int(starts[minimum(index + PREFETCHED, listed - 1)]) * ROWS
            prefetch(ahead)
            prefetch(ahead + CACHE_LINE)
            start = int(starts[index])
            total = block_distances(points, ROWS, count, start, len(query), metric)
            store(distances, start, total)
            add_to_groups(least, group, total)
            group = (group + F32_LANES) % GROUPS
        searched, limit = limit, kth_bound(least, GROUPS, len(found))
    kept = 0
    for index in range(list_blocks(bounds, blocks, -1.0, limit, starts)):
        kept = keep_within(distances, indices, int(starts[index]), limit, kept)
    choose_least(distances, indices, kept, limit, found, squares)
