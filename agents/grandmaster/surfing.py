"""Path surfing: searching for the path, and the shot, that lose least to the coming waves.

Costs are in energy, as the difference between the enemy's and ours.
"""

import math

import numpy as np

from retro_env.agents.grandmaster.bins import BINS
from retro_env.agents.grandmaster.intersection import touched
from retro_env.agents.grandmaster.paths import (
    HORIZON,
    Driving,
    Path,
    Variations,
    adopt,
    place_after,
    predict,
    vary,
)
from retro_env.agents.grandmaster.shadows import chance_below
from retro_env.agents.grandmaster.waves import MAX_WAVES, EnemyWave, EnemyWaves, is_dangerous
from retro_env.jit.annotations import Lanes
from retro_env.jit.arithmetic import clamp, fma, maximum, minimum, sqrt, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import EVERY_LANE, F32_LANES, bits, broadcast, lane_value, load, store
from retro_env.jit.memory import scratch
from retro_env.jit.random import Random
from retro_env.jit.records import Array, Record, array, f32
from retro_env.sight.state import Sight
from retro_env.sight.waves import arrival, power_of, radius, squared_distance
from retro_env.sim.rules import ENERGY_REGAINED, HALF_TANK, bullet_damage

SURFED = 4  # waves at once
AIMS = 64  # that a shot is chosen from
HALF_DIAGONAL = HALF_TANK * math.sqrt(2.0)
LEAST_TICKS = 20  # that a path is followed for, even with no wave to surf
TICKS_AFTER = 4  # the last wave's arrival where we now stand
USUAL_DISTANCE, RAMMING_DISTANCE, NEAR_WALL = 400.0, 100.0, 120.0
FURTHEST = 800.0  # beyond this it closes in, to stay within the radar's range
CRASH_COST = 0.3  # of a tick against a wall, in enemy hits
RETREAT_SLACK = 1.1  # a wave takes this much longer to reach a tank that backs away
SAMPLE_TICKS = 4  # between the places at which a path's closeness is measured
cost_space = scratch(np.float32, F32_LANES)


class Surfing(Record):
    driving: Driving
    waves: int  # how many are surfed
    patience: float  # the ticks to its arrival at which a wave counts half
    least_risk: float  # added to the enemy's hit rate, to weigh position against danger
    crowding: float  # the cost of ending at USUAL_DISTANCE, in hits times that risk
    corners: float  # likewise of ending in a corner
    ramming: float  # the cost of staying at RAMMING_DISTANCE


class Shots(Record):
    """The aims open to the coming shot."""

    count: int  # 0 if there is none to choose
    best: int
    headings: list[float] = array(float, AIMS)
    gains: list[float] = array(f32, AIMS)  # from the chance of a hit
    # On each surfed wave, the ends of its two shadows, as chances of a bullet before them.
    shadows: Array = array(f32, SURFED, 4, AIMS)


class Search(Record):
    path: Path
    chase: float  # how fast the enemy has been closing in
    risk: float  # its hit rate
    stake: float  # what its hits have been worth
    count: int  # of the waves surfed
    ticks: int  # that paths are followed for
    indices: list[int] = array(int, SURFED)
    weights: list[float] = array(float, SURFED)
    # On each, the ends of what each variation touches, as chances of a bullet before them.
    exposed: Array = array(f32, SURFED, 2, F32_LANES)
    shots: Shots
    variations: Variations


@kernel
def swing(power: float) -> float:
    """What a hit adds to the shooter's lead in energy."""
    return bullet_damage(power) + ENERGY_REGAINED * power


@routine
def choose_waves(sight: Sight, waves: EnemyWaves, surfing: Surfing, search: Search) -> None:
    """The first to arrive, of those within the horizon."""
    percept, taken, last = sight.percept, 0, 0.0
    search.count = 0
    while search.count < surfing.waves:
        best, soonest = -1, float(HORIZON - TICKS_AFTER)
        for index in range(MAX_WAVES):
            if is_dangerous(waves.waves[index]) and not taken >> index & 1:
                ticks = arrival(waves.waves[index].wave, percept.tick, percept.me.x, percept.me.y)
                if ticks < soonest:
                    best, soonest = index, ticks
        if best < 0:
            break
        discount = surfing.patience / (surfing.patience + maximum(soonest, 0.0))
        search.indices[search.count] = best
        search.weights[search.count] = swing(power_of(waves.waves[best].wave)) * discount
        search.count, taken, last = search.count + 1, taken | 1 << best, soonest
    search.ticks = int(clamp(RETREAT_SLACK * last + TICKS_AFTER, LEAST_TICKS, HORIZON))


