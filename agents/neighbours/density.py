"""From weighted guesses to one angle."""

import numpy as np

from retro_env.agents.neighbours.search import GROUPS
from retro_env.jit.annotations import Floats
from retro_env.jit.arithmetic import clamp, fma, maximum, sqrt, where
from retro_env.jit.decorators import kernel
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array

STEPS = 256  # of the sweep; about 2 px each at 400 px
overlap_space, term_space = scratch(np.float32, STEPS + 1), scratch(np.float64, GROUPS)


@kernel
def gaussian(square: Floats) -> Floats:
    """exp(-square / 2) within 0.001, as a limit of powers."""
    value = maximum(fma(square, -0.5 / 512.0, 1.0), 0.9)  # the floor keeps it from underflow
    for _ in range(9):
        value *= value
    return value


@kernel
def weigh(squares: Array) -> None:
    """Turn squared distances into weights: a Gaussian of each over their mean."""
    mean, terms = 1e-9, term_space()
    for index in range(len(squares)):  # apart from the sum, this is vectorised
        terms[index] = sqrt(squares[index]) / len(squares)
    for index in range(len(squares)):
        mean += terms[index]
    for index in range(len(squares)):
        squares[index] = gaussian(squares[index] * (1.0 / (mean * mean)))


@kernel
def sweep(
    offsets: Array, weights: Array, half_width: float, low: float, high: float, overlap: Array
) -> float:
    """The angle from `low` to `high` where intervals about `offsets` overlap with most weight.

    Their ends are sorted by dropping them into STEPS slots, and one pass keeps the running total,
    which is left in `overlap`.
    """
    scale = (STEPS - 1) / (high - low)
    for step in range(STEPS + 1):
        overlap[step] = 0.0
    for index in range(len(offsets)):
        centre, reach = fma(offsets[index] - low, scale, 1.0), half_width * scale
        overlap[np.uint32(clamp(centre - reach, 0.0, STEPS))] += weights[index]
        overlap[np.uint32(clamp(centre + reach, 0.0, STEPS))] -= weights[index]
    total, most, first = 0.0, 0.0, 0
    for step in range(STEPS):
        total += overlap[step]
        overlap[step] = total
        first, most = where(total > most, step, first), maximum(most, total)
    last = first
    while last + 1 < STEPS and overlap[last + 1] >= overlap[first]:
        last += 1
    return low + 0.5 * (first + last) / scale
