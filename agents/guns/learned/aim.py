"""The learned gun's part."""

import numpy as np

from retro_env.agents.guns.learned import state
from retro_env.agents.guns.learned.evidence import gather, place_of
from retro_env.agents.guns.learned.memory import log_tick
from retro_env.agents.guns.learned.network import (
    LAST_PLACE,
    count_votes,
    gap_space,
    make_plan,
    output_layer,
    weigh,
)
from retro_env.agents.guns.learned.state import (
    BINS,
    HEAD_ON_BIN,
    IN_FLIGHT,
    Evidence,
    Experience,
    Weights,
)
from retro_env.control.aiming import factor_scale, shot_wave
from retro_env.control.mind import GUESS_FACTORS, Mind
from retro_env.jit.arithmetic import clamp, maximum, minimum, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import scratch, viewer
from retro_env.jit.records import Array
from retro_env.sight.state import UNSEEN, Sight, wave_of
from retro_env.sight.waves import Wave, factor_of, offset_of_factor
from retro_env.sim.rules import MAX_GUN_TURN
from retro_env.spaces.actions import FACTORS

PATIENCE = 4  # a shot that stays due is held back on purpose, and aimed only this often
feature_space = scratch(np.float32, state.FEATURES)
plan_space = scratch(np.float32, state.PLAN)
logit_space = scratch(np.float32, BINS)
wave_space, wave_at = scratch(np.uint8, Wave.dtype.itemsize), viewer(Wave)
evidence_space, evidence_at = scratch(np.uint8, Evidence.dtype.itemsize), viewer(Evidence)


@kernel
def peak(logits: Array, low: float, high: float) -> float:
    """The best place from `low` to `high`, refined by a parabola."""
    best = int(clamp(low + 1.0, 0.0, BINS - 1.0))
    for index in range(best, int(clamp(high, 0.0, BINS - 1.0)) + 1):
        best = index if logits[index] > logits[best] else best
    left, right = logits[maximum(best - 1, 0)], logits[minimum(best + 1, BINS - 1)]
    bend = maximum(2.0 * logits[best] - left - right, 1e-9)
    return best + clamp(0.5 * (right - left) / bend, -0.5, 0.5)


@routine
def write_hints(sight: Sight, mind: Mind, evidence: Evidence, logits: Array) -> None:
    """The odds of a hit at each tactical GuessFactor, as a share of the best."""
    wave, density = wave_of(sight.enemy, sight.percept.tick), mind.hints.density
    scale, best = factor_scale(wave, mind) / evidence.bin_angle, -np.inf
    for index in range(GUESS_FACTORS):
        place = clamp(HEAD_ON_BIN + offset_of_factor(wave, FACTORS[index]) * scale, 0.0, LAST_PLACE)
        below = int(place)
        density[index] = logits[below] + (logits[below + 1] - logits[below]) * (place - below)
        best = maximum(best, density[index])
    for index in range(GUESS_FACTORS):
        density[index] = clamp(1.0 + (density[index] - best) / 8.0, 0.0, 1.0) ** 8  # nearly exp
    offset = (peak(logits, -1.0, BINS) - HEAD_ON_BIN) / scale
    mind.hints.advised_guess_factor = clamp(factor_of(wave, offset), -1.0, 1.0)


@routine
def take_aim(
    sight: Sight,
    mind: Mind,
    memory: Experience,
    weights: Weights,
    evidence: Evidence,
    logits: Array,
) -> None:
    wave, gaps, plan, shot = wave_at(wave_space().ctypes.data), gap_space(), plan_space(), mind.shot
    shot_wave(sight, mind, wave)
    gather(sight, mind, memory, weights, wave, evidence, gaps)
    make_plan(weights, evidence, plan)
    votes = memory.pending_shots[memory.fired % IN_FLIGHT].votes
    weigh(weights, evidence, plan, gaps)
    count_votes(weights, evidence, gaps, votes)
    output_layer(weights, evidence, plan, votes, logits)
    if mind.wants_hints:
        write_hints(sight, mind, evidence, logits)
    if shot.due:
        # A gun that did not get there in time settles for what it can reach in one more turn.
        reach = where(memory.overdue == 2, MAX_GUN_TURN / evidence.bin_angle - 1.0, np.inf)
        pointing = place_of(sight.percept.gun_heading, mind, wave, evidence)
        place = peak(logits, pointing - reach, pointing + reach)
        shot.heading = shot.bearing + wave.direction * (place - HEAD_ON_BIN) * evidence.bin_angle
        memory.aimed = memory.count


@kernel
def wants_aim(sight: Sight, mind: Mind, memory: Experience) -> bool:
    shot = mind.shot
    warning = mind.wants_hints & shot.soon & (not memory.warned)
    memory.warned, memory.overdue = shot.soon, (memory.overdue + 1) * shot.due
    return warning | (shot.due & ((memory.overdue < PATIENCE) | (memory.overdue % PATIENCE == 0)))


def learned(sight: Sight, mind: Mind, memory: Experience, weights: Weights) -> None:
    if sight.scan_age < UNSEEN:
        log_tick(sight, mind, memory, weights, feature_space())
        if wants_aim(sight, mind, memory):
            evidence = evidence_at(evidence_space().ctypes.data)
            take_aim(sight, mind, memory, weights, evidence, logit_space())
