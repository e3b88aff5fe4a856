"""Gathering a shot's neighbours from memory."""

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from retro_env.agents.guns.learned import state
from retro_env.agents.guns.learned.features import describe, pose_of
from retro_env.agents.guns.learned.memory import KEY_BLOCK, bin_angle, key_of, sample_of
from retro_env.agents.guns.learned.network import embed
from retro_env.agents.guns.learned.state import (
    CAPACITY,
    EMBEDDING,
    FEATURES,
    HEAD_ON_BIN,
    HEADS,
    LEVELS,
    NEAR,
    NEIGHBOURS,
    RECENT,
    SEARCHED,
    Evidence,
    Experience,
    Sample,
    Weights,
)
from retro_env.agents.guns.simple import circular_heading, linear_heading
from retro_env.control.mind import Mind
from retro_env.jit.arithmetic import clamp, minimum, sqrt, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, LANE_NUMBERS, broadcast, load, squared_gaps, store
from retro_env.jit.memory import address_of, prefetch, scratch
from retro_env.jit.records import CACHE_LINE, Array
from retro_env.jit.trig import relative
from retro_env.sight.state import LOGGED_TICKS, Sight
from retro_env.sight.walls import wall_distance
from retro_env.sight.waves import Wave, offset_at, squared_distance

MEAN_HALF_WIDTH = 21.0  # of a square tank, over the directions it is seen from
WALL_SLACK = 12.0  # a played path may end this far into a wall
ACCURACY_SCALE = 5.0
ROUNDING_UP = 0.9  # of a flight time, to whole ticks
FEW_SHOTS, MANY_SHOTS = 8.0, 200.0  # two scales for how much has been seen
PREFETCHED = 32  # blocks of keys ahead of the search
query_space = scratch(np.float32, EMBEDDING)
near_space = scratch(np.float32, NEAR)


