"""Each incoming wave's danger by angle, and what is learned as bullets and waves arrive."""

import numpy as np

from retro_env.agents.movement.champion import bins
from retro_env.agents.movement.champion.bins import BINS, mass_between, place_of
from retro_env.agents.movement.champion.models import (
    MODELS,
    REAL_VISITS,
    Log,
    Tuning,
    model_bullets,
    model_visits,
    record,
    update_trust,
)
from retro_env.agents.movement.champion.shadows import Flights, cast_shadows, follow_bullet
from retro_env.agents.movement.fire_tracker import shows_bullet, trace
from retro_env.agents.neighbours.visits import Visits
from retro_env.jit.arithmetic import clamp, fma, sqrt
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, broadcast, load, store
from retro_env.jit.memory import assign, scratch
from retro_env.jit.records import Array, Record, array, f32
from retro_env.sight.state import Sight
from retro_env.sight.waves import Wave, has_reached, offset_at, squared_distance
from retro_env.sim.percept import HIT_BY_BULLET
from retro_env.sim.rules import HALF_TANK

THREATS = 4
PRIOR_MISSES = 20  # keep a battle's first hits from turning the flattener on
BULLET_REACH = 0.75  # in bins: how near a model must be to count as having expected a bullet
LEAST_MISS_CHANCE = 0.1
EMPTY, OUTDATED, MODELLED, READY = range(4)  # a threat is outdated by each bullet that is seen
likelihood_space, light_space = scratch(np.float32, MODELS), scratch(np.float32, BINS)


class Threat(Record):
    wave: Wave
    state: int
    real: bool  # and not expected from the enemy's gun heat alone
    below: list[float] = array(f32, BINS + 2)  # the chance of a bullet before each bin


class Knowledge(Record):
    """What every tick reads comes first and lies together, up to the count of visits."""

    trust: list[float] = array(f32, MODELS)
    expected_tick: int  # in which the enemy can next aim a shot
    wave: Wave  # a traced or an imagined one
    threats: list[Threat] = array(Threat, THREATS)
    visits: Visits
    flights: Flights = array(Flights, wiped=False)
    models: list[list[list[float]]] = array(f32, THREATS, MODELS, BINS, wiped=False)
    bullets: Log = array(Log, wiped=False)
    real_visits: Log = array(Log, wiped=False)


@kernel
def flattening(sight: Sight, tuning: Tuning) -> bool:
    """A gun that hits this often learns, and hiding our habits is then worth more than dodging."""
    return sight.own.hits > tuning.flatten_above * (sight.own.shots + PRIOR_MISSES)


@routine
def weigh_models(threat: Threat, models: Array, known: Knowledge, tuning: Tuning) -> None:
    light = light_space()
    cast_shadows(light, threat.wave, known.flights)
    for start in range(0, BINS, F32_LANES):
        mixture = broadcast(tuning.noise / BINS)
        for model in range(MODELS):
            share = known.trust[model] * (1.0 - tuning.noise)
            mixture = fma(load(models[model], start), share, mixture)
        store(threat.below, start + 1, mixture * load(light, start))
    chance = threat.below[0] = 0.0
    for index in range(1, BINS + 1):
        chance += threat.below[index]
        threat.below[index] = chance
    threat.below[BINS + 1], threat.state = chance, READY


