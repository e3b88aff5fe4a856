"""Robocode's constants and formulas. Units are pixels, ticks and radians.

The origin is bottom left. Heading 0 is north and grows clockwise.
"""

import math
import numbers

from retro_env.jit.annotations import Floats
from retro_env.jit.arithmetic import clamp, fma, maximum
from retro_env.jit.decorators import kernel

MIN_FIELD, MAX_FIELD = 400, 5000
HALF_TANK = 18.0
TANK_SIZE = 2 * HALF_TANK
BULLET_RADIUS = 3.0
RADAR_RANGE = 1200.0

MAX_SPEED = 8.0
MAX_BODY_TURN = math.radians(10)
TURN_LOST_TO_SPEED = math.radians(0.75)
MAX_GUN_TURN = math.radians(20)
MAX_RADAR_TURN = math.radians(45)

START_ENERGY = 100.0
START_GUN_HEAT = 3.0
COOLING = 0.1
MIN_POWER, MAX_POWER = 0.1, 3.0
ENERGY_REGAINED = 3.0  # for each unit of power that hits
LEAST_ENERGY = 0.01
RAM_DAMAGE = 0.6

IDLE_TICKS = 450
IDLE_DRAIN = 0.1
IDLE_POOL = 10.0

RAM_POINTS = 1.2
BULLET_KILL_BONUS, RAM_KILL_BONUS = 0.2, 0.3
SURVIVAL_POINTS = 60.0


def check_field(width: float, height: float) -> None:
    for name, side in (("width", width), ("height", height)):
        if not isinstance(side, numbers.Real) or not MIN_FIELD <= float(side) <= MAX_FIELD:
            raise ValueError(f"{name} must be from {MIN_FIELD} to {MAX_FIELD}; got {side!r}.")


@kernel
def bullet_speed(power: Floats) -> Floats:
    """Pixels a tick."""
    return 20.0 - 3.0 * maximum(power, MIN_POWER)


@kernel
def bullet_power(speed: Floats) -> Floats:
    """The inverse of `bullet_speed`."""
    return (20.0 - speed) * (1.0 / 3.0)


@kernel
def bullet_damage(power: Floats) -> Floats:
    """The energy that a hit takes."""
    return 4.0 * power + 2.0 * maximum(power - 1.0, 0.0)


@kernel
def heat_of_firing(power: Floats) -> Floats:
    return 1.0 + power / 5.0


@kernel
def wall_damage(velocity: float) -> float:
    return maximum(abs(velocity) * 0.5 - 1.0, 0.0)


@kernel
def turn_limit(velocity: Floats) -> Floats:
    return MAX_BODY_TURN - TURN_LOST_TO_SPEED * abs(velocity)


@kernel
def accelerate(velocity: Floats, goal: Floats) -> Floats:
    """The next velocity, for a goal of 0 or more.

    A tank gains 1 a tick and brakes by 2; a tick in which it reverses is shared between the two.
    """
    most = clamp(fma(velocity, 0.5, 1.0), velocity + 1.0, velocity + 2.0)
    return clamp(goal, velocity - 2.0, most)
