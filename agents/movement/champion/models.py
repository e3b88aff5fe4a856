"""Guesses at how the enemy aims, and how far each is trusted.

Every model gives a distribution over a wave's angles. A bullet that shows itself moves trust to the
models that expected it there; a wave that passes takes trust from those that expected a hit.
"""

import numpy as np

from retro_env.agents.movement.champion.bins import (
    BINS,
    add_peak,
    bins_per_radian,
    classic_mea,
    fill,
    normalise,
    place_of,
)
from retro_env.agents.neighbours.search import find_nearest, put
from retro_env.agents.neighbours.situation import situation
from retro_env.agents.neighbours.visits import Visits, recall, value_space
from retro_env.jit.arithmetic import clamp, maximum, minimum, sqrt
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array, Record, array, f32
from retro_env.jit.trig import angle_of
from retro_env.sight.waves import Wave, factor_of, offset_of_factor
from retro_env.sim.rules import HALF_TANK, MAX_SPEED

# The last two are the flattener: where we ourselves have gone, on real waves and on all.
HEAD_ON, LINEAR, LATEST, COARSE, WALLED, DETAILED, REAL_VISITS, ALL_VISITS = range(8)
MODELS = 8
MAX_LOGGED, ROWS, MAX_NEIGHBOURS = 2048, 8, 32
NEIGHBOURS_PER_ROOT = 1.5  # of the number of entries
LEAST_SQUARE = 0.03  # added to a neighbour's squared distance, so that none outweighs all others
LATEST_BULLETS = 6
LEAST_WIDTH = 0.6  # of a bullet's peak, in bins
VISIT_WIDTH = 0.7  # of a visit's peak, as a share of the tank's half width
MAX_LIKELIHOOD_RATIO = 8.0  # limits what one wave does to a model's trust
# A row of scales for each of COARSE to REAL_VISITS. The columns are flight time, lateral velocity,
# acceleration, forward and reverse MEA, time since deceleration, GuessFactor, advancing velocity.
VIEWS = np.array(
    [
        [1.0, 3.0, 0.5, 0.0, 0.0, 0.0, 0.0, 0.5],
        [2.0, 3.0, 1.5, 3.0, 1.0, 0.0, 0.0, 1.0],
        [2.0, 3.0, 2.0, 2.0, 1.0, 2.5, 1.0, 1.0],
        [2.0, 3.0, 2.0, 2.5, 1.0, 2.0, 0.5, 1.0],
    ],
    np.float32,
)
VISIT_SCALES = np.array([2.5, 2.5, 2.0, 2.5, 1.2, 2.0, 0.7], np.float32)
index_space, square_space = scratch(np.int64, MAX_NEIGHBOURS), scratch(np.float32, MAX_NEIGHBOURS)
tally_space = scratch(np.float32, BINS)


class Log(Record):
    """The latest MAX_LOGGED waves, each with one angle on it."""

    count: int  # ever stored
    precise: list[float] = array(f32, MAX_LOGGED, wiped=False)  # as a GuessFactor
    classic: list[float] = array(f32, MAX_LOGGED, wiped=False)  # as a share of the classic MEA
    points: list[int] = array(np.uint8, MAX_LOGGED * ROWS, wiped=False)


class Tuning(Record):
    priors: list[float] = array(f32, MODELS)
    learning_rate: float
    forgetting: float  # the share of trust that returns to the priors with each wave
    blur: float  # pixels
    recency: float  # the age, in entries, at which one counts half
    noise: float  # the share of shots that no model expects
    flatten_above: float  # the enemy's hit rate


@kernel
def features(wave: Wave) -> tuple[float, ...]:
    return situation(wave) + (0.5 + wave.advancing_velocity * (0.5 / MAX_SPEED),)  # noqa: RUF005


@routine
def record(log: Log, wave: Wave, offset: float) -> None:
    point = log.count % MAX_LOGGED
    put(log.points, ROWS, point, features(wave))
    log.precise[point], log.classic[point] = factor_of(wave, offset), offset / classic_mea(wave)
    log.count += 1


