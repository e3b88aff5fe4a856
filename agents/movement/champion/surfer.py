"""Choosing how to drive: five ways until the first wave, times three until the second."""

import numpy as np

from retro_env.agents.movement.champion.bins import BINS, bins_per_radian, place_of
from retro_env.agents.movement.champion.models import VISIT_SCALES, Tuning
from retro_env.agents.movement.champion.threats import (
    Knowledge,
    Threat,
    assess,
    chance_below,
    update,
)
from retro_env.agents.movement.prediction import first_to_surf, predict_in_threes, squared_gap
from retro_env.agents.movement.surfer import best_of, imagine_wave, plan_for, take_way
from retro_env.agents.neighbours.visits import learn, prefetch_visits
from retro_env.control.bot import Part
from retro_env.control.mind import Dodge, Mind
from retro_env.jit.annotations import Lanes
from retro_env.jit.arithmetic import minimum, sqrt, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, broadcast, load, store
from retro_env.jit.memory import address_of, prefetch, scratch
from retro_env.jit.records import Record, new
from retro_env.sight.state import Sight, wave_of
from retro_env.sight.waves import factor_of, guess_factor, offset_at, power_of, squared_distance
from retro_env.sim.rules import COOLING, HALF_TANK, bullet_damage
from retro_env.spaces.actions import APPROACHES

# Lane 3i + j takes first way i and second way j. Ways 0 and 4 close in more than 1 and 3 do.
FIRST_WAYS = np.repeat([-1, -1, 0, 1, 1, 1], 3)[:F32_LANES].astype(np.float32)
BOLDER = np.repeat([1, 0, 0, 0, 1, 1], 3)[:F32_LANES].astype(np.float32)
SECOND_WAYS = (np.arange(F32_LANES) % 3 - 1).astype(np.float32)
USUAL_DAMAGE = 10.0  # of a bullet of power 2
lane_space = scratch(np.float32, F32_LANES)


class Style(Record):
    tuning: Tuning
    near: float  # below this distance it backs off hard
    far: float  # and above this it may close in
    crowding: float  # the distance at which closeness doubles a place's danger
    caution: float  # the chance of a hit that closeness is taken to add to even a safe place
    second_wave: float  # its weight beside the first's
    margin: float  # pixels added to the tank's half width, for its motion as a wave passes


@kernel
def danger(threat: Threat, x: Lanes, y: Lanes, stride: int, style: Style) -> Lanes:
    """The damage to expect. Each run of `stride` lanes is at one place."""
    wave, places, reaches, chances = threat.wave, lane_space(), lane_space(), lane_space()
    breadth = HALF_TANK * (abs(x - wave.x) + abs(y - wave.y))  # a box is wider across its corners
    square = squared_distance(wave, x, y) + 1.0
    store(places, 0, place_of(wave, offset_at(wave, x, y)))
    store(reaches, 0, (breadth + style.margin * sqrt(square)) / square * bins_per_radian(wave))
    for index in range(0, F32_LANES - 1, stride):
        place, reach = places[index], reaches[index]
        chances[index] = chance_below(threat, place + reach) - chance_below(threat, place - reach)
    for index in range(F32_LANES):
        chances[index] = chances[minimum(index, F32_LANES - 2) // stride * stride]
    return load(chances, 0) * bullet_damage(power_of(wave))


@routine
def show_peak(threat: Threat, dodge: Dodge) -> None:
    best = 0
    for index in range(BINS):
        if (
            threat.below[index + 1] - threat.below[index]
            > threat.below[best + 1] - threat.below[best]
        ):
            best = index
    offset = (best + 0.5 - 0.5 * BINS) / bins_per_radian(threat.wave)
    dodge.tick, dodge.count, dodge.factors[0] = threat.wave.tick, 1, factor_of(threat.wave, offset)


def champion(sight: Sight, mind: Mind, known: Knowledge, style: Style) -> None:
    percept, tuning = sight.percept, style.tuning
    update(sight, known, tuning)
    if percept.scanned:
        learn(known.visits, sight.own, percept.me, percept.tick, VISIT_SCALES)
        prefetch_visits(mind, known.visits)

    start, count, chosen = first_to_surf(sight), 0, (0, 0)
    for index in range(start, minimum(start + 2, sight.incoming_count)):
        number = assess(sight, known, sight.incoming[index], tuning)
        known.threats[number].real = True
        count, chosen = count + 1, (chosen[0] if count else number, number)
    # A gun-heat wave: the shot that the enemy is aiming now, two ticks before its energy shows it.
    if sight.enemy_gun_heat > COOLING + 1e-6:
        known.expected_tick = percept.tick + 1
    armed = percept.scanned and percept.enemy.energy > 0.0
    if count < 2 and armed and 0 <= percept.tick - known.expected_tick < 2:
        number = assess(sight, known, wave_of(sight.own, known.expected_tick), tuning)
        count, chosen = count + 1, (chosen[0] if count else number, number)
    first, second = known.threats[chosen[0]], known.threats[chosen[1]]
    first_wave, second_wave = first.wave, second.wave
    if count == 0:
        first_wave = second_wave = known.wave
        imagine_wave(sight, known.wave)

    for threat in (first, second):  # which arrive while the moves are predicted
        for index in range(0, BINS + 1, F32_LANES):
            prefetch(address_of(threat.below[index:]))
    attack = int(sight.distance > style.near) + int(sight.distance > style.far)
    wary, bold = APPROACHES[attack], APPROACHES[attack + 1]
    plan = plan_for(sight, load(FIRST_WAYS, 0), where(load(BOLDER, 0) > 0.0, bold, wary))
    sequel = plan_for(sight, load(SECOND_WAYS, 0), broadcast(APPROACHES[minimum(attack + 1, 2)]))
    first_x, first_y, second_x, second_y = predict_in_threes(
        sight, first_wave, second_wave, plan, sequel
    )
    if count == 0:  # SimpleBot's fallback
        dangers = 1.0 / (1.0 + abs(guess_factor(first_wave, first_x, first_y)))
    else:
        dangers = danger(first, first_x, first_y, 3, style) + style.caution * USUAL_DAMAGE
        if count == 2:
            dangers += style.second_wave * danger(second, second_x, second_y, 1, style)
    dangers *= 1.0 + style.crowding**2 / squared_gap(sight, second_x, second_y)

    reverse, forward = best_of(dangers, 1), best_of(dangers, 3)
    bold_reverse, bold_forward = best_of(dangers, 0), best_of(dangers, 4)
    ways = minimum(reverse, bold_reverse), best_of(dangers, 2), minimum(forward, bold_forward)
    daring = minimum(bold_reverse, bold_forward) < minimum(minimum(reverse, forward), ways[1])
    take_way(sight, mind, ways, bold if daring else wary)
    if mind.wants_hints:
        for index in range(count):
            threat = second if index else first
            if mind.dodges[index].tick != threat.wave.tick:
                show_peak(threat, mind.dodges[index])


TUNING = new(
    Tuning,
    priors=[0.2, 0.15, 0.1, 0.15, 0.15, 0.15, 0.05, 0.05],
    learning_rate=0.2,
    forgetting=0.001,
    blur=7.0,
    recency=30.0,
    noise=0.2,
    flatten_above=0.03,
)
STYLE = new(
    Style, tuning=TUNING, near=380, far=600, crowding=300, caution=0.02, second_wave=0.45, margin=2
)
CHAMPION_SURFER = Part(champion, STYLE)
