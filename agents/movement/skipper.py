"""A movement that keeps no state."""

from retro_env.control.bot import Part
from retro_env.control.mind import Mind
from retro_env.control.steering import approach_for, keep_orbit
from retro_env.jit.arithmetic import copysign, maximum, rint
from retro_env.jit.random import uniform
from retro_env.sight.state import Sight
from retro_env.sight.tracking import STILL
from retro_env.sim.rules import MAX_SPEED

DISTANCE = 500.0
DASH = 0.035  # a dash's mean length in ticks, for each pixel of distance


def skipper(sight: Sight, mind: Mind) -> None:
    """Orbit in dashes of random length, each in a random direction.

    Stopping takes several ticks, and the tank's own speed is what remembers it: speeds are whole
    numbers on the way up, and the first step down is 1.5.
    """
    speed, direction = abs(sight.percept.me.velocity), copysign(1.0, sight.own.lateral_velocity)
    chance, goal = uniform(mind.random), MAX_SPEED
    if speed < STILL:
        direction = copysign(1.0, chance - 0.5)
    elif abs(speed - rint(speed)) > STILL:
        goal = maximum(speed - 2.0, 0.0)
    elif chance * DASH * maximum(sight.distance, 300.0) < 1.0:
        goal = maximum(speed - 1.5, 0.0)
    keep_orbit(mind, direction, approach_for(sight.distance, DISTANCE), goal)


SKIPPER = Part(skipper, waves=False)
