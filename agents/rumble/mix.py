"""How often each level of each trait occurs, and the drawing of members from seeds.

The mix is a latent class model: a member first draws a class, such as novices or surfers, and then
each trait by itself from that class's chances. That is what ties good guns to good movements.
"""

from typing import Any

import numpy as np

from retro_env.agents.rumble.traits import TRAITS, Level, Member
from retro_env.control.mind import Mind
from retro_env.jit.decorators import entry, kernel, routine
from retro_env.jit.memory import address_of, array_at
from retro_env.jit.random import Random, uniform
from retro_env.jit.records import Array, Record, array, new

TRAIT_COUNT, MAX_CLASSES = len(TRAITS), 8
MAX_LEVELS = max(len(trait.levels) for trait in TRAITS.values())
# For each class by name, its "weight" and a list of weights for each trait's levels.
Mix = dict[str, dict[str, Any]]


class Population(Record):
    """A mix as cumulative chances, and the seeds that members are drawn from."""

    first_seed: int
    seed_count: int
    classes: list[float] = array(float, MAX_CLASSES)
    levels: list[list[list[float]]] = array(float, MAX_CLASSES, TRAIT_COUNT, MAX_LEVELS)
    spans: list[list[list[float]]] = array(float, TRAIT_COUNT, MAX_LEVELS, 2)


class Draw(Record):
    """A member, and the choices that led to it."""

    member: Member
    done: bool
    random: Random
    kind: int  # its class
    levels: list[int] = array(np.uint8, TRAIT_COUNT)


def _cumulative(weights: list[float], size: int) -> Array:
    totals = np.cumsum(weights, dtype=float)
    return np.pad(totals / totals[-1], (0, size - len(weights)), constant_values=1.0)


def _span(index: int, level: Level) -> tuple[float, float]:
    if isinstance(level, tuple):
        return level
    return (index, index) if isinstance(level, str) else (level, level)


def population_of(mix: Mix, seeds: range) -> Population:
    spans = np.zeros((TRAIT_COUNT, MAX_LEVELS, 2))
    for row, trait in zip(spans, TRAITS.values(), strict=True):
        row[: len(trait.levels)] = [_span(*pair) for pair in enumerate(trait.levels)]
    levels = np.ones((MAX_CLASSES, TRAIT_COUNT, MAX_LEVELS))
    levels[: len(mix)] = [
        [_cumulative(kind[name], MAX_LEVELS) for name in TRAITS] for kind in mix.values()
    ]
    classes = _cumulative([kind["weight"] for kind in mix.values()], MAX_CLASSES)
    return new(
        Population,
        first_seed=seeds.start,
        seed_count=len(seeds),
        classes=classes,
        levels=levels,
        spans=spans,
    )


@kernel
def pick(random: Random, cumulative: Array) -> int:
    chance, index = uniform(random), 0
    while cumulative[index] <= chance:
        index += 1
    return index


@routine
def draw_member(population: Population, seed: int, draw: Draw) -> None:
    draw.random.state, draw.done = seed, True
    draw.kind = pick(draw.random, population.classes)
    values = array_at(address_of(draw.member), TRAIT_COUNT, np.float64)
    for trait in range(TRAIT_COUNT):
        level = draw.levels[trait] = pick(draw.random, population.levels[draw.kind][trait])
        span = population.spans[trait][level]
        values[trait] = span[0] + uniform(draw.random) * (span[1] - span[0])


@kernel
def draw_for_battle(population: Population, mind: Mind, draw: Draw) -> None:
    """Call in a battle's first tick.

    This reads the mind's random state and leaves it as it is. Neither the movement nor the gun does
    anything else in that tick, so both become the same member.
    """
    offset: Any = np.int64(mind.random.state % np.uint64(population.seed_count))
    draw_member(population, population.first_seed + offset, draw)


@entry
def _draw_member(population: Population, seed: int, draw: Draw) -> None:
    draw_member(population, seed, draw)


def drawn(population: Population, seed: int) -> Draw:
    """The member that a seed gives, whether or not it is one of the population's own seeds."""
    draw = new(Draw)
    _draw_member(population, seed, draw)
    return draw
