"""Gathering what is known about a wave: its neighbours in each log, and simple guns' aims."""

import numpy as np

from retro_env.agents.grandmaster.bins import (
    BINS,
    BINS_PER_MEA,
    HEAD_ON_BIN,
    LAST_PLACE,
    place_at,
)
from retro_env.agents.grandmaster.danger import state
from retro_env.agents.grandmaster.danger.history import describe, escape_bins, motion_of, squash
from retro_env.agents.grandmaster.danger.state import (
    CAPACITIES,
    FEATURES,
    LATEST,
    MODELS,
    NEAREST,
    NEIGHBOURS,
    RECORDS,
    STARTS,
    Evidence,
    History,
    Motion,
)
from retro_env.agents.neighbours.search import cell, find_nearest
from retro_env.control.steering import rotate
from retro_env.jit.arithmetic import clamp, maximum, minimum, sqrt, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import load, store
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array
from retro_env.sight.state import LOGGED_TICKS
from retro_env.sight.waves import Wave, power_of, squared_distance
from retro_env.sim.percept import Percept
from retro_env.sim.rules import HALF_TANK, MAX_SPEED, START_ENERGY

# Neighbours are found by the first features, at these scales; the trained metrics weigh them.
SEARCH_SCALES = np.array([4.0, 2.0, 1.0, 3.0, 2.0, 2.0, 1.5, 2.0], np.float32)
AGE_UNITS = (1e-3, 1e-2, 1e-1)  # for an entry of each log
SLOWEST_RATES = (0.01, 0.01, 0.003, 0.25)  # at which each record follows new places
INPUT_SCALE = 4.0  # brings the spread of the gating network's inputs near 1
index_space, square_space = scratch(np.int64, NEIGHBOURS), scratch(np.float32, NEAREST)


@routine
def gather_neighbours(history: History, log: int, evidence: Evidence) -> None:
    count, capacity, out = history.counts[log], CAPACITIES[log], evidence.logs[log]
    stored, found, of = minimum(count, capacity), index_space(), evidence.features
    points, nearest = history.points[STARTS[log] * FEATURES :], minimum(stored, NEAREST)
    for index in range(NEAREST):
        found[index] = index if index < stored else -1
    if stored > NEAREST:
        query = of[0], of[1], of[2], of[3], of[4], of[5], of[6], of[7]
        squares = square_space()[:nearest]
        find_nearest(points, FEATURES, stored, query, SEARCH_SCALES, found[:nearest], squares)
    for age in range(LATEST):
        found[NEAREST + age] = (count - 1 - age) & (capacity - 1) if age < stored else -1
    for index in range(NEIGHBOURS):
        point = found[index]
        out.known[index] = point >= 0
        if point < 0:
            out.age[index] = out.classic[index] = out.precise[index] = 0.0
            continue
        first, factor = cell(FEATURES, point, 0), history.precise[STARTS[log] + point]
        for row in range(FEATURES):
            out.features[row, index] = points[first + cell(FEATURES, 0, row)]
        out.age[index] = sqrt(((count - 1 - point) & (capacity - 1)) * AGE_UNITS[log])
        out.classic[index] = HEAD_ON_BIN + history.classic[STARTS[log] + point]
        mea = where(factor > 0.0, evidence.forward_mea, evidence.reverse_mea)
        out.precise[index] = HEAD_ON_BIN + factor * mea


@routine
def extrapolate(percept: Percept, wave: Wave, motion: Motion, turn_rate: float) -> float:
    """The aim of a gun that steps us forward, and along any wall, until its bullet arrives."""
    x, y = float(wave.target_x), float(wave.target_y)
    step_x, step_y = float(motion.step_x), float(motion.step_y)
    for ticks in range(1, LOGGED_TICKS):
        if (ticks * wave.speed) ** 2 >= squared_distance(wave, x, y):
            break
        x, y = x + step_x, y + step_y
        step_x, step_y = rotate(step_x, step_y, turn_rate)
        inside_x = clamp(x, HALF_TANK, percept.width - HALF_TANK)
        inside_y = clamp(y, HALF_TANK, percept.height - HALF_TANK)
        if inside_x != x or inside_y != y:
            return place_at(wave, inside_x, inside_y)
    return place_at(wave, x, y)


@kernel
def aim_simple_guns(percept: Percept, wave: Wave, motion: Motion, evidence: Evidence) -> None:
    """Most simple guns take their bearing a step before the place that they fire from."""
    x, y = wave.target_x + wave.x - motion.shooter_x, wave.target_y + wave.y - motion.shooter_y
    head_on, aims, per_speed = place_at(wave, x, y), evidence.simple, BINS_PER_MEA / MAX_SPEED
    stale = head_on - HEAD_ON_BIN
    mea = where(wave.guess_factor > 0.0, evidence.forward_mea, evidence.reverse_mea)
    aims[0] = head_on
    aims[1] = head_on + wave.lateral_velocity * per_speed
    aims[2] = head_on + motion.mean_lateral_velocity * wave.direction * per_speed
    aims[3] = head_on + wave.guess_factor * mea
    aims[4] = stale + extrapolate(percept, wave, motion, 0.0)
    aims[5] = stale + extrapolate(percept, wave, motion, float(motion.turn_rate))


@routine
def gather_context(percept: Percept, history: History, wave: Wave, evidence: Evidence) -> None:
    """Everything but the neighbours."""
    describe(history, wave, evidence.features)
    evidence.forward_mea, evidence.reverse_mea = escape_bins(wave)
    aim_simple_guns(percept, wave, motion_of(history, int(wave.tick)), evidence)
    context = evidence.context
    store(context, 0, (load(evidence.features, 0) - 0.5) * INPUT_SCALE)
    for kind in range(RECORDS):
        for model in range(MODELS):
            context[FEATURES + kind * MODELS + model] = history.records[kind, model] * INPUT_SCALE
    hits, visits = history.recorded[state.AT_HITS], history.recorded[state.AT_VISITS]
    totals = (  # each with the value that it squashes to a half
        squash(float(hits), 3.0),
        squash(float(history.recorded[state.AT_COLLISIONS]), 3.0),
        squash(hits / (visits + 10.0), 0.1),
        squash(float(visits), 30.0),
        squash(float(visits), 500.0),
        squash(float(visits - history.visits_at_last_hit), 15.0),
        squash(maximum(power_of(wave), 0.0), 1.0),
        squash(float(wave.shooter_energy), 0.5 * START_ENERGY),
    )
    for index in range(state.TOTALS):
        context[FEATURES + RECORDS * MODELS + index] = (totals[index] - 0.5) * INPUT_SCALE


@routine
def update_record(history: History, kind: int, rows: Array, place: float) -> None:
    """Note what each model said of a place."""
    place = clamp(place, 0.0, LAST_PLACE)
    history.recorded[kind] += 1
    rate, below = maximum(1.0 / history.recorded[kind], SLOWEST_RATES[kind]), int(place)
    for model in range(MODELS):
        low, high = rows[model * BINS + below], rows[model * BINS + below + 1]
        value = low + (high - low) * (place - below)
        history.records[kind, model] += rate * (value - history.records[kind, model])