@routine
def add_neighbours(
    bins: Array, log: Log, wave: Wave, model: int, width: float, recency: float
) -> None:
    stored = minimum(log.count, MAX_LOGGED)
    k = minimum(int(NEIGHBOURS_PER_ROOT * sqrt(stored)), MAX_NEIGHBOURS)
    if k == 0:
        return
    found, weights = index_space()[:k], square_space()[:k]
    find_nearest(log.points, ROWS, stored, features(wave), VIEWS[model - COARSE], found, weights)
    places, mea = square_space(), classic_mea(wave)
    for index in range(k):
        point = found[index]
        age = (log.count - 1 - point) % MAX_LOGGED
        if model >= DETAILED:
            offset = offset_of_factor(wave, float(log.precise[point]))
        else:
            offset = log.classic[point] * mea
        places[index] = place_of(wave, offset)
        weights[index] = 1.0 / ((weights[index] + LEAST_SQUARE) * (age + recency))
    for index in range(k):
        add_peak(bins, float(places[index]), width, float(weights[index]))


@routine
def add_visits(bins: Array, visits: Visits, wave: Wave, half_width: float) -> None:
    """What a gun that learns from every tick would see."""
    offsets, weights, tally = value_space(), value_space(), tally_space()
    fill(tally, 0.0)
    for index in range(recall(visits, wave, VISIT_SCALES, offsets, weights)):
        tally[int(clamp(place_of(wave, offsets[index]), 0.0, BINS - 1.0))] += weights[index]
    for index in range(BINS):
        if tally[index] > 0.0:
            add_peak(bins, index + 0.5, VISIT_WIDTH * half_width, float(tally[index]))


@routine
def model_bullets(models: Array, bullets: Log, wave: Wave, tuning: Tuning) -> None:
    """The models that rest on simple targeting and on the bullets seen."""
    pixel = bins_per_radian(wave) / (wave.flight_time * wave.speed)
    width = maximum(tuning.blur * pixel, LEAST_WIDTH)
    for model in range(REAL_VISITS):
        fill(models[model], 0.0)
    add_peak(models[HEAD_ON], 0.5 * BINS, width, 1.0)
    lateral = float(wave.lateral_velocity)
    lead = angle_of(lateral, sqrt(wave.speed * wave.speed - lateral * lateral))
    add_peak(models[LINEAR], place_of(wave, lead), width, 1.0)
    add_peak(models[LINEAR], place_of(wave, minimum(lead, wave.forward_mea)), width, 1.0)
    for age in range(minimum(bullets.count, LATEST_BULLETS)):
        offset = bullets.classic[(bullets.count - 1 - age) % MAX_LOGGED] * classic_mea(wave)
        add_peak(models[LATEST], place_of(wave, offset), width, 1.0 / (1.0 + age))
    for model in range(COARSE, REAL_VISITS):
        add_neighbours(models[model], bullets, wave, model, width, tuning.recency)
    for model in range(REAL_VISITS):
        normalise(models[model], 0)


@routine
def model_visits(models: Array, real: Log, visits: Visits, wave: Wave, tuning: Tuning) -> None:
    half_width = HALF_TANK * bins_per_radian(wave) / (wave.flight_time * wave.speed)
    fill(models[REAL_VISITS], 0.0)
    fill(models[ALL_VISITS], 0.0)
    add_neighbours(
        models[REAL_VISITS], real, wave, REAL_VISITS, VISIT_WIDTH * half_width, tuning.recency
    )
    add_visits(models[ALL_VISITS], visits, wave, half_width)
    normalise(models[REAL_VISITS], 1)
    normalise(models[ALL_VISITS], 2)


@routine
def update_trust(trust: Array, likelihoods: Array, chance: float, tuning: Tuning) -> None:
    """One step of online EM for the mixture; `chance` is the likelihood under pure noise."""
    evidence = tuning.noise * chance
    for model in range(MODELS):
        evidence += (1.0 - tuning.noise) * trust[model] * likelihoods[model]
    mass = 0.0
    for model in range(MODELS):
        ratio = ((1.0 - tuning.noise) * likelihoods[model] + tuning.noise * chance) / evidence
        trust[model] *= 1.0 + tuning.learning_rate * (minimum(ratio, MAX_LIKELIHOOD_RATIO) - 1.0)
        trust[model] += tuning.forgetting * tuning.priors[model]
        mass += trust[model]
    for model in range(MODELS):
        trust[model] /= mass
