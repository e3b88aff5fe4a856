"""Where each of several ways of driving would take us by the time two waves arrive."""

from typing import NamedTuple

from retro_env.control.steering import gear_and_turn, orbit_course, rotate
from retro_env.jit.annotations import Lanes
from retro_env.jit.arithmetic import clamp, fma, sqrt, where
from retro_env.jit.decorators import kernel
from retro_env.jit.lanes import F32_LANES, bits, broadcast
from retro_env.sight.state import LOGGED_TICKS, Sight
from retro_env.sight.waves import Wave, has_reached
from retro_env.sim.rules import HALF_TANK, accelerate, turn_limit

EVERY_LANE = (1 << F32_LANES) - 1
# The course changes slowly and costs more than the physics, so it is kept for this many ticks.
COURSE_TICKS = 2


class Plan(NamedTuple):
    """The arguments of `orbit`, one way of driving in each lane."""

    direction: Lanes
    approach: Lanes
    speed: Lanes


@kernel
def predict(
    sight: Sight, first: Wave, second: Wave, plan: Plan, sequel: Plan
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Drive by `plan` until the first wave arrives, then by `sequel` until the second does.

    Returns x and y at each arrival. The enemy is taken to stay where it is.
    """
    percept = sight.percept
    me, enemy = percept.me, percept.enemy
    x, y, dx, dy = broadcast(me.x), broadcast(me.y), broadcast(me.dx), broadcast(me.dy)
    first_x, first_y, second_x, second_y, course_x, course_y = x, y, x, y, dx, dy
    velocity, (direction, approach, speed) = broadcast(me.velocity), plan
    past_first = past_second = x < 0.0
    steer_in = 0
    for tick in range(percept.tick + 1, percept.tick + LOGGED_TICKS):
        if steer_in == 0:
            direction = where(past_first, sequel.direction, plan.direction)
            approach = where(past_first, sequel.approach, plan.approach)
            speed = where(past_first, sequel.speed, plan.speed)
            scale = 1.0 / sqrt(squared_gap(sight, x, y))
            course_x, course_y = orbit_course(
                percept, x, y, (enemy.x - x) * scale, (enemy.y - y) * scale, direction, approach
            )
            steer_in = COURSE_TICKS
        steer_in -= 1
        gear, turn = gear_and_turn(dx, dy, course_x, course_y)
        limit = turn_limit(velocity)
        dx, dy = rotate(dx, dy, clamp(turn, -limit, limit))
        velocity = gear * accelerate(gear * velocity, speed)
        x = clamp(fma(velocity, dx, x), HALF_TANK, percept.width - HALF_TANK)
        y = clamp(fma(velocity, dy, y), HALF_TANK, percept.height - HALF_TANK)

        first_x, first_y = where(past_first, first_x, x), where(past_first, first_y, y)
        second_x, second_y = where(past_second, second_x, x), where(past_second, second_y, y)
        past_first = past_first | has_reached(first, tick, x, y)
        past_second = past_second | has_reached(second, tick, x, y)
        if bits(past_first & past_second) == EVERY_LANE:
            break
    return first_x, first_y, second_x, second_y


@kernel
def first_to_surf(sight: Sight) -> int:
    """The index of the first incoming wave that has yet to reach us, or their count."""
    percept, index = sight.percept, 0
    while index < sight.incoming_count and has_reached(
        sight.incoming[index], percept.tick, percept.me.x, percept.me.y
    ):
        index += 1
    return index


@kernel
def squared_gap(sight: Sight, x: Lanes, y: Lanes) -> Lanes:
    """From the enemy; never 0."""
    gap_x, gap_y = sight.percept.enemy.x - x, sight.percept.enemy.y - y
    return fma(gap_x, gap_x, fma(gap_y, gap_y, 1.0))
