"""SimpleBot's gun: nearest neighbours among the waves of every tick, and their densest angle."""

import numpy as np

from retro_env.agents.guns.density import STEPS, overlap_space, sweep, weigh
from retro_env.agents.guns.neighbours import GROUPS, MAX_POINTS, cell, find_nearest, put, to_byte
from retro_env.agents.guns.power import POWER_RULE
from retro_env.agents.situation import SITUATION, situation
from retro_env.control.actions import FACTORS
from retro_env.control.aiming import factor_scale, shot_wave
from retro_env.control.bot import Gun, Part
from retro_env.control.mind import GUESS_FACTORS, Mind
from retro_env.jit.arithmetic import clamp, maximum, minimum, sqrt
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array, Record, array, f32, new
from retro_env.sight.state import Sight, Track, wave_of
from retro_env.sight.waves import Wave, factor_of, guess_factor, offset_of_factor
from retro_env.sim.percept import Body
from retro_env.sim.rules import HALF_TANK

SCALES = {
    "flight_time": 5.0,
    "lateral_velocity": 2.0,
    "acceleration": 3.4,
    "forward_mea": 3.0,
    "reverse_mea": 0.9,
    "since_deceleration": 3.4,
    "guess_factor": 0.6,
}
OUTCOME = len(SITUATION)  # the row that holds where the wave found its target
ROWS = OUTCOME + 1
index_space, value_space = scratch(np.int64, GROUPS), scratch(np.float32, GROUPS)


class Visits(Record):
    """The latest MAX_POINTS waves that reached a tank."""

    count: int  # ever stored
    points: list[int] = array(np.uint8, MAX_POINTS * ROWS, wiped=False)


class Memory(Record):
    wave: Wave  # of the shot being aimed
    visits: Visits


class Tuning(Record):
    scales: list[float] = array(f32, len(SITUATION))


@kernel
def learn(visits: Visits, track: Track, target: Body, tick: int) -> None:
    """Store the waves that reached the target in this tick."""
    for aimed in range(track.newly_arrived, track.in_flight):
        wave, factor = wave_of(track, aimed), float(wave_of(track, tick).guess_factor)
        if aimed + 1 < track.in_flight:  # the sight has measured only the latest
            factor = guess_factor(wave, target.x, target.y)
        point = visits.count & (MAX_POINTS - 1)
        put(visits.points, ROWS, point, situation(wave))
        visits.points[cell(ROWS, point, OUTCOME)] = to_byte(0.5 + 0.5 * factor)
        visits.count += 1


@routine
def recall(visits: Visits, wave: Wave, scales: Array, offsets: Array, weights: Array) -> int:
    """Where the target went on the sqrt(n) most alike waves, with weights. Returns how many."""
    stored = minimum(visits.count, MAX_POINTS)
    k = int(sqrt(stored))
    if k:
        found = index_space()[:k]
        find_nearest(visits.points, ROWS, stored, situation(wave), scales, found, weights[:k])
        weigh(weights[:k])
        for index in range(k):
            factor = visits.points[cell(ROWS, found[index], OUTCOME)] * (2.0 / 255.0) - 1.0
            offsets[index] = offset_of_factor(wave, factor)
    return k


@routine
def advise(sight: Sight, mind: Mind, wave: Wave, overlap: Array, best: float) -> None:
    now, advice = wave_of(sight.enemy, sight.percept.tick), mind.advice
    scale, span, peak = factor_scale(now, mind), wave.forward_mea + wave.reverse_mea, 1e-9
    for step in range(STEPS):
        peak = maximum(peak, overlap[step])
    for index in range(GUESS_FACTORS):
        place = (offset_of_factor(now, FACTORS[index] * scale) + wave.reverse_mea) / span
        advice.density[index] = overlap[int(clamp(place, 0.0, 1.0) * (STEPS - 1))] / peak
    advice.advised_guess_factor = factor_of(now, best) / scale


@routine
def aim(sight: Sight, mind: Mind, memory: Memory, tuning: Tuning) -> None:
    wave, offsets, weights, overlap = memory.wave, value_space(), value_space(), overlap_space()
    shot_wave(sight, mind, wave)
    k = recall(memory.visits, wave, tuning.scales, offsets, weights)
    half_width, best = HALF_TANK / sight.distance, 0.0
    if k:
        low, high = -float(wave.reverse_mea), float(wave.forward_mea)
        best = sweep(offsets[:k], weights[:k], half_width, low, high, overlap)
        if mind.advising:
            advise(sight, mind, wave, overlap, best)
    mind.shot.heading = mind.shot.bearing + wave.direction * best


def knn(sight: Sight, mind: Mind, memory: Memory, tuning: Tuning) -> None:
    percept = sight.percept
    if percept.scanned:
        learn(memory.visits, sight.enemy, percept.enemy, percept.tick)
    if mind.shot.due:
        aim(sight, mind, memory, tuning)


TUNING = new(Tuning, scales=[SCALES[name] for name in SITUATION])
KNN = Gun(Part(knn, TUNING), POWER_RULE)
