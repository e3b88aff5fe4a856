"""From a network's outputs to an action."""

import math

import numpy as np

from retro_env.jit.arithmetic import clamp
from retro_env.jit.decorators import kernel
from retro_env.jit.memory import scratch
from retro_env.jit.random import Random, normal, uniform
from retro_env.jit.records import Array
from retro_env.spaces.actions import MAX_ACTION

action_space = scratch(np.float64, MAX_ACTION)


@kernel
def best_option(logits: Array) -> int:
    best, highest = 0, logits[0]
    for option in range(len(logits)):
        if logits[option] > highest:
            best, highest = option, logits[option]
    return best


@kernel
def drawn_option(logits: Array, random: Random) -> int:
    """Overwrites `logits`."""
    highest, total = logits[best_option(logits)], 0.0
    for option in range(len(logits)):
        logits[option] = math.exp(logits[option] - highest)
        total += logits[option]
    draw = uniform(random) * total
    for option in range(len(logits) - 1):
        draw -= logits[option]
        if draw < 0.0:
            return option
    return len(logits) - 1


@kernel
def chosen_option(logits: Array, sample: bool, random: Random) -> int:
    return drawn_option(logits, random) if sample else best_option(logits)


@kernel
def chosen_value(mean: float, deviation: float, sample: bool, random: Random) -> float:
    """Of a raw action."""
    return clamp(mean + deviation * normal(random) if sample else mean, -1.0, 1.0)