@routine
def exposure(
    incoming: EnemyWave, variations: Variations, tick: int, ticks: int
) -> tuple[Lanes, Lanes]:
    """The lowest and highest place at which the wave touches each variation."""
    wave, low, high = incoming.wave, broadcast(BINS), broadcast(0.0)
    for ahead in range(ticks):
        x, y = place_after(variations, ahead)
        square, front = squared_distance(wave, x, y), radius(wave, tick + 1 + ahead)
        if bits(square <= (front + HALF_DIAGONAL) ** 2):
            lowest, highest = touched(wave, tick + 1 + ahead, x, y)
            low, high = minimum(low, lowest), maximum(high, highest)
            if bits(square < maximum(front - HALF_DIAGONAL, 0.0) ** 2) == EVERY_LANE:
                break
    # A path that outruns the wave until the horizon is taken to meet it where it ends.
    if bits(low > high):
        x, y = place_after(variations, ticks - 1)
        reached = wave.tick + 0.5 + sqrt(squared_distance(wave, x, y)) / wave.speed
        lowest, highest = touched(wave, reached, x, y)
        x, y = place_after(variations, 0)
        ahead_of = squared_distance(wave, x, y) > maximum(radius(wave, tick), 0.0) ** 2
        missed = (low > high) & ahead_of
        low, high = where(missed, lowest, low), where(missed, highest, high)
    return low, maximum(low, high)


@kernel
def position_cost(sight: Sight, surfing: Surfing, search: Search) -> Lanes:
    """What the waves that are yet to be fired will cost."""
    percept, variations, ticks = sight.percept, search.variations, search.ticks
    closeness, contact = broadcast(0.0), broadcast(0.0)
    for ahead in range(ticks - 1, 0, -SAMPLE_TICKS):
        inverse = 1.0 / load(variations.squared_gap, ahead * F32_LANES)
        closeness, contact = closeness + inverse, fma(inverse, inverse, contact)
    share = 1.0 / len(range(ticks - 1, 0, -SAMPLE_TICKS))
    x, y = place_after(variations, ticks - 1)
    side = maximum(1.0 - minimum(x, percept.width - x) * (1.0 / NEAR_WALL), 0.0)
    end = maximum(1.0 - minimum(y, percept.height - y) * (1.0 / NEAR_WALL), 0.0)
    hits = closeness * (share * surfing.crowding * USUAL_DISTANCE**2)
    hits += surfing.corners * side * end
    last_gap = load(variations.squared_gap, (ticks - 1) * F32_LANES)
    hits += maximum(last_gap * (1.0 / FURTHEST**2) - 1.0, 0.0)
    risk, stake = surfing.least_risk + search.risk, search.stake
    cost = hits * (risk * stake) + contact * (share * surfing.ramming * RAMMING_DISTANCE**4)
    return fma(load(variations.crashes, 0), CRASH_COST * stake, cost)


@kernel
def shot_gain(search: Search, aim: int) -> Lanes:
    """For each variation, from hitting and from shielding it."""
    shadows, gain = search.shots.shadows, broadcast(search.shots.gains[aim])
    for wave in range(search.count):
        low, high = load(search.exposed[wave], 0), load(search.exposed[wave], F32_LANES)
        inner = minimum(high, shadows[wave, 1, aim]) - maximum(low, shadows[wave, 0, aim])
        outer = minimum(high, shadows[wave, 3, aim]) - maximum(low, shadows[wave, 2, aim])
        gain = fma(maximum(inner, 0.0) + maximum(outer, 0.0), 0.5 * search.weights[wave], gain)
    return gain


@routine
def improve(
    sight: Sight, random: Random, waves: EnemyWaves, surfing: Surfing, search: Search, first: int
) -> None:
    """Try a batch of variations that keep the `first` ticks, and adopt the best."""
    variations, shots, tick = search.variations, search.shots, sight.percept.tick
    vary(sight, random, surfing.driving, first, search.ticks - TICKS_AFTER, variations)
    predict(sight, surfing.driving, search.path, search.chase, search.ticks, variations)
    cost = position_cost(sight, surfing, search)
    for number in range(search.count):
        incoming = waves.waves[search.indices[number]]
        low, high = exposure(incoming, variations, tick, search.ticks)
        low, high = chance_below(incoming, low), chance_below(incoming, high)
        store(search.exposed[number], 0, low)
        store(search.exposed[number], F32_LANES, high)
        cost = fma(high - low, search.weights[number], cost)
    most, aims = broadcast(0.0), broadcast(0.0)
    for aim in range(shots.count):
        gain = shot_gain(search, aim)
        most, aims = maximum(gain, most), where(gain > most, aim, aims)
    costs, best = cost_space(), 0
    store(costs, 0, cost - most)
    for lane in range(1, F32_LANES):
        best = lane if costs[lane] < costs[best] else best
    adopt(search.path, variations, best, tick)
    shots.best = int(lane_value(aims, best))
