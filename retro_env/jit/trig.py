"""Angles by polynomial: within 1e-12 of the true value, branch-free, and alike on every machine."""

import math

from retro_env.jit.annotations import Floats
from retro_env.jit.arithmetic import copysign, fma, maximum, minimum, polynomial, rint, where
from retro_env.jit.decorators import kernel

QUARTER_TURN = math.pi / 2
QUARTER_TURN_REST = 6.123233995736766e-17  # what a float leaves out of pi / 2
TAN_EIGHTH_PI = math.tan(math.pi / 8)

# Near-minimax fits in the argument's square, after the leading term.
SINE = (
    -0.16666666666666666,
    0.008333333333330936,
    -0.00019841269836740532,
    2.7557316093198404e-06,
    -2.5051129896450185e-08,
    1.5917988979397435e-10,
)
COSINE = (
    -0.5,
    0.04166666666666664,
    -0.0013888888888880734,
    2.480158729366189e-05,
    -2.7557315555381283e-07,
    2.0875885001628906e-09,
    -1.136789634714201e-11,
)
ARCTANGENT = (
    -0.33333333333265697,
    0.1999999994953061,
    -0.14285708076608974,
    0.11110818413358031,
    -0.09084078141663537,
    0.07604579486852303,
    -0.06026298394701879,
    0.03293875797470985,
)


@kernel
def relative(angle: Floats) -> Floats:
    """The same angle, from -pi to pi: the shortest turn that has its effect."""
    return fma(rint(angle * (1.0 / math.tau)), -math.tau, angle)


@kernel
def absolute(angle: Floats) -> Floats:
    """An angle that is less than a turn outside 0 to 2 pi, brought inside."""
    return angle + where(angle < 0.0, math.tau, 0.0) - where(angle >= math.tau, math.tau, 0.0)


@kernel
def sincos(angle: Floats) -> tuple[Floats, Floats]:
    """The unit vector (x, y) of a heading: its sine and its cosine."""
    quarters = rint(angle * (1.0 / QUARTER_TURN))
    rest = fma(quarters, -QUARTER_TURN_REST, fma(quarters, -QUARTER_TURN, angle))
    square = rest * rest
    sine = fma(rest * square, polynomial(square, SINE), rest)
    cosine = fma(square, polynomial(square, COSINE), 1.0)
    quadrant = fma(rint(quarters * 0.25), -4.0, quarters)  # from -2 to 2
    along, across = quadrant * (2.0 - abs(quadrant)), 1.0 - abs(quadrant)  # its sine and cosine
    return fma(sine, across, cosine * along), fma(cosine, across, -sine * along)


@kernel
def angle_of(x: Floats, y: Floats) -> Floats:
    """The heading of a vector, from -pi to pi."""
    across, along = abs(x), abs(y)
    low, high = minimum(across, along), maximum(maximum(across, along), 1e-30)
    steep = low > TAN_EIGHTH_PI * high
    ratio = where(steep, low - high, low) / where(steep, low + high, high)
    square = ratio * ratio
    start = ratio + where(steep, math.pi / 4, 0.0)
    angle = fma(ratio * square, polynomial(square, ARCTANGENT), start)
    angle = where(across > along, QUARTER_TURN - angle, angle)
    return copysign(where(y < 0.0, math.pi - angle, angle), x)


@kernel
def heading_of(x: Floats, y: Floats) -> Floats:
    """The heading of a vector, from 0 to 2 pi."""
    return absolute(angle_of(x, y))
