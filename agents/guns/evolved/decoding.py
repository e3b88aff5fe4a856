"""A genome in the form that aims: a partition of the attributes' space, and a factor for each cell.

Attributes are taken as fractions of their ranges.
"""

import numpy as np

from retro_env.agents.guns.evolved.genome import (
    MAX_ATTRIBUTES,
    MAX_HEIGHT,
    MAX_POINTS,
    SEVEN_BITS,
    Layout,
)
from retro_env.agents.neighbours.search import FAR, cell
from retro_env.jit.arithmetic import fma, minimum, where
from retro_env.jit.decorators import entry, kernel
from retro_env.jit.lanes import F32_LANES, LANE_NUMBERS, broadcast, load, store
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array, Record, array, f32, i32, new
from retro_env.spaces.attributes import NAMES, RANGES

LEVELS = 256  # of a GuessFactor; a tree has every other one
lane_space, distance_space = scratch(np.float32, F32_LANES), scratch(np.float32, MAX_POINTS)


class DecodedGenome(Record):
    tree: bool
    stateless: bool
    count: int  # of attributes
    cells: int
    columns: list[int] = array(i32, MAX_ATTRIBUTES)  # among all attributes
    lows: list[float] = array(f32, MAX_ATTRIBUTES)
    spans: list[float] = array(f32, MAX_ATTRIBUTES)
    levels: list[int] = array(np.uint8, MAX_POINTS)
    axes: list[int] = array(i32, 2 ** (MAX_HEIGHT - 1))  # of a tree's inner nodes
    splits: list[float] = array(f32, 2 ** (MAX_HEIGHT - 1))
    # For each point, its squared distance as a linear function: a slope for each attribute, then
    # a constant. The query's own square is the same for all, so it is left out.
    planes: list[float] = array(f32, MAX_POINTS * (MAX_ATTRIBUTES + 1))


@kernel
def factor_at(level: int) -> float:
    return level * (2.0 / LEVELS) - 1.0


@kernel
def grow_points(decoded: DecodedGenome, genome: Array) -> None:
    count = decoded.count
    for point in range(-(-decoded.cells // F32_LANES) * F32_LANES):
        real = point < decoded.cells
        start, constant = count + point * real * (count + 1), 0.0
        for axis in range(count):
            weight, place = (genome[axis] / 255.0) ** 2, genome[start + axis] / 255.0
            decoded.planes[cell(count + 1, point, axis)] = -2.0 * weight * place
            constant += weight * place * place
        decoded.planes[cell(count + 1, point, count)] = constant if real else FAR
        decoded.levels[point] = genome[start + count]


@kernel
def grow_tree(decoded: DecodedGenome, genome: Array) -> None:
    """A node splits what its ancestors leave of an attribute's range, so no branch is cut off."""
    inner = decoded.cells - 1
    for node in range(inner):
        axis, low, high, child = (genome[2 * node] & SEVEN_BITS) % decoded.count, 0.0, 1.0, node
        while child:
            parent = (child - 1) // 2
            if decoded.axes[parent] == axis and child % 2:
                high = min(high, decoded.splits[parent])
            elif decoded.axes[parent] == axis:
                low = max(low, decoded.splits[parent])
            child = parent
        decoded.axes[node] = axis
        decoded.splits[node] = low + (1 + (genome[2 * node + 1] & SEVEN_BITS)) / 128 * (high - low)
    for leaf in range(decoded.cells):
        decoded.levels[leaf] = 2 * (genome[2 * inner + leaf] & SEVEN_BITS)


@entry
def _grow(decoded: DecodedGenome, genome: Array) -> None:
    if decoded.tree:
        grow_tree(decoded, genome)
    else:
        grow_points(decoded, genome)


@kernel
def nearest_point(decoded: DecodedGenome, values: Array, distances: Array) -> int:
    """Also gives each point's squared distance, less a constant. A SIMD scan needs no kd-tree."""
    count, least, starts = decoded.count, broadcast(FAR), broadcast(0.0)
    for start in range(0, decoded.cells, F32_LANES):
        distance = load(decoded.planes, cell(count + 1, start, count))
        for axis in range(count):
            distance = fma(
                load(decoded.planes, cell(count + 1, start, axis)), values[axis], distance
            )
        store(distances, start, distance)
        starts = where(distance < least, start, starts)
        least = minimum(distance, least)
    lows, points = lane_space(), lane_space()
    store(lows, 0, least)
    store(points, 0, starts + load(LANE_NUMBERS, 0))
    best, lowest = points[0], lows[0]
    for index in range(1, F32_LANES):
        best = where(lows[index] < lowest, points[index], best)
        lowest = minimum(lows[index], lowest)
    return int(best)


@kernel
def cell_of(decoded: DecodedGenome, values: Array) -> int:
    if not decoded.tree:
        return nearest_point(decoded, values, distance_space())
    node = 0
    while node < decoded.cells - 1:
        node = 2 * node + 1 + (values[decoded.axes[node]] >= decoded.splits[node])
    return node - (decoded.cells - 1)


def blank_genome(layout: Layout) -> DecodedGenome:
    count, tree = len(layout.attributes), layout.kind == "tree"
    decoded = new(
        DecodedGenome, tree=tree, stateless=layout.stateless, count=count, cells=layout.cells
    )
    lows, highs = np.transpose([RANGES[name] for name in layout.attributes])
    decoded.columns[:count] = [NAMES.index(name) for name in layout.attributes]
    decoded.lows[:count], decoded.spans[:count] = lows, highs - lows
    return decoded


def decode_genome(layout: Layout, genome: Array) -> DecodedGenome:
    """Any bytes of the right size will do."""
    if genome.shape != (layout.size,) or genome.dtype != np.uint8:
        raise ValueError(
            f"This layout takes {layout.size} bytes; got {genome.shape} {genome.dtype}."
        )
    decoded = blank_genome(layout)
    _grow(decoded, genome.copy())
    return decoded
