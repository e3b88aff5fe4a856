"""Exact nearest neighbours, by a SIMD scan over points of one byte an attribute.

A store is a flat uint8 array of blocks: F32_LANES points, a row of bytes for each attribute. With
k = sqrt(n) in seven dimensions a kd-tree must open much of itself anyway, and at a few cycles a
point the scan needs no upkeep.
"""

import numpy as np

from retro_env.jit.arithmetic import clamp, fma, maximum, minimum, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, bits, broadcast, count_bits, load, set_bits, store
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array

MAX_POINTS = 32_768
GROUPS = 256  # k may be at most this
FAR = 3e38
LANE_NUMBERS = np.arange(F32_LANES, dtype=np.float32)
distance_space = scratch(np.float32, MAX_POINTS + F32_LANES)
index_space = scratch(np.uint16, MAX_POINTS)
group_space = scratch(np.float32, GROUPS)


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
    within = 0
    for start in range(0, count, F32_LANES):
        within += count_bits(bits(load(values, start) <= limit))
    return within


@kernel
def bracket(values: Array, count: int, k: int, high: float, spare: int) -> tuple[float, float]:
    """Bisect for limits with fewer than k values within the first, and k within the second.

    The second holds at most `spare` more, or else all values between the two are equal.
    """
    if count_within(values, count, 0.0) >= k:
        return -1.0, 0.0
    low, within = 0.0, count_within(values, count, high)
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
def choose_least(distances: Array, count: int, least: Array, found: Array, squares: Array) -> None:
    """`least` has the least distance of each group of points, which bounds the k-th of them all."""
    k, indices, kept, limit = len(found), index_space(), 0, 0.0
    for group in range(minimum(count, GROUPS)):
        limit = maximum(limit, least[group])
    _, limit = bracket(least, minimum(count, GROUPS), k, limit, k >> 3)
    for start in range(0, count, F32_LANES):
        for point in set_bits(start, bits(load(distances, start) <= limit)):
            distances[kept], indices[kept] = distances[point], point
            kept += 1
    store(distances, kept, broadcast(FAR))

    low, high = bracket(distances, kept, k, limit, 0)
    ties, taken = k - count_within(distances, kept, low), 0
    for place in range(kept - 1, -1, -1):
        square = distances[place]
        tied = (square > low) & (square <= high) & (ties > 0)
        found[taken], squares[taken] = indices[place], square
        ties -= tied
        taken += tied | (square <= low)
        if taken == k:
            break


@routine
def find_nearest(
    points: Array,
    rows: int,
    count: int,
    query: tuple[float, ...],
    scales: Array,
    found: Array,
    squares: Array,
) -> None:
    """Fill `found` with the nearest of the first `count` points; `squares` with their distances.

    Those are squared and Euclidean, after multiplying each attribute by its scale. The order is
    arbitrary, ties go to the later point, and `1 <= len(found) <= min(count, GROUPS)`.
    """
    distances, least = distance_space(), group_space()
    for start in range(0, GROUPS, F32_LANES):
        store(least, start, broadcast(FAR))
    for start in range(0, count, F32_LANES):
        total = broadcast(0.0)
        for row in range(len(query)):
            place = load(points, start * rows + row * F32_LANES)
            gap = fma(
                place, scales[row] * (1.0 / 255.0), -scales[row] * clamp(query[row], 0.0, 1.0)
            )
            total = fma(gap, gap, total)
        if start + F32_LANES > count:
            total = where(load(LANE_NUMBERS, 0) < count - start, total, FAR)
        store(distances, start, total)
        group = start & (GROUPS - 1)
        store(least, group, minimum(load(least, group), total))
    choose_least(distances, count, least, found, squares)
