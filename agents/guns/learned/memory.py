"""Logging a wave every tick, and what became of each."""

import numpy as np

from retro_env.agents.guns.learned.features import LONG_AGO, LOOKS_BACK, describe, pose_of
from retro_env.agents.guns.learned.network import embed
from retro_env.agents.guns.learned.state import (
    BINS,
    BINS_PER_MEA,
    CAPACITY,
    EMBEDDING,
    FURTHEST,
    HEAD_ON_BIN,
    HEADS,
    IN_FLIGHT,
    NEAR,
    RECENT,
    SEARCHED,
    Experience,
    Sample,
    Weights,
)
from retro_env.control.mind import Mind, prefetch_next_tick
from retro_env.jit.arithmetic import clamp, copysign, maximum, sqrt
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, load, store
from retro_env.jit.memory import address_of, assign, scratch
from retro_env.jit.records import Array
from retro_env.jit.trig import angle_of, sincos
from retro_env.sight.state import Sight, wave_of
from retro_env.sight.tracking import STILL
from retro_env.sight.waves import factor_of, guess_factor, offset_at
from retro_env.sim import percept as told
from retro_env.sim.rules import MAX_SPEED

KEY_BLOCK = F32_LANES * SEARCHED
UNKNOWN_KEY = 255  # a far corner, where a wave waits until it arrives
RECENT_RATE, OVERALL_RATE = 0.1, 0.01
embedding_space = scratch(np.float32, EMBEDDING)


@kernel
def sample_of(memory: Experience, number: int) -> Sample:
    return memory.ticks[number & (CAPACITY - 1)].sample


@kernel
def key_of(number: int, axis: int) -> int:
    """Keys lie in the search's order: by their remainder of NEAR, then as for `squared_gaps`."""
    page, rest = (number & (CAPACITY - 1)) // NEAR, number & (NEAR - 1)
    block = rest // F32_LANES * (CAPACITY // NEAR) + page
    return block * KEY_BLOCK + (axis & -4) * F32_LANES + rest % F32_LANES * 4 + (axis & 3)


@kernel
def bin_angle(speed: float) -> float:
    return angle_of(MAX_SPEED, sqrt(speed * speed - MAX_SPEED * MAX_SPEED)) / BINS_PER_MEA


@kernel
def prefetch_logs(sight: Sight, mind: Mind, memory: Experience) -> None:
    """What the next tick will read and write."""
    number, flight = memory.count, sight.percept.tick + 1 - sight.enemy.in_flight
    for age in (0, 1, flight, *LOOKS_BACK):
        prefetch_next_tick(mind, address_of(sample_of(memory, number - age)))
    for axis in (0, SEARCHED - 1):
        prefetch_next_tick(mind, address_of(memory.keys) + key_of(number - flight, axis))
    prefetch_next_tick(mind, address_of(memory.pending_shots[memory.landed % IN_FLIGHT]))


@kernel
def log_tick(
    sight: Sight, mind: Mind, memory: Experience, weights: Weights, features: Array
) -> None:
    percept, track, enemy = sight.percept, sight.enemy, sight.percept.enemy
    number, wave = memory.count, wave_of(track, percept.tick)
    if percept.tick != memory.last_tick + 1 or number == 0:
        memory.round_start = memory.last_speed_change = number
        memory.last_hit, memory.landed = number - LONG_AGO, memory.fired
        memory.last_run = memory.run = 0.0
    memory.count, memory.last_tick = number + 1, percept.tick
    if abs(wave.acceleration) > STILL:
        memory.last_speed_change = number
    if track.since_reversal == 0.0:
        memory.last_run = memory.run
    memory.run = track.since_reversal

    pose, gear = pose_of(memory, number), copysign(1.0, track.heading_sin * track.direction)
    pose.x, pose.y, pose.dx, pose.dy = enemy.x, enemy.y, enemy.dx * gear, enemy.dy * gear
    pose.direction, pose.tick = track.direction, percept.tick
    if percept.event_count:
        follow_bullets(sight, memory)
    for tick in range(track.newly_arrived, track.in_flight):
        if number - (percept.tick - tick) >= memory.round_start:
            settle(sight, memory, tick)

    sample, embedding = sample_of(memory, number), embedding_space()
    describe(sight, memory, wave, features)
    embed(weights, features, embedding)
    for axis in range(EMBEDDING):
        sample.embedding[axis] = int(embedding[axis])
    sample.number, sample.factor, sample.real, sample.known = number, 0.0, 0.0, 0.0
    if number % NEAR == 0:
        for start in range(number, number + NEAR, F32_LANES):
            for index in range(key_of(start, 0), key_of(start, 0) + KEY_BLOCK):
                memory.keys[index] = UNKNOWN_KEY
    prefetch_logs(sight, mind, memory)