@routine
def assess(sight: Sight, known: Knowledge, wave: Wave, tuning: Tuning) -> int:
    """The index of a wave's threat, brought up to date."""
    chosen = 0
    for index in range(THREATS):
        threat, oldest = known.threats[index], known.threats[chosen]
        if threat.state != EMPTY and threat.wave.tick == wave.tick:
            chosen = index
            break
        if oldest.state != EMPTY and (threat.state == EMPTY or threat.wave.tick < oldest.wave.tick):
            chosen = index
    threat, models = known.threats[chosen], known.models[chosen]
    if threat.state == EMPTY or threat.wave.tick != wave.tick or threat.wave.speed != wave.speed:
        assign(threat.wave, wave)
        threat.real, threat.state = False, OUTDATED
        if flattening(sight, tuning):
            model_visits(models, known.real_visits, known.visits, wave, tuning)
        else:
            for model in range(REAL_VISITS, MODELS):
                bins.fill(models[model], 1.0 / BINS)
    threat.wave.x, threat.wave.y = wave.x, wave.y
    if threat.state == OUTDATED:
        model_bullets(models, known.bullets, wave, tuning)
    if threat.state != READY:
        weigh_models(threat, models, known, tuning)
    return chosen


@kernel
def chance_below(threat: Threat, place: float) -> float:
    place = clamp(place, 0.0, BINS)
    index = np.uint32(place)
    below = threat.below[index]
    return fma(place - np.int32(place), threat.below[index + np.uint32(1)] - below, below)


@routine
def weigh_evidence(
    known: Knowledge, index: int, place: float, reach: float, seen: bool, tuning: Tuning
) -> None:
    """The bullet was within `reach` of a place if `seen`, and otherwise it was not."""
    likelihoods, chance = likelihood_space(), 2.0 * reach / BINS
    for model in range(MODELS):
        mass = mass_between(known.models[index][model], place - reach, place + reach)
        likelihoods[model] = mass if seen else 1.0 - mass
    update_trust(
        known.trust,
        likelihoods,
        chance if seen else clamp(1.0 - chance, LEAST_MISS_CHANCE, 1.0),
        tuning,
    )


@routine
def read_events(sight: Sight, known: Knowledge, tuning: Tuning) -> None:
    percept, wave = sight.percept, known.wave
    for number in range(percept.event_count):
        event = percept.events[number]
        changed = follow_bullet(known.flights, event, percept.tick)
        offset = trace(sight, event, wave) if shows_bullet(event) else np.nan
        for index in range(THREATS):
            threat = known.threats[index]
            if changed and threat.state == READY:
                threat.state = MODELLED
            if offset == offset and threat.state != EMPTY and threat.wave.tick == wave.tick:
                place = clamp(place_of(wave, offset), 1.0, BINS - 1.0)
                weigh_evidence(known, index, place, BULLET_REACH, True, tuning)
                threat.state = EMPTY
                if event.kind == HIT_BY_BULLET:
                    record(known.real_visits, wave, offset_at(wave, percept.me.x, percept.me.y))
            elif offset == offset and threat.state != EMPTY:
                threat.state = OUTDATED
        if offset == offset:
            record(known.bullets, wave, offset)


@routine
def note_miss(sight: Sight, known: Knowledge, index: int, tuning: Tuning) -> None:
    wave, me = known.threats[index].wave, sight.percept.me
    offset = offset_at(wave, me.x, me.y)
    reach = HALF_TANK * bins.bins_per_radian(wave) / sqrt(squared_distance(wave, me.x, me.y) + 1.0)
    record(known.real_visits, wave, offset)
    weigh_evidence(known, index, place_of(wave, offset), reach, False, tuning)


@kernel
def update(sight: Sight, known: Knowledge, tuning: Tuning) -> None:
    percept = sight.percept
    if percept.tick == 0:
        known.flights.count = 0
        for index in range(THREATS):
            known.threats[index].state = EMPTY
    if known.trust[0] == 0.0:  # a new battle
        known.flights.count = known.bullets.count = known.real_visits.count = 0
        for model in range(MODELS):
            known.trust[model] = tuning.priors[model]
    if percept.event_count:
        read_events(sight, known, tuning)
    for index in range(THREATS):
        threat = known.threats[index]
        # A tick late, since the news of a hit is.
        if (threat.state != EMPTY) & has_reached(
            threat.wave, percept.tick - 1, percept.me.x, percept.me.y
        ):
            threat.state = EMPTY
            if threat.real:
                note_miss(sight, known, index, tuning)
