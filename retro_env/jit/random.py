"""SplitMix64: a random stream in one word, so that every duel and bot has its own."""

import numbers
from typing import Annotated, Any

import numpy as np

from retro_env.jit.decorators import kernel
from retro_env.jit.records import Record

GAMMA = np.uint64(0x9E3779B97F4A7C15)
FIRST_MIX, SECOND_MIX = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


class Random(Record):
    state: Annotated[Any, np.uint64]


def state_from(seed: int | None) -> int:
    """A well-mixed state for a user's seed, or a fresh one for None."""
    if seed is not None and (not isinstance(seed, numbers.Integral) or seed < 0):
        raise ValueError(f"A seed is a whole number from 0 up, or None; got {seed!r}.")
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


@kernel
def next_word(random: Random) -> int:
    random.state += GAMMA
    word = random.state
    word = (word ^ (word >> np.uint64(30))) * FIRST_MIX
    word = (word ^ (word >> np.uint64(27))) * SECOND_MIX
    return word ^ (word >> np.uint64(31))


@kernel
def uniform(random: Random) -> float:
    """A random number from 0 up to 1. Pass `mind.random`, so that the seed fixes it."""
    return float(np.int64(next_word(random) >> np.uint64(11))) * 2.0**-53


@kernel
def normal(random: Random) -> float:
    """Very nearly a standard normal number. A sum rounds alike on every processor."""
    total = -6.0
    for _ in range(12):
        total += uniform(random)
    return total
