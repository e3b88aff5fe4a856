"""A genome's WaveSim hit rate, at the cost of one lookup a shot.

A genome sends each shot to a cell, which is its nearest point or its leaf. Each cell fires at one
level, which is a GuessFactor stored in a byte.
"""

import numpy as np

from retro_env.agents.guns.evolved.decoding import LEVELS, DecodedGenome, cell_of, decode_genome
from retro_env.agents.guns.evolved.genome import Layout
from retro_env.jit.decorators import entry, kernel
from retro_env.jit.records import Array
from retro_env.training.evolution.shots import Shots

PRIOR = 3e-4  # the share of all shots that is lent to each cell, for those that have few


@kernel
def hits(intervals: Array, shot: int, level: int) -> bool:
    return (intervals[shot, 0] <= level) & (level < intervals[shot, 1])


@kernel
def count_shot(edges: Array, cell: int, intervals: Array, shot: int, weight: float) -> None:
    """`edges` holds each cell's hits at each level as differences, so a shot is two additions."""
    edges[cell, intervals[shot, 0]] += weight
    edges[cell, intervals[shot, 1]] -= weight


@entry
def _count_shots(
    decoded: DecodedGenome, values: Array, intervals: Array, weights: Array, edges: Array
) -> None:
    for shot in range(len(weights)):
        count_shot(edges, cell_of(decoded, values[shot]), intervals, shot, weights[shot])


def zero_edges(decoded: DecodedGenome) -> Array:
    return np.zeros((decoded.cells, LEVELS + 1))


def hit_table(decoded: DecodedGenome, shots: Shots) -> Array:
    """What each cell would add to the hit rate, with each level as its GuessFactor."""
    edges = zero_edges(decoded)
    _count_shots(decoded, *shots, edges)
    return edges[:, :LEVELS].cumsum(1)


def best_levels(table: Array) -> Array:
    return (table + PRIOR * table.sum(0)).argmax(1)


def hit_rate(layout: Layout, genome: Array, shots: Shots) -> float:
    decoded, cells = decode_genome(layout, genome), np.arange(layout.cells)
    return float(hit_table(decoded, shots)[cells, decoded.levels[cells]].sum())
