"""A genome's WaveSim hit rate, at the cost of one lookup a shot."""

import numpy as np

from retro_env.agents.guns.evolved.brain import LEVELS, Brain, cell_of, express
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
def _tally(brain: Brain, values: Array, intervals: Array, weights: Array, edges: Array) -> None:
    for shot in range(len(weights)):
        count_shot(edges, cell_of(brain, values[shot]), intervals, shot, weights[shot])


def blank_edges(brain: Brain) -> Array:
    return np.zeros((brain.cells, LEVELS + 1))


def hit_table(brain: Brain, shots: Shots) -> Array:
    """What each cell would add to the hit rate, with each level as its GuessFactor."""
    edges = blank_edges(brain)
    _tally(brain, *shots, edges)
    return edges[:, :LEVELS].cumsum(1)


def best_levels(table: Array) -> Array:
    return (table + PRIOR * table.sum(0)).argmax(1)


def hit_rate(layout: Layout, genome: Array, shots: Shots) -> float:
    brain, cells = express(layout, genome), np.arange(layout.cells)
    return float(hit_table(brain, shots)[cells, brain.levels[cells]].sum())
