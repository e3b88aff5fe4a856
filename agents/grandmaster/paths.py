"""Paths: how to drive in each of the coming ticks, and where that leads.

The best path so far is kept from tick to tick. A variation of it drives otherwise in three windows
of time that follow each other, and each lane tries one.
"""

import numpy as np

from retro_env.control.steering import (
    FAR,
    gear_and_turn,
    orbit_course,
    rotate,
    stick_for,
)
from retro_env.jit.annotations import Floats, Lanes
from retro_env.jit.arithmetic import clamp, copysign, fma, maximum, rint, sqrt, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, LANE_NUMBERS, broadcast, load, store
from retro_env.jit.random import Random, next_word
from retro_env.jit.records import Array, Record, array, f32
from retro_env.sight.state import Sight
from retro_env.sim.percept import Percept
from retro_env.sim.rules import HALF_TANK, MAX_SPEED, TANK_SIZE, accelerate, turn_limit
from retro_env.sim.state import CommandRecord

HORIZON, WINDOWS = 64, 3
STOPPED = 1e-9  # a speed that still has a sign, so that a tank at rest keeps to its orbit
MAX_APPROACH = 0.98
MOST_RETREAT, MOST_ADVANCE = 0.5, 0.3  # of the approach about which others are drawn
LONGEST_LOCAL = 6.0  # ticks for which a local variation differs
EARLIER = 0.3  # ticks; makes a variation more likely to begin at once
# Random lanes are read from anywhere in a table, which is quicker than drawing them.
TABLE_SIZE = 2_048
UNIFORM = np.random.RandomState(0).random_sample(TABLE_SIZE + 16 * F32_LANES).astype(np.float32)


class Driving(Record):
    stick: float  # how far ahead wall smoothing looks at rest
    stick_per_speed: float
    distance: float  # about which approaches are tried
    approach_spread: float
    stop_share: float  # of the windows
    window: float  # the greatest length of one, in ticks
    local_share: float  # of the variations: those that differ for a few ticks only


class Path(Record):
    """The way to drive after tick t is at t % HORIZON."""

    speed: list[float] = array(f32, HORIZON)  # clockwise round the enemy
    approach: list[float] = array(f32, HORIZON)  # the sine of the attack angle


class Variations(Record):
    bounds: Array = array(f32, WINDOWS + 1, F32_LANES)  # in ticks from now
    speed: Array = array(f32, WINDOWS, F32_LANES)
    approach: Array = array(f32, WINDOWS, F32_LANES)
    # Where they lead, after each tick.
    x: Array = array(f32, HORIZON, F32_LANES)
    y: Array = array(f32, HORIZON, F32_LANES)
    squared_gap: Array = array(f32, HORIZON, F32_LANES)  # from the enemy
    crashes: list[float] = array(f32, F32_LANES)  # ticks against a wall


@routine
def vary(
    sight: Sight, random: Random, driving: Driving, first: int, ticks: int, out: Variations
) -> None:
    """Draw variations that begin from `first` to `ticks` from now. Lane 0 varies nothing."""
    at = np.int64(next_word(random) & np.uint64(TABLE_SIZE - 1))
    early, local = load(UNIFORM, at), load(UNIFORM, at + F32_LANES) < driving.local_share
    bound = first + rint(early * early * (ticks - first) - EARLIER)
    bound = where(load(LANE_NUMBERS, 0) == 0.0, HORIZON, bound)
    store(out.bounds, 0, bound)
    usual = clamp(
        (sight.distance - driving.distance) / driving.distance, -MOST_RETREAT, MOST_ADVANCE
    )
    spread = driving.approach_spread * maximum(1.0, 0.5 * driving.distance / sight.distance)
    common = load(UNIFORM, at + 2 * F32_LANES) - 0.5
    for window in range(WINDOWS):
        draws, start = at + (3 + 3 * window) * F32_LANES, window * F32_LANES
        way, length = 2.0 * load(UNIFORM, draws) - 1.0, load(UNIFORM, draws + F32_LANES)
        speed = where(abs(way) < driving.stop_share, STOPPED, MAX_SPEED)
        store(out.speed, start, copysign(speed, way))
        approach = fma(load(UNIFORM, draws + 2 * F32_LANES) - 0.5 + common, spread, usual)
        store(out.approach, start, clamp(approach, -MAX_APPROACH, MAX_APPROACH))
        brief = rint(fma(length * length, LONGEST_LOCAL, 0.5)) if window == 0 else broadcast(0.0)
        long = (
            rint(fma(length, driving.window, 0.5)) if window < WINDOWS - 1 else broadcast(HORIZON)
        )
        bound += where(local, brief, long)
        store(out.bounds, start + F32_LANES, bound)


