"""`exp`, `tanh` and `sigmoid` for lanes, in exactly rounded arithmetic and good to about 1e-5."""

import math

from retro_env.jit.annotations import Lanes
from retro_env.jit.arithmetic import clamp, maximum, polynomial
from retro_env.jit.decorators import kernel

LOWEST_EXPONENT = -24.0  # keeps results, and products of them, clear of slow denormal numbers
EXP_SERIES = tuple(1 / math.factorial(n) for n in range(9))
# Lambert's continued fraction for tanh, cut off after nine terms.
TANH_ABOVE = (34459425.0, 4729725.0, 135135.0, 990.0, 1.0)
TANH_BELOW = (34459425.0, 16216200.0, 945945.0, 13860.0, 45.0)
TANH_SATURATION = 6.25  # just short of where that fraction passes 1


@kernel
def exp(x: Lanes) -> Lanes:
    """For x up to 0: the series at x / 32, squared five times."""
    value = polynomial(maximum(x, LOWEST_EXPONENT) * (1.0 / 32.0), EXP_SERIES)
    for _ in range(5):
        value *= value
    return value


@kernel
def tanh(x: Lanes) -> Lanes:
    x = clamp(x, -TANH_SATURATION, TANH_SATURATION)
    return x * polynomial(x * x, TANH_ABOVE) / polynomial(x * x, TANH_BELOW)


@kernel
def sigmoid(x: Lanes) -> Lanes:
    return 0.5 + 0.5 * tanh(0.5 * x)
