"""SimpleBot's gun: nearest neighbours among the waves of every tick, and their densest angle."""

from retro_env.agents.guns.power import POWER_RULE
from retro_env.agents.neighbours.density import STEPS, overlap_space, sweep
from retro_env.agents.neighbours.situation import SITUATION
from retro_env.agents.neighbours.visits import Visits, learn, prefetch_visits, recall, value_space
from retro_env.control.aiming import factor_scale, shot_wave
from retro_env.control.bot import Gun, Part
from retro_env.control.mind import GUESS_FACTORS, Mind
from retro_env.jit.arithmetic import clamp, maximum
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.records import Array, Record, array, f32, new
from retro_env.sight.state import Sight, wave_of
from retro_env.sight.waves import Wave, factor_of, offset_of_factor
from retro_env.sim.rules import HALF_TANK
from retro_env.spaces.actions import FACTORS

SCALES = {
    "flight_time": 5.0,
    "lateral_velocity": 2.0,
    "acceleration": 3.4,
    "forward_mea": 3.0,
    "reverse_mea": 0.9,
    "since_deceleration": 3.4,
    "guess_factor": 0.6,
}


class Memory(Record):
    wave: Wave  # of the shot being aimed
    visits: Visits


class Tuning(Record):
    scales: list[float] = array(f32, len(SITUATION))


@routine
def write_hints(sight: Sight, mind: Mind, wave: Wave, overlap: Array, best: float) -> None:
    now, hints = wave_of(sight.enemy, sight.percept.tick), mind.hints
    scale, span, peak = factor_scale(now, mind), wave.forward_mea + wave.reverse_mea, 1e-9
    for step in range(STEPS):
        peak = maximum(peak, overlap[step])
    for index in range(GUESS_FACTORS):
        place = (offset_of_factor(now, FACTORS[index] * scale) + wave.reverse_mea) / span
        hints.density[index] = overlap[int(clamp(place, 0.0, 1.0) * (STEPS - 1))] / peak
    hints.advised_guess_factor = factor_of(now, best) / scale


@routine
def aim(sight: Sight, mind: Mind, memory: Memory, tuning: Tuning) -> None:
    wave, offsets, weights, overlap = memory.wave, value_space(), value_space(), overlap_space()
    shot_wave(sight, mind, wave)
    k = recall(memory.visits, wave, tuning.scales, offsets, weights)
    half_width, best = HALF_TANK / sight.distance, 0.0
    if k:
        low, high = -float(wave.reverse_mea), float(wave.forward_mea)
        best = sweep(offsets[:k], weights[:k], half_width, low, high, overlap)
        if mind.wants_hints:
            write_hints(sight, mind, wave, overlap, best)
    mind.shot.heading = mind.shot.bearing + wave.direction * best


@kernel
def watch(sight: Sight, mind: Mind, memory: Memory, tuning: Tuning) -> None:
    percept = sight.percept
    if percept.scanned:
        learn(memory.visits, sight.enemy, percept.enemy, percept.tick, tuning.scales)
        prefetch_visits(mind, memory.visits)


def knn(sight: Sight, mind: Mind, memory: Memory, tuning: Tuning) -> None:
    watch(sight, mind, memory, tuning)
    if mind.shot.due:
        aim(sight, mind, memory, tuning)


TUNING = new(Tuning, scales=[SCALES[name] for name in SITUATION])
KNN = Gun(Part(knn, TUNING), POWER_RULE)
