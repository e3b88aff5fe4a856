"""Exact nearest neighbours, by a SIMD scan over points of one byte an attribute.

A store is a flat uint8 array of blocks: F32_LANES points, a row of bytes for each attribute. At a
few cycles a point, a scan suits a short log, and needs no upkeep. `box_search.py` serves long ones.
"""

import numpy as np

from retro_env.jit.annotations import Lanes
from retro_env.jit.arithmetic import clamp, fma, maximum, minimum, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import (
    F32_LANES,
    LANE_NUMBERS,
    bits,
    broadcast,
    lane_max,
    lane_sum,
    load,
    set_bits,
    store,
)
from retro_env.jit.memory import address_of, prefetch, scratch
from retro_env.jit.records import CACHE_LINE, Array

Query = tuple[float, ...]
MAX_POINTS, MAX_ATTRIBUTES = 32_768, 32
GROUPS = 256  # k may be at most this
FAR = 3e38
PREFETCHED = 16  # blocks ahead of the one being searched
distance_space = scratch(np.float32, MAX_POINTS + F32_LANES)
index_space = scratch(np.uint16, MAX_POINTS)
group_space, metric_space = scratch(np.float32, GROUPS), scratch(np.float32, 2 * MAX_ATTRIBUTES)


@kernel
def cell(rows: int, point: int, row: int) -> int:
    """Where a point's byte lies in a store with `rows` rows a block."""
    return (point & -F32_LANES) * rows + row * F32_LANES + (point & (F32_LANES - 1))


@kernel
def to_byte(fraction: float) -> int:
    return int(fma(clamp(fraction, 0.0, 1.0), 255.0, 0.5))


@kernel
def put(points: Array, rows: int, point: int, fractions: tuple[float, ...]) -> None:
    """Store a point whose attributes each run from 0 to 1, in its first rows."""
    for row in range(len(fractions)):
        points[cell(rows, point, row)] = to_byte(fractions[row])


@kernel
def count_within(values: Array, count: int, limit: float) -> int:
    first = second = third = broadcast(0.0)  # taken in turn, so that no addition waits for the last
    for start in range(0, count, F32_LANES):
        first, second, third = second, third, first + where(load(values, start) <= limit, 1.0, 0.0)
    return int(lane_sum(first + second + third))


@kernel
def bracket(values: Array, count: int, k: int, high: float, spare: int) -> tuple[float, float]:
    """Bisect for limits with fewer than k values within the first, and k within the second.

    The second holds at most `spare` more, or else all values between the two are equal.
    """
    if count_within(values, count, 0.0) >= k:
        return -1.0, 0.0
    low, within = 0.0, count
    while within > k + spare:
        middle = float(np.float32(0.5 * (low + high)))
        if not low < middle < high:
            break
        found = count_within(values, count, middle)
        enough = found >= k
        low, high = where(enough, low, middle), where(enough, middle, high)
        within = where(enough, found, within)
    return low, high


@routine
def kth_bound(least: Array, groups: int, k: int) -> float:
    """`least` has the least distance in each group of points, which bounds the k-th of them all."""
    greatest = broadcast(0.0)
    for start in range(0, groups, F32_LANES):
        greatest = maximum(greatest, where(load(least, start) < FAR, load(least, start), 0.0))
    limit = lane_max(greatest)
    return bracket(least, groups, k, limit, k >> 2)[1] if groups > 4 * F32_LANES else limit


@kernel
def keep_within(distances: Array, indices: Array, start: int, limit: float, kept: int) -> int:
    """Move a block's distances within `limit` behind the `kept` earlier ones. Returns the count."""
    for point in set_bits(start, bits(load(distances, start) <= limit)):
        place = np.uint64(kept)  # which spares Numba's check for a negative index
        distances[place], indices[place] = distances[np.uint64(point)], point
        kept += 1
    return kept


@routine
def choose_least(
    distances: Array, indices: Array, kept: int, limit: float, found: Array, squares: Array
) -> None:
    k = len(found)
    store(distances, kept, broadcast(FAR))
    low, high = bracket(distances, kept, k, limit, 0)
    ties, taken = k - count_within(distances, kept, low), 0
    for number in range(kept - 1, -1, -1):
        place = np.uint64(number)
        square = distances[place]
        tied = (square > low) & (square <= high) & (ties > 0)
        found[taken], squares[taken] = indices[place], square
        ties -= tied
        taken += tied | (square <= low)
        if taken == k:
            break


@kernel
def set_metric(metric: Array, query: Query, scales: Array) -> None:
    """For each row, the slope and the offset that turn a byte into its scaled gap from `query`."""
    for row, value in enumerate(query):
        metric[2 * row] = scales[row] * (1.0 / 255.0)
        metric[2 * row + 1] = -scales[row] * clamp(value, 0.0, 1.0)


@kernel
def scaled_gaps(points: Array, start: int, row: int, metric: Array) -> Lanes:
    """In one row of the block whose bytes lie from `start` on."""
    return fma(load(points, start + row * F32_LANES), metric[2 * row], metric[2 * row + 1])


@kernel
def block_distances(
    points: Array, rows: int, count: int, start: int, attributes: int, metric: Array
) -> Lanes:
    """Of the points from `start` on. Those past `count` are FAR."""
    total = broadcast(0.0)
    for row in range(attributes):
        gap = scaled_gaps(points, start * rows, row, metric)
        total = fma(gap, gap, total)
    if start + F32_LANES > count:
        total = where(load(LANE_NUMBERS, 0) < count - start, total, FAR)
    return total


@kernel
def prefetch_block(points: Array, rows: int, start: int) -> None:
    """Its first eight rows."""
    prefetch(address_of(points) + start * rows)
    prefetch(address_of(points) + start * rows + CACHE_LINE)


@kernel
def add_to_groups(least: Array, group: int, distances: Lanes) -> None:
    # Adding 0 keeps LLVM from a masked store, which takes AMD's processors some 40 cycles.
    store(least, group, minimum(load(least, group) + 0.0, distances))


@kernel
def clear_groups(least: Array) -> None:
    for start in range(0, len(least), F32_LANES):
        store(least, start, broadcast(FAR))


@routine
def find_nearest(
    points: Array, rows: int, count: int, query: Query, scales: Array, found: Array, squares: Array
) -> None:
    """Fill `found` with the nearest of the first `count` points; `squares` with their distances.

    Those are squared and Euclidean, after multiplying each attribute by its scale. Later points
    come first and win ties, and `1 <= len(found) <= min(count, GROUPS)`.
    """
    distances, indices = distance_space(), index_space()
    least, metric = group_space(), metric_space()
    clear_groups(least)
    set_metric(metric, query, scales)
    for start in range(0, count, F32_LANES):
        prefetch_block(points, rows, start + PREFETCHED * F32_LANES)
        total = block_distances(points, rows, count, start, len(query), metric)
        store(distances, start, total)
        add_to_groups(least, start % GROUPS, total)
    limit, kept = kth_bound(least, minimum(count, GROUPS), len(found)), 0
    for start in range(0, count, F32_LANES):
        kept = keep_within(distances, indices, start, limit, kept)
    choose_least(distances, indices, kept, limit, found, squares)
