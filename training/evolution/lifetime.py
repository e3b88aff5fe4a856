"""What a genome learns from the shots that score it, and passes on to its children.

Blind mutation must find thousands of genes one at a time, and by then has learned the training
bots by heart. The pass that gives a genome's fitness also shows which way every gene should move.
"""

from typing import NamedTuple

import numpy as np

from retro_env.agents.guns.evolved.decoding import (
    LEVELS,
    DecodedGenome,
    decode_genome,
    nearest_point,
)
from retro_env.agents.guns.evolved.genome import MAX_POINTS, Layout, Points
from retro_env.jit.arithmetic import fma, sqrt
from retro_env.jit.decorators import entry
from retro_env.jit.lanes import F32_LANES, bits, load, set_bits, store
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array
from retro_env.training.evolution import fitness
from retro_env.training.evolution.fitness import best_levels, count_shot, hits
from retro_env.training.evolution.shots import Shots

# A point shares in a shot if its squared distance exceeds the least by less than this, over the
# number of attributes, times the least.
SOFTNESS = 18.0
POINT_RATE, WEIGHT_RATE = 10.0, 30.0
point_space, share_space = scratch(np.int64, MAX_POINTS), scratch(np.float32, MAX_POINTS)


class Life(NamedTuple):
    fitness: float
    genome: Array  # the string that has this fitness
    heir: Array  # the string that its children start from


@entry
def _share_shots(
    decoded: DecodedGenome,
    shots: tuple[Array, Array, Array],
    places: Array,
    scales: Array,
    sums: tuple[Array, Array, Array, Array],
) -> float:
    """Returns the hit rate, and adds up the slopes of a soft one in which near points share a shot.

    A point is pulled to the shots that it hits and its rivals miss, and pushed from the opposite.
    """
    values, intervals, weights = shots
    edges, masses, pulls, stretch = sums
    rate, width = 0.0, values.shape[1]
    distances, rivals, shares = share_space(), point_space(), share_space()
    for shot in range(len(weights)):
        here = values[shot]
        nearest = nearest_point(decoded, here, distances)
        rate += weights[shot] * hits(intervals, shot, decoded.levels[nearest])
        least = 0.0
        for axis in range(decoded.count):
            least += (scales[axis] * (here[axis] - places[nearest, axis])) ** 2
        margin = fma(least, SOFTNESS / decoded.count, 1e-4)
        limit, count, mass, mean = distances[nearest] + margin, 0, 1e-12, 0.0
        for start in range(0, decoded.cells, F32_LANES):
            for point in set_bits(start, bits(load(distances, start) < limit)):
                share = (limit - distances[point]) ** 2
                rivals[count], shares[count], count = point, share, count + 1
                mass += share
                mean += share * hits(intervals, shot, decoded.levels[point])
        # The root lets a long battle count for more than a short one, which is less sure.
        weight, mean = sqrt(weights[shot]) / mass, mean / mass
        for index in range(count):
            point, share = rivals[index], shares[index] * weight
            count_shot(edges, point, intervals, shot, share)
            masses[point] += share
            pull = share * (hits(intervals, shot, decoded.levels[point]) - mean)
            for start in range(0, width, F32_LANES):
                row = point * width + start
                gap = load(here, start) - load(places, row)
                store(pulls, row, fma(gap, pull, load(pulls, row)))
                store(stretch, start, fma(gap * gap, -pull / margin, load(stretch, start)))
    return rate


def _live_as_points(layout: Layout, genome: Array, shots: Shots, decoded: DecodedGenome) -> Life:
    genes, count = Points(*layout.decode(genome)), len(layout.attributes)
    places, scales = (
        np.zeros((layout.cells, shots.values.shape[1]), np.float32),
        genes.weights / 255,
    )
    places[:, :count] = genes.coordinates / 255
    edges, masses = fitness.blank_edges(decoded), np.zeros(layout.cells)
    pulls, stretch = np.zeros_like(places), np.zeros_like(places[0])
    rate = _share_shots(decoded, (*shots,), places, scales, (edges, masses, pulls, stretch))

    everything = masses.sum() + 1e-12
    places += POINT_RATE * pulls / (masses[:, None] + fitness.PRIOR * everything)
    slopes = WEIGHT_RATE * stretch[:count] * scales**2 / everything
    scales = (scales + 1e-3) * np.clip(1.0 + slopes - slopes.mean(), 0.5, 2.0)
    heir = Points(
        np.rint(255 * scales / scales.max()),
        np.rint(255 * places[:, :count].clip(0.0, 1.0)),
        best_levels(edges[:, :LEVELS].cumsum(1)),
    )
    return Life(rate, genome, heir.encode())


def _live_as_tree(layout: Layout, genome: Array, shots: Shots, decoded: DecodedGenome) -> Life:
    """Leaves do not change which leaf a shot reaches, so they are refitted before the scoring."""
    table = fitness.hit_table(decoded, shots)[:, ::2]
    best = best_levels(table)
    genome = layout.decode(genome)._replace(factors=best).encode()
    return Life(float(table[np.arange(layout.cells), best].sum()), genome, genome)


def live(layout: Layout, genome: Array, shots: Shots) -> Life:
    lifetime = _live_as_tree if layout.kind == "tree" else _live_as_points
    return lifetime(layout, genome, shots, decode_genome(layout, genome))