@routine
def adopt(path: Path, variations: Variations, lane: int, tick: int) -> None:
    for window in range(WINDOWS):
        start, end = variations.bounds[window, lane], variations.bounds[window + 1, lane]
        for ahead in range(int(start), min(int(end), HORIZON)):
            path.speed[(tick + ahead) % HORIZON] = variations.speed[window, lane]
            path.approach[(tick + ahead) % HORIZON] = variations.approach[window, lane]


@kernel
def extend(path: Path, tick: int) -> None:
    """The tick before is over, so its entry now stands for the horizon."""
    over, last = (tick - 1) % HORIZON, (tick - 2) % HORIZON
    path.speed[over], path.approach[over] = path.speed[last], path.approach[last]


@kernel
def course_of(
    percept: Percept,
    driving: Driving,
    place: tuple[Floats, Floats],
    towards: tuple[Floats, Floats],
    velocity: Floats,
    speed: Floats,
    approach: Floats,
) -> tuple[Floats, Floats]:
    """The unit vector to drive along, for an enemy that lies `towards`."""
    (x, y), (dx, dy) = place, towards
    length = fma(abs(velocity), driving.stick_per_speed, driving.stick)
    stick = stick_for(copysign(1.0, speed), approach, length)
    return orbit_course(percept, x, y, dx, dy, stick, length)


@routine
def drive(sight: Sight, driving: Driving, path: Path, command: CommandRecord) -> None:
    """Take the path's first step."""
    percept, now = sight.percept, sight.percept.tick % HORIZON
    me, speed, approach = percept.me, float(path.speed[now]), float(path.approach[now])
    x, y = course_of(
        percept, driving, (me.x, me.y), (sight.dx, sight.dy), me.velocity, speed, approach
    )
    gear, command.turn = gear_and_turn(me.dx, me.dy, x, y)
    command.distance, command.max_speed = gear * FAR, abs(speed)


@routine
def predict(
    sight: Sight, driving: Driving, path: Path, chase: float, ticks: int, out: Variations
) -> None:
    """Drive each variation for `ticks`, while the enemy comes at us by `chase` a tick."""
    percept = sight.percept
    me, right, top = percept.me, percept.width - HALF_TANK, percept.height - HALF_TANK
    x, y, dx, dy = broadcast(me.x), broadcast(me.y), broadcast(me.dx), broadcast(me.dy)
    enemy_x, enemy_y = broadcast(percept.enemy.x), broadcast(percept.enemy.y)
    towards_x, towards_y = broadcast(sight.dx), broadcast(sight.dy)
    velocity, crashes = broadcast(me.velocity), broadcast(0.0)
    for ahead in range(ticks):
        kept = (percept.tick + ahead) & (HORIZON - 1)
        speed, approach = broadcast(path.speed[kept]), broadcast(path.approach[kept])
        for start in range(0, WINDOWS * F32_LANES, F32_LANES):
            inside = (load(out.bounds, start) <= ahead) & (
                load(out.bounds, start + F32_LANES) > ahead
            )
            speed = where(inside, load(out.speed, start), speed)
            approach = where(inside, load(out.approach, start), approach)
        course_x, course_y = course_of(
            percept, driving, (x, y), (towards_x, towards_y), velocity, speed, approach
        )
        gear, turn = gear_and_turn(dx, dy, course_x, course_y)
        limit = turn_limit(velocity)
        dx, dy = rotate(dx, dy, clamp(turn, -limit, limit))
        velocity = gear * accelerate(gear * velocity, abs(speed))
        free_x, free_y = fma(velocity, dx, x), fma(velocity, dy, y)
        x, y = clamp(free_x, HALF_TANK, right), clamp(free_y, HALF_TANK, top)
        crashes += where((x != free_x) | (y != free_y), 1.0, 0.0)

        enemy_x, enemy_y = fma(towards_x, chase, enemy_x), fma(towards_y, chase, enemy_y)
        gap_x, gap_y = enemy_x - x, enemy_y - y
        square = maximum(fma(gap_x, gap_x, gap_y * gap_y), TANK_SIZE * TANK_SIZE)
        scale = 1.0 / sqrt(square)
        towards_x, towards_y = gap_x * scale, gap_y * scale
        store(out.x, ahead * F32_LANES, x)
        store(out.y, ahead * F32_LANES, y)
        store(out.squared_gap, ahead * F32_LANES, square)
    store(out.crashes, 0, crashes)


@kernel
def place_after(variations: Variations, ahead: int) -> tuple[Lanes, Lanes]:
    return load(variations.x, ahead * F32_LANES), load(variations.y, ahead * F32_LANES)


@routine
def place_ahead(
    sight: Sight, driving: Driving, path: Path, chase: float, ticks: int, spare: Variations
) -> tuple[float, float]:
    """Where the path itself leads in that many ticks."""
    for bound in range(WINDOWS + 1):
        store(spare.bounds[bound], 0, broadcast(HORIZON))
    predict(sight, driving, path, chase, ticks, spare)
    return spare.x[ticks - 1, 0], spare.y[ticks - 1, 0]
