"""Where each of several ways of driving would take us by the time two waves arrive."""

from typing import NamedTuple

import numpy as np

from retro_env.control.steering import orbit_course, rotate, seen_from, stick_for
from retro_env.jit.annotations import Lanes
from retro_env.jit.arithmetic import clamp, fma, minimum, sqrt, times_sign, where
from retro_env.jit.decorators import kernel
from retro_env.jit.lanes import EVERY_LANE, F32_LANES, bits, load, pick_lanes, store
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array
from retro_env.sight.state import LOGGED_TICKS, Sight
from retro_env.sight.waves import Wave, has_reached
from retro_env.sim.percept import Percept
from retro_env.sim.rules import HALF_TANK, MAX_SPEED, accelerate, turn_limit

LONGEST = LOGGED_TICKS - 1  # of predictions, in ticks
TWO_MOVES = 2.0 * MAX_SPEED + 0.5  # the furthest that a tank gets in two ticks, and some slack
# From lanes that are alike in threes to half a vector of the different ones, and back.
NARROW = tuple(min(3 * lane, F32_LANES - 1) for lane in range(F32_LANES // 2))
WIDEN = tuple(lane // 3 for lane in range(F32_LANES))
path_space = scratch(np.float32, LOGGED_TICKS + 1, F32_LANES)


class Plan(NamedTuple):
    """The arguments of `orbit`, one way of driving in each lane."""

    direction: Lanes
    approach: Lanes
    speed: Lanes


class Tanks(NamedTuple):
    """Our tank after some `ticks` of each way of driving."""

    x: Lanes
    y: Lanes
    dx: Lanes
    dy: Lanes
    velocity: Lanes
    ticks: int


@kernel
def move(percept: Percept, tanks: Tanks, course: tuple[Lanes, Lanes], speed: Lanes) -> Tanks:
    """One tick along a course, in reverse if that lies behind."""
    ahead, aside = seen_from(tanks.dx, tanks.dy, course[0], course[1])
    limit = turn_limit(tanks.velocity)
    dx, dy = rotate(tanks.dx, tanks.dy, times_sign(clamp(aside, -limit, limit), ahead))
    velocity = times_sign(accelerate(times_sign(tanks.velocity, ahead), speed), ahead)
    x = clamp(fma(velocity, dx, tanks.x), HALF_TANK, percept.width - HALF_TANK)
    y = clamp(fma(velocity, dy, tanks.y), HALF_TANK, percept.height - HALF_TANK)
    return Tanks(x, y, dx, dy, velocity, tanks.ticks + 1)


@kernel
def drive(
    sight: Sight, tanks: Tanks, stick: tuple[Lanes, Lanes, Lanes], speed: Lanes
) -> tuple[Tanks, Tanks]:
    """The next two ticks. They share a course, which changes slowly and costs more than a move."""
    percept, enemy, x, y = sight.percept, sight.percept.enemy, tanks.x, tanks.y
    scale = 1.0 / sqrt(squared_gap(sight, x, y))
    course = orbit_course(percept, x, y, (enemy.x - x) * scale, (enemy.y - y) * scale, stick)
    between = move(percept, tanks, course, speed)
    return between, move(percept, between, course, speed)


@kernel
def drive_until_near(sight: Sight, first: Wave, second: Wave, plan: Plan) -> Tanks:
    """The start of a prediction, while neither wave can reach any of the tanks."""
    me, zero = sight.percept.me, 0.0 * plan.speed
    tanks = Tanks(me.x - zero, me.y - zero, me.dx - zero, me.dy - zero, me.velocity - zero, 0)
    stick = stick_for(plan.direction, plan.approach)
    while tanks.ticks + 2 < LONGEST:
        then, x, y = sight.percept.tick + tanks.ticks + 2, tanks.x, tanks.y
        near_first = has_reached(first, then + TWO_MOVES / first.speed, x, y)
        if bits(near_first | has_reached(second, then + TWO_MOVES / second.speed, x, y)):
            break
        _, tanks = drive(sight, tanks, stick, plan.speed)
    return tanks


@kernel
def note_place(xs: Array, ys: Array, tanks: Tanks) -> None:
    store(xs, tanks.ticks * F32_LANES, tanks.x)
    store(ys, tanks.ticks * F32_LANES, tanks.y)


@kernel
def place_at_arrival(
    wave: Wave, now: int, xs: Array, ys: Array, start: int, end: int
) -> tuple[Lanes, Lanes]:
    """Where a wave first reaches each of the paths from `start` to `end` ticks after `now`.

    That is searched for from their ends, since what a wave has reached stays reached.
    """
    end = minimum(end, LONGEST)
    x, y = load(xs, end * F32_LANES), load(ys, end * F32_LANES)
    for ticks in range(end - 1, start, -1):
        earlier_x, earlier_y = load(xs, ticks * F32_LANES), load(ys, ticks * F32_LANES)
        reached = has_reached(wave, now + ticks, earlier_x, earlier_y)
        if not bits(reached):
            break
        x, y = where(reached, earlier_x, x), where(reached, earlier_y, y)
    return x, y


@kernel
def predict(
    sight: Sight, first: Wave, second: Wave, tanks: Tanks, plan: Plan, sequel: Plan
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Go on by `plan` until the first wave arrives, then by `sequel` until the second does.

    Returns x and y at each arrival. The enemy is taken to stay where it is.
    """
    xs, ys, now, start = path_space(), path_space(), sight.percept.tick, tanks.ticks
    stick, speed = stick_for(plan.direction, plan.approach), plan.speed
    later, first_end = stick_for(sequel.direction, sequel.approach), LONGEST
    while tanks.ticks < LONGEST:
        between, tanks = drive(sight, tanks, stick, speed)
        note_place(xs, ys, between)
        note_place(xs, ys, tanks)
        if first_end > tanks.ticks:
            past = has_reached(first, now + tanks.ticks, tanks.x, tanks.y)
            speed = where(past, sequel.speed, speed)
            stick = (
                where(past, later[0], stick[0]),
                where(past, later[1], stick[1]),
                where(past, later[2], stick[2]),
            )
            if bits(past) != EVERY_LANE:
                continue
            first_end = tanks.ticks
        if bits(has_reached(second, now + tanks.ticks, tanks.x, tanks.y)) == EVERY_LANE:
            break
    first_x, first_y = place_at_arrival(first, now, xs, ys, start, first_end)
    second_x, second_y = place_at_arrival(second, now, xs, ys, start, tanks.ticks)
    return first_x, first_y, second_x, second_y


@kernel
def predict_in_threes(
    sight: Sight, first: Wave, second: Wave, plan: Plan, sequel: Plan
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """`predict` from now, where each three lanes share a `plan`, and so most of their path."""
    direction, approach, speed = plan
    narrow = Plan(
        pick_lanes(direction, NARROW), pick_lanes(approach, NARROW), pick_lanes(speed, NARROW)
    )
    x, y, dx, dy, velocity, ticks = drive_until_near(sight, first, second, narrow)
    x, y, velocity = pick_lanes(x, WIDEN), pick_lanes(y, WIDEN), pick_lanes(velocity, WIDEN)
    tanks = Tanks(x, y, pick_lanes(dx, WIDEN), pick_lanes(dy, WIDEN), velocity, ticks)
    return predict(sight, first, second, tanks, plan, sequel)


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
