"""Pattern matching: find when the enemy last moved as it does now, and replay what followed."""

import numpy as np

from retro_env.agents.guns.simple import heading_inside
from retro_env.control.mind import Mind
from retro_env.jit.arithmetic import maximum, minimum, rint
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.records import Record, array, f32
from retro_env.jit.trig import sincos
from retro_env.sight.state import Sight
from retro_env.sim.rules import HALF_TANK, bullet_speed

CAPACITY = 16_384  # ticks; older ones are forgotten
MASK = CAPACITY - 1
TURN_STEPS = 30.0  # for each radian: turn rates within about 2° of each other match
SPEED_SYMBOLS = 17  # whole velocities from -8 to 8


class Log(Record):
    """The enemy's movement, a tick an entry. Ticks match when their symbols are equal."""

    count: int  # ever stored
    symbols: list[int] = array(np.int8, CAPACITY, wiped=False)
    velocities: list[float] = array(f32, CAPACITY, wiped=False)
    turns: list[float] = array(f32, CAPACITY, wiped=False)


@kernel
def log_tick(log: Log, velocity: float, turn: float) -> None:
    entry = log.count & MASK
    log.symbols[entry] = int(rint(velocity) + SPEED_SYMBOLS * rint(turn * TURN_STEPS))
    log.velocities[entry], log.turns[entry] = velocity, turn
    log.count += 1


@routine
def longest_match(log: Log, depth: int, sequel: int) -> int:
    """The last entry of the longest earlier run that matches the latest ticks, or -1 if none does.

    Runs count up to `depth` entries, must be followed by `sequel` more, and ties go to the later.
    """
    symbols, now, oldest = log.symbols, log.count - 1, maximum(log.count - CAPACITY, 0)
    best, longest = -1, 0
    for end in range(now - sequel, oldest + depth - 1, -1):
        # Only a run that also matches one entry further back than the best can beat it.
        if symbols[(end - longest) & MASK] == symbols[(now - longest) & MASK]:
            length = 0
            while length < depth and (
                symbols[(end - length) & MASK] == symbols[(now - length) & MASK]
            ):
                length += 1
            if length > longest:
                best, longest = end, length
                if length == depth:
                    break
    return best


@kernel
def lateral_pattern_heading(sight: Sight, mind: Mind, log: Log, depth: int) -> float:
    """For a log of lateral velocities, as the smallest robots keep: it takes distance as fixed."""
    flight = int(sight.distance / bullet_speed(mind.shot.power))
    match, sideways = longest_match(log, depth, flight), 0.0
    if match >= 0:
        for entry in range(match + 1, match + 1 + flight):
            sideways += log.velocities[entry & MASK]
    return mind.shot.bearing + sideways / sight.distance


@kernel
def pattern_heading(sight: Sight, mind: Mind, log: Log, depth: int) -> float:
    """For a log of velocities and turn rates, which are played on from the enemy's position."""
    enemy, shot, speed = sight.percept.enemy, mind.shot, bullet_speed(mind.shot.power)
    sequel = minimum(int(2.0 * sight.distance / speed), CAPACITY)
    match = longest_match(log, depth, sequel)
    x, y, heading, flown = enemy.x, enemy.y, enemy.heading, HALF_TANK
    if match >= 0:
        for entry in range(match + 1, match + 1 + sequel):
            if flown * flown >= (x - shot.x) * (x - shot.x) + (y - shot.y) * (y - shot.y):
                break
            heading += log.turns[entry & MASK]
            dx, dy = sincos(heading)
            velocity = log.velocities[entry & MASK]
            x, y, flown = x + velocity * dx, y + velocity * dy, flown + speed
    return heading_inside(sight, mind, x, y)