@routine
def follow_bullets(sight: Sight, memory: Experience) -> None:
    """A surfer learns from the bullets that hit it or its bullets, so those are kept apart."""
    percept = sight.percept
    for index in range(percept.event_count):
        event = percept.events[index]
        if event.kind == told.FIRED and memory.count - 3 >= memory.round_start:
            pending = memory.pending_shots[memory.fired % IN_FLIGHT]
            wave = wave_of(sight.enemy, percept.tick - 2)
            if memory.aimed != memory.count - 2:
                for start in range(BINS * HEADS):
                    pending.votes[start] = 0.0
            dx, dy = sincos(event.bullet.heading)
            pending.number, pending.heading = memory.count - 3, event.bullet.heading
            pending.factor = clamp(
                guess_factor(wave, wave.x + dx, wave.y + dy), -FURTHEST, FURTHEST
            )
            sample_of(memory, pending.number).real = 1.0
            memory.fired += 1
            memory.landed = maximum(memory.landed, memory.fired - IN_FLIGHT + 1)
        elif event.kind == told.BULLET_HIT or event.kind == told.BULLETS_COLLIDED:
            if event.kind == told.BULLET_HIT:
                memory.last_hit = memory.count - 1
            for shot in range(memory.fired - 1, maximum(memory.fired - IN_FLIGHT, -1), -1):
                pending = memory.pending_shots[shot % IN_FLIGHT]
                if abs(pending.heading - event.bullet.heading) < 1e-6:
                    hit = memory.hits[memory.hit_count % RECENT]
                    assign(hit, sample_of(memory, pending.number))
                    hit.factor, hit.known = pending.factor, 1.0
                    memory.hit_count += 1
                    break


@kernel
def settle(sight: Sight, memory: Experience, tick: int) -> None:
    """The wave of `tick` has reached the enemy."""
    enemy, wave = sight.percept.enemy, wave_of(sight.enemy, tick)
    number = memory.count - 1 - (sight.percept.tick - tick)
    sample, offset = sample_of(memory, number), offset_at(wave, enemy.x, enemy.y)
    sample.factor, sample.known = clamp(factor_of(wave, offset), -FURTHEST, FURTHEST), 1.0
    for axis in range(SEARCHED):
        memory.keys[key_of(number, axis)] = sample.embedding[axis]
    if sample.real:
        score_shot(memory, sample, HEAD_ON_BIN + offset / bin_angle(float(wave.speed)))


@routine
def score_shot(memory: Experience, sample: Sample, place: float) -> None:
    assign(memory.shots[memory.scored % RECENT], sample)
    memory.scored += 1
    while memory.landed < memory.fired:
        pending = memory.pending_shots[memory.landed % IN_FLIGHT]
        if pending.number > sample.number:
            return
        memory.landed += 1
        if pending.number == sample.number:
            votes = load(pending.votes, int(clamp(place + 0.5, 0.0, BINS - 1.0)) * HEADS)
            for start, least in ((0, RECENT_RATE), (HEADS, OVERALL_RATE)):
                accuracy, rate = load(memory.accuracy, start), maximum(1.0 / memory.scored, least)
                store(memory.accuracy, start, accuracy + (votes - accuracy) * rate)
