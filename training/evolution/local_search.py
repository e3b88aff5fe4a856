"""The local search that makes the genetic algorithm Lamarckian: children inherit its changes.

Mutation alone must find thousands of genes one at a time, and by then has overfitted the training
bots. The pass that gives a genome's fitness also shows which way every gene should move.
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
MIN_MARGIN = 1e-4  # for a shot that lies on a point
POINT_RATE, WEIGHT_RATE = 10.0, 30.0  # the step sizes
MIN_WEIGHT = 1e-3  # from which a weight of zero can grow again
MAX_GROWTH = 2.0  # of a weight in one step, either way
EPSILON = 1e-12
point_space, share_space = scratch(np.int64, MAX_POINTS), scratch(np.float32, MAX_POINTS)


class Improved(NamedTuple):
    """A genome before and after one step of local search."""

    fitness: float
    genome: Array  # which has this fitness
    parent: Array  # which its children start from


@entry
def _add_gradients(
    decoded: DecodedGenome,
    shots: tuple[Array, Array, Array],
    places: Array,
    scales: Array,
    sums: tuple[Array, Array, Array, Array],
) -> float:
    """Returns the hit rate, and sums the gradients of a soft one where near points share a shot.

    A point is pulled to shots that it hits and its neighbours miss, and pushed from the opposite.
    """
    values, intervals, weights = shots
    edges, masses, point_gradients, weight_gradients = sums
    rate, width = 0.0, values.shape[1]
    distances, neighbours, shares = share_space(), point_space(), share_space()
    for shot in range(len(weights)):
        here = values[shot]
        nearest = nearest_point(decoded, here, distances)
        rate += weights[shot] * hits(intervals, shot, decoded.levels[nearest])
        least = 0.0
        for axis in range(decoded.count):
            least += (scales[axis] * (here[axis] - places[nearest, axis])) ** 2
        margin = fma(least, SOFTNESS / decoded.count, MIN_MARGIN)
        limit, count, mass, mean = distances[nearest] + margin, 0, EPSILON, 0.0
        for start in range(0, decoded.cells, F32_LANES):
            for point in set_bits(start, bits(load(distances, start) < limit)):
                share = (limit - distances[point]) ** 2
                neighbours[count], shares[count], count = point, share, count + 1
                mass += share
                mean += share * hits(intervals, shot, decoded.levels[point])
        # The root lets a long battle count for more than a short one, which is less sure.
        weight, mean = sqrt(weights[shot]) / mass, mean / mass
        for index in range(count):
            point, share = neighbours[index], shares[index] * weight
            count_shot(edges, point, intervals, shot, share)
            masses[point] += share
            pull = share * (hits(intervals, shot, decoded.levels[point]) - mean)
            for start in range(0, width, F32_LANES):
                row = point * width + start
                gap = load(here, start) - load(places, row)
                store(point_gradients, row, fma(gap, pull, load(point_gradients, row)))
                store(
                    weight_gradients,
                    start,
                    fma(gap * gap, -pull / margin, load(weight_gradients, start)),
                )
    return rate


def _improve_points(
    layout: Layout, genome: Array, shots: Shots, decoded: DecodedGenome
) -> Improved:
    genes, count = Points(*layout.decode(genome)), len(layout.attributes)
    places = np.zeros((layout.cells, shots.values.shape[1]), np.float32)
    scales = genes.weights / 255
    places[:, :count] = genes.coordinates / 255
    edges, masses = fitness.zero_edges(decoded), np.zeros(layout.cells)
    point_gradients, weight_gradients = np.zeros_like(places), np.zeros_like(places[0])
    rate = _add_gradients(
        decoded, (*shots,), places, scales, (edges, masses, point_gradients, weight_gradients)
    )

    total_mass = masses.sum() + EPSILON
    places += POINT_RATE * point_gradients / (masses[:, None] + fitness.PRIOR * total_mass)
    slopes = WEIGHT_RATE * weight_gradients[:count] * scales**2 / total_mass
    scales = (scales + MIN_WEIGHT) * np.clip(
        1.0 + slopes - slopes.mean(), 1 / MAX_GROWTH, MAX_GROWTH
    )
    parent = Points(
        np.rint(255 * scales / scales.max()),
        np.rint(255 * places[:, :count].clip(0.0, 1.0)),
        best_levels(edges[:, :LEVELS].cumsum(1)),
    )
    return Improved(rate, genome, parent.encode())


def _improve_tree(layout: Layout, genome: Array, shots: Shots, decoded: DecodedGenome) -> Improved:
    """Leaves do not change which leaf a shot reaches, so they are refitted before the scoring."""
    table = fitness.hit_table(decoded, shots)[:, ::2]
    best = best_levels(table)
    genome = layout.decode(genome)._replace(factors=best).encode()
    return Improved(float(table[np.arange(layout.cells), best].sum()), genome, genome)


def improve(layout: Layout, genome: Array, shots: Shots) -> Improved:
    method = _improve_tree if layout.kind == "tree" else _improve_points
    return method(layout, genome, shots, decode_genome(layout, genome))