@routine
def find_near(memory: Experience, query: Array, slots: Array) -> None:
    """The nearest key among those whose slots leave each remainder by NEAR.

    That needs no sorting, always includes the very nearest, and thins out with distance.
    """
    key = to_fixed_tuple(query, SEARCHED)
    pages = minimum((memory.count + NEAR - 1) // NEAR, CAPACITY // NEAR)
    for start in range(0, NEAR, F32_LANES):
        least, best, first = broadcast(np.inf), broadcast(0.0), key_of(start, 0)
        for page in range(pages):
            ahead = page + PREFETCHED
            ahead += (ahead >= pages) * (CAPACITY // NEAR - pages)  # past those not yet written
            for line in range(0, KEY_BLOCK, CACHE_LINE):
                prefetch(address_of(memory.keys) + first + ahead * KEY_BLOCK + line)
            distance = squared_gaps(memory.keys, first + page * KEY_BLOCK, key)
            best, least = where(distance <= least, page, best), minimum(distance, least)
        store(slots, start, best * NEAR + load(LANE_NUMBERS, 0) + start)
        for index in range(start, start + F32_LANES):  # these arrive during the rest of the search
            prefetch(address_of(sample_of(memory, int(slots[index]))))


@routine
def play_forward(sight: Sight, memory: Experience, wave: Wave, evidence: Evidence) -> None:
    """Where the wave meets the enemy, if it repeats what it did after each neighbour."""
    now, ticks, xs, ys = pose_of(memory, memory.count - 1), near_space(), near_space(), near_space()
    dxs, dys, directions = near_space(), near_space(), near_space()
    for index in range(NEAR):
        then = pose_of(memory, evidence.number[index])
        dxs[index], dys[index], directions[index] = then.dx, then.dy, then.direction
        ticks[index] = clamp(wave.flight_time + 0.5, 0.0, LOGGED_TICKS)
    for _ in range(3):  # each pass corrects the flight time
        for index in range(NEAR):
            prefetch(address_of(pose_of(memory, evidence.number[index] + int(ticks[index]))))
        for index in range(NEAR):
            number, flown = evidence.number[index], int(ticks[index])
            then = pose_of(memory, number)
            later = pose_of(memory, minimum(number + flown, memory.count - 1))
            evidence.playable[index] = later.tick == then.tick + flown
            xs[index], ys[index] = later.x - then.x, later.y - then.y
        for start in range(0, NEAR, F32_LANES):
            x, y, dx, dy = load(xs, start), load(ys, start), load(dxs, start), load(dys, start)
            ahead = x * dx + y * dy
            aside = (x * dy - y * dx) * load(directions, start) * now.direction
            x, y = now.x + ahead * now.dx + aside * now.dy, now.y + ahead * now.dy - aside * now.dx
            store(xs, start, x)
            store(ys, start, y)
            distance = sqrt(squared_distance(wave, x, y))
            store(ticks, start, clamp(distance / wave.speed + ROUNDING_UP, 0.0, LOGGED_TICKS))
    for start in range(0, NEAR, F32_LANES):
        x_lanes, y_lanes = load(xs, start), load(ys, start)
        inside = wall_distance(sight.percept, x_lanes, y_lanes) > -WALL_SLACK
        store(evidence.playable, start, load(evidence.playable, start) * inside)
        places = offset_at(wave, x_lanes, y_lanes) / evidence.bin_angle + HEAD_ON_BIN
        store(evidence.played, start, places)


@kernel
def add_neighbour(
    evidence: Evidence, index: int, sample: Sample, query: Array, gaps: Array
) -> None:
    evidence.number[index], evidence.place[index] = sample.number, sample.factor
    evidence.known[index], evidence.real[index] = sample.known, sample.real
    gap = (load(sample.embedding, 0) - load(query, 0)) * (1.0 / LEVELS)
    store(gaps, index * EMBEDDING, gap * gap)


@kernel
def place_of(heading: float, mind: Mind, wave: Wave, evidence: Evidence) -> float:
    return HEAD_ON_BIN + relative(heading - mind.shot.bearing) * wave.direction / evidence.bin_angle


@routine
def gather(
    sight: Sight,
    mind: Mind,
    memory: Experience,
    weights: Weights,
    wave: Wave,
    evidence: Evidence,
    gaps: Array,
) -> None:
    """Fill in `evidence`, and `gaps` with each neighbour's squared differences of embedding."""
    query, slots, context = query_space(), near_space(), evidence.context
    for index in range(0, RECENT, 2):
        prefetch(address_of(memory.shots[index]))
        prefetch(address_of(memory.hits[index]))
    describe(sight, memory, wave, context)
    embed(weights, context, query)
    find_near(memory, query, slots)

    # The lanes of heads that do not vote carry how much has been seen, and the latest outcomes.
    for start in range(0, 2 * HEADS, HEADS):
        store(context, FEATURES + start, load(memory.accuracy, start) * ACCURACY_SCALE - 2.0)
    spare = FEATURES + state.VOTING_HEADS
    context[spare] = 4.0 * memory.scored / (memory.scored + FEW_SHOTS) - 3.0
    context[spare + 1] = 4.0 * memory.scored / (memory.scored + MANY_SHOTS) - 2.0
    context[spare + 2] = 8.0 * memory.hit_count / (memory.fired + 4.0) - 2.0
    context[spare + HEADS] = 2.0 * memory.hits[(memory.hit_count - 1) % RECENT].factor
    context[spare + HEADS + 1] = memory.hits[(memory.hit_count - 2) % RECENT].factor
    context[spare + HEADS + 2] = memory.shots[(memory.scored - 1) % RECENT].factor

    unit = evidence.bin_angle = bin_angle(float(wave.speed))
    evidence.half_width = MEAN_HALF_WIDTH / (sight.distance * unit)
    evidence.forward_mea, evidence.reverse_mea = wave.forward_mea / unit, wave.reverse_mea / unit
    evidence.circular = place_of(circular_heading(sight, mind), mind, wave, evidence)
    evidence.linear = place_of(linear_heading(sight, mind), mind, wave, evidence)
    for index in range(NEAR):
        # A slot that is not yet written stands for this tick's wave, which is not known.
        slot = minimum(int(slots[index]), memory.count - 1)
        add_neighbour(evidence, index, sample_of(memory, slot), query, gaps)
    for index in range(RECENT):
        add_neighbour(evidence, NEAR + index, memory.shots[index], query, gaps)
        add_neighbour(evidence, NEAR + RECENT + index, memory.hits[index], query, gaps)
    for index in range(NEIGHBOURS):
        evidence.age[index] = float(np.int32(memory.count - evidence.number[index]))
    for start in range(0, NEIGHBOURS, F32_LANES):
        store(evidence.age, start, sqrt(load(evidence.age, start) * 1e-3))
        factor = load(evidence.place, start)
        offset = factor * where(factor >= 0.0, evidence.forward_mea, evidence.reverse_mea)
        store(evidence.place, start, offset + HEAD_ON_BIN)
    play_forward(sight, memory, wave, evidence)
