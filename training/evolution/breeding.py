"""The genetic operators, on rows of bytes that are treated as bit strings.

General GA libraries hold a Python object or a float for each gene. These strings have 20,000 bits,
and a generation's breeding is a few array operations.
"""

import numpy as np
from numpy.random import Generator

from retro_env.agents.guns.evolved.decoding import LEVELS
from retro_env.agents.guns.evolved.genome import Layout, Points
from retro_env.jit.records import Array
from retro_env.training.evolution.shots import Shots

ELITE = 2  # the best genomes, which pass to the next generation unchanged
TOURNAMENT = 3  # a parent is the best of this many genomes, drawn at random
CROSSOVER_RATE = 0.9
MEAN_FLIPS = 4.0  # the mean number of bits flipped in a child
FIRST_WEIGHTS = (0.6, 1.0)  # the range of a random factor on each attribute's weight
MIN_SPREAD = 0.01  # keeps the weight of a constant attribute finite


def first_population(layout: Layout, shots: Shots, count: int, random: Generator) -> Array:
    """Random trees, or points on recorded situations.

    All genomes begin with the same points, under weights of their own. Crossover then swaps like
    for like, where unrelated points would leave holes.
    """
    if layout.kind == "tree":
        return random.integers(256, size=(count, layout.size), dtype=np.uint8)
    values = shots.values[:, : len(layout.attributes)]
    places = np.rint(255 * random.choice(values, layout.cells, p=shots.weights))
    head_on = np.full(layout.cells, LEVELS // 2)
    scales = random.uniform(*FIRST_WEIGHTS, (count, values.shape[1])) / np.sqrt(
        values.std(0) + MIN_SPREAD
    )
    return np.array([Points(255 * row / row.max(), places, head_on).encode() for row in scales])


def crossover(mothers: Array, fathers: Array, random: Generator) -> Array:
    """Two-point crossover, at any bits."""
    count, bits = len(mothers), 8 * mothers.shape[1]
    cuts = np.sort(random.integers(bits + 1, size=(count, 2)), axis=1)
    cuts *= random.random((count, 1)) < CROSSOVER_RATE
    mask = np.packbits((cuts[:, :1] <= np.arange(bits)) & (np.arange(bits) < cuts[:, 1:]), axis=1)
    return (mothers & ~mask) | (fathers & mask)


def mutate(genomes: Array, flips: float, random: Generator) -> None:
    rows = np.repeat(np.arange(len(genomes)), random.poisson(flips, len(genomes)))
    bits = random.integers(8 * genomes.shape[1], size=len(rows))
    np.bitwise_xor.at(genomes, (rows, bits // 8), (1 << bits % 8).astype(np.uint8))


def children(ranked: Array, random: Generator) -> Array:
    """As many as replace all but the elite, from parents that are sorted best first."""
    size = (2, len(ranked) - ELITE, TOURNAMENT)
    mothers, fathers = ranked[random.integers(len(ranked), size=size).min(axis=2)]
    offspring = crossover(mothers, fathers, random)
    mutate(offspring, MEAN_FLIPS, random)
    return offspring
