"""Logging our own movement as the enemy's gun sees it, and the bullets that show themselves."""

import numpy as np

from retro_env.agents.grandmaster.bins import BINS_PER_MEA, HEAD_ON_BIN, bins_per_sine, place_at
from retro_env.agents.grandmaster.danger.state import (
    ALL_VISITS,
    CAPACITIES,
    FEATURES,
    STARTS,
    History,
    Motion,
)
from retro_env.agents.guns.learned.state import FURTHEST
from retro_env.agents.neighbours.search import cell
from retro_env.jit.arithmetic import clamp, fma, maximum, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import load, pack, store
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array
from retro_env.sight.state import LOGGED_TICKS, Sight, wave_of
from retro_env.sight.tracking import STILL
from retro_env.sight.walls import room
from retro_env.sight.waves import Wave
from retro_env.sim.rules import MAX_SPEED

AVERAGING_RATE = 0.03  # of the lateral speed that an averaging gun leads by
# A feature x with no upper limit is squashed to x / (x + knee).
FLIGHT_KNEE, DECELERATION_KNEE, REVERSAL_KNEE, SPEED_CHANGE_KNEE = 30.0, 12.0, 20.0, 8.0
ROOM_KNEE, DISTANCE_KNEE = 150.0, 450.0
FLIGHT_TIME, FORWARD_MEA, REVERSE_MEA = range(3)  # the features that depend on the bullet's speed
feature_space = scratch(np.float32, FEATURES)


@kernel
def motion_of(history: History, tick: int) -> Motion:
    return history.motions[tick & (LOGGED_TICKS - 1)]


@kernel
def squash(value: float, knee: float) -> float:
    return value / (value + knee)


@kernel
def escape_bins(wave: Wave) -> tuple[float, float]:
    """The precise MEAs, forward and in reverse, in bins."""
    forward, reverse, scale = wave.forward_mea, wave.reverse_mea, bins_per_sine(wave)
    return (
        scale * forward / fma(forward * forward, 1.0 / 6.0, 1.0),  # nearly the sine
        scale * reverse / fma(reverse * reverse, 1.0 / 6.0, 1.0),
    )


@kernel
def moved(sight: Sight, ticks: int) -> float:
    """How far round we have come in the latest ticks: 0.5 for not at all, and 1 at full speed."""
    me, own = sight.percept.me, sight.own
    then = wave_of(own, maximum(sight.percept.tick - ticks, own.first_wave))
    across = (me.y - then.target_y) * sight.dx - (me.x - then.target_x) * sight.dy
    return 0.5 + across * own.direction * (0.5 / (MAX_SPEED * ticks))


@kernel
def note_motion(sight: Sight, history: History) -> None:
    percept, own = sight.percept, sight.own
    me, wave, motion = percept.me, wave_of(own, percept.tick), motion_of(history, percept.tick)
    steady = abs(wave.acceleration) < STILL
    history.since_speed_change = where(steady, history.since_speed_change + 1.0, 0.0)
    history.mean_speed += AVERAGING_RATE * (wave.lateral_velocity - history.mean_speed)
    motion.step_x, motion.step_y = me.velocity * me.dx, me.velocity * me.dy
    motion.turn_rate = own.turn_rate
    motion.mean_lateral_velocity = history.mean_speed * own.direction
    enemy = percept.enemy
    motion.shooter_x, motion.shooter_step_x = enemy.x, enemy.velocity * enemy.dx
    motion.shooter_y, motion.shooter_step_y = enemy.y, enemy.velocity * enemy.dy
    way = where(own.heading_sin * own.direction < 0.0, -1.0, 1.0)
    features = (
        0.0,
        0.0,
        0.0,
        wave.lateral_velocity * (1.0 / MAX_SPEED),
        (wave.acceleration + 2.0) * (1.0 / 3.0),
        squash(float(wave.since_deceleration), DECELERATION_KNEE),
        0.5 + wave.advancing_velocity * (0.5 / MAX_SPEED),
        moved(sight, 10),
        squash(own.since_reversal, REVERSAL_KNEE),
        squash(history.since_speed_change, SPEED_CHANGE_KNEE),
        moved(sight, 4),
        moved(sight, 22),
        0.5 + 0.5 * wave.guess_factor,
        squash(room(percept, me.x, me.y, way * me.dx, way * me.dy), ROOM_KNEE),
        squash(sight.distance, DISTANCE_KNEE),
        abs(me.velocity) * (1.0 / MAX_SPEED),
    )
    store(motion.features, 0, clamp(pack(features), 0.0, 1.0))


@kernel
def describe(history: History, wave: Wave, out: Array) -> None:
    """A wave's features, each from 0 to 1."""
    store(out, 0, load(motion_of(history, int(wave.tick)).features, 0))
    forward, reverse = escape_bins(wave)
    out[FLIGHT_TIME] = squash(float(wave.flight_time), FLIGHT_KNEE)
    out[FORWARD_MEA] = clamp(forward * (1.0 / BINS_PER_MEA), 0.0, 1.0)
    out[REVERSE_MEA] = clamp(reverse * (1.0 / BINS_PER_MEA), 0.0, 1.0)


@routine
def add_entry(history: History, log: int, wave: Wave, place: float) -> None:
    entry, features = STARTS[log] + (history.counts[log] & (CAPACITIES[log] - 1)), feature_space()
    history.counts[log] += 1
    describe(history, wave, features)
    store(features, 0, fma(load(features, 0), 255.0, 0.5))
    for row in range(FEATURES):
        history.points[cell(FEATURES, entry, row)] = int(features[row])
    offset, (forward, reverse) = place - HEAD_ON_BIN, escape_bins(wave)
    history.classic[entry] = offset
    history.precise[entry] = clamp(
        offset / where(offset > 0.0, forward, reverse), -FURTHEST, FURTHEST
    )


@kernel
def log_tick(sight: Sight, history: History) -> None:
    me, own = sight.percept.me, sight.own
    note_motion(sight, history)
    for tick in range(own.newly_arrived, own.in_flight):
        wave = wave_of(own, tick)
        add_entry(history, ALL_VISITS, wave, place_at(wave, me.x, me.y))
