"""What the forecasts say of each action. A policy reads this beside its observation."""

import math
from typing import Any

import numpy as np

from retro_env.agents.movement.prediction import Plan, drive_until_near, predict, squared_gap
from retro_env.agents.policies.waves.forecast import Forecast, Forecaster, chance_between
from retro_env.agents.policies.waves.history import cover, span
from retro_env.agents.policies.waves.shots import (
    IN_FLIGHT,
    Shot,
    Target,
    add_bullet,
    add_shot,
    follow,
    foresee,
)
from retro_env.arena.settings import Settings
from retro_env.control.mind import GUESS_FACTORS, Mind
from retro_env.jit.annotations import Lanes
from retro_env.jit.arithmetic import maximum, minimum, sqrt
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, broadcast, lane_sum, load, store
from retro_env.jit.memory import assign, scratch
from retro_env.jit.records import Array, Record, array, f32, fields_of
from retro_env.sight.state import Sight, wave_of
from retro_env.sight.waves import arrival, offset_of_factor, power_of
from retro_env.sim.percept import BULLET_HIT, BULLETS_COLLIDED, HIT_BY_BULLET
from retro_env.sim.rules import COOLING, HALF_TANK, MAX_SPEED, bullet_damage
from retro_env.spaces.actions import APPROACHES, ATTACKS, FACTORS, POWERS, REVERSE, STOP, WAYS

MOVES = WAYS * ATTACKS  # a lane each: every attack angle in reverse, then stopped, then forward
_WAYS = np.minimum(np.arange(F32_LANES) // ATTACKS, WAYS - 1)
MOVE_SIGNS = np.where(_WAYS == REVERSE, -1, 1).astype(np.float32)
MOVE_SPEEDS = np.where(_WAYS == STOP, 0, MAX_SPEED).astype(np.float32)
MOVE_APPROACHES = np.resize(APPROACHES, F32_LANES).astype(np.float32)

# What is said of each move: the damage to expect from the first wave; the least and the mean from
# the second, over the three ways to go on; and the distance from the enemy that it gains.
FIRST, LEAST_SECOND, MEAN_SECOND, RETREAT = range(4)
ASPECTS = 4
RETREAT_SCALE = 0.01
SUMMARY = 6
# With raw actions a network also reads the best aim's lead, and the FIRST and LEAST_SECOND damage
# of orbiting to the tank's front, of stopping, and of orbiting to its rear.
SIGNED = 7
LEAD_SCALE = 3.0
OUTPUTS = MOVES, len(POWERS), ASPECTS  # of a policy's network: logits, logits and gains
# Each forecaster, and the tank at which its waves are aimed.
FORECASTERS = {"aim": "enemy", "dodge": "own"}
SHAPES = {  # of their arrays, by their names in a policy file
    f"{name}_{field}": declared.shape
    for name in FORECASTERS
    for field, declared in fields_of(Forecaster).items()
}
TURNING_TICKS = 2  # aims are forecast this much sooner than needed, for the gun to turn
INNER_SHARE = 0.2  # of an aim's worth, for the chance that it hits the middle half of the tank
HEAT_ROUNDING = 1e-6
lane_space = scratch(np.float32, F32_LANES)


class Outlook(Record):
    summary: list[float] = array(f32, SUMMARY)  # for the network, after the observation
    signed: list[float] = array(f32, SIGNED)
    aim: f32  # the action's GuessFactor that is likeliest to hit
    can_fire: f32  # 1 if the gun will be cool within this step
    moves: Array = array(f32, ASPECTS, F32_LANES)


class WaveMemory(Record):
    outlook: Outlook
    aim: Forecast  # the latest of where the enemy will be found
    best_chance: float
    own: Target
    enemy: Target


class WaveWeights(Record):
    aim: Forecaster  # of where our wave will find the enemy
    dodge: Forecaster  # of where the enemy's bullet is
    frame_skip: int


def check_settings(settings: Settings) -> None:
    if not settings.mode.whole_tank or settings.radar != "lock":
        raise ValueError("a wave memory needs tactical or raw actions, and a locked radar")


def extra_inputs(settings: Settings) -> int:
    """How much of the outlook a network reads."""
    return SUMMARY + SIGNED * settings.mode.continuous


def install_forecasters(weights: Any, arrays: dict[str, Array]) -> None:
    """Copy the arrays that SHAPES names into a `WaveWeights` record."""
    for name in FORECASTERS:
        for field in fields_of(Forecaster):
            weights[name][field] = arrays[f"{name}_{field}"]


@routine
def note_tick(sight: Sight, memory: WaveMemory, weights: WaveWeights) -> None:
    percept, own, enemy = sight.percept, memory.own, memory.enemy
    if percept.tick == 0:
        for index in range(IN_FLIGHT):
            own.shots[index].flying = enemy.shots[index].flying = False
    if sight.own.shots != own.shot_count:
        shot = add_shot(own, sight.own, percept)
        foresee(own, sight.own, shot.wave, weights.dodge, shot.forecast)
    if sight.enemy.shots != enemy.shot_count:
        assign(add_shot(enemy, sight.enemy, percept).forecast, memory.aim)
    for index in range(percept.event_count):
        event = percept.events[index]
        if event.kind == HIT_BY_BULLET:
            add_bullet(own, sight.own, event.bullet, percept.tick, True)
        elif event.kind == BULLETS_COLLIDED:
            add_bullet(own, sight.own, event.enemy_bullet, percept.tick, False)
        if event.kind in (BULLET_HIT, BULLETS_COLLIDED):
            add_bullet(enemy, sight.enemy, event.bullet, percept.tick, False)
    follow(own, sight.own, percept.me, percept.tick, False)
    follow(enemy, sight.enemy, percept.enemy, percept.tick, True)


@routine
def choose_aim(sight: Sight, memory: WaveMemory, weights: WaveWeights) -> None:
    wave = wave_of(sight.enemy, sight.percept.tick)
    foresee(memory.enemy, sight.enemy, wave, weights.aim, memory.aim)
    half_width, memory.best_chance = HALF_TANK / sight.distance, 0.0
    for index in range(GUESS_FACTORS):
        offset = offset_of_factor(wave, FACTORS[index])
        low, high = span(wave, offset, half_width)
        # Of aims that cover the same places, as at close range, the one with most to spare wins.
        inner_low, inner_high = span(wave, offset, 0.5 * half_width)
        chance = (1.0 - INNER_SHARE) * chance_between(memory.aim, low, high)
        chance += INNER_SHARE * chance_between(memory.aim, inner_low, inner_high)
        if chance > memory.best_chance:
            memory.outlook.aim, memory.best_chance = index, chance


@routine
def next_shot(sight: Sight, own: Target, after: int) -> int:
    """The slot of the first shot to reach us but for the one in slot `after`, or -1."""
    percept, best, least = sight.percept, -1, np.inf
    for index in range(IN_FLIGHT):
        shot = own.shots[index]
        if shot.flying and not (shot.shown or shot.reached) and index != after:
            ticks = arrival(shot.wave, percept.tick, percept.me.x, percept.me.y)
            if ticks < least:
                best, least = index, ticks
    return best


@kernel
def damage_at(shot: Shot, x: Lanes, y: Lanes) -> Lanes:
    lows, highs, (low, high) = lane_space(), lane_space(), cover(shot.wave, x, y)
    store(lows, 0, low)
    store(highs, 0, high)
    for lane in range(F32_LANES):
        lows[lane] = chance_between(shot.forecast, lows[lane], highs[lane])
    return load(lows, 0) * bullet_damage(power_of(shot.wave))


@routine
def rate_moves(sight: Sight, memory: WaveMemory) -> None:
    """Each move is held until the first wave arrives; with none, until one fired now would."""
    shots, moves, direction = memory.own.shots, memory.outlook.moves, sight.own.direction
    first = next_shot(sight, memory.own, -1)
    second = next_shot(sight, memory.own, first)
    wave = shots[first].wave if first >= 0 else wave_of(sight.own, sight.percept.tick)
    later = shots[second].wave if second >= 0 else wave
    plan = Plan(load(MOVE_SIGNS, 0) * direction, load(MOVE_APPROACHES, 0), load(MOVE_SPEEDS, 0))
    tanks = drive_until_near(sight, wave, later, plan)
    x = y = damage = least = mean = broadcast(0.0)
    for way in range(WAYS if second >= 0 else 1):
        sign, speed = MOVE_SIGNS[way * ATTACKS], MOVE_SPEEDS[way * ATTACKS]
        sequel = Plan(broadcast(sign * direction), plan.approach, broadcast(speed))
        x, y, later_x, later_y = predict(sight, wave, later, tanks, plan, sequel)
        if second >= 0:
            damage = damage_at(shots[second], later_x, later_y)
            least, mean = minimum(least, damage) if way else damage, mean + damage / WAYS
    store(moves, FIRST * F32_LANES, damage_at(shots[first], x, y) if first >= 0 else broadcast(0.0))
    store(moves, LEAST_SECOND * F32_LANES, least)
    store(moves, MEAN_SECOND * F32_LANES, mean)
    gained = sqrt(squared_gap(sight, x, y)) - sight.distance
    store(moves, RETREAT * F32_LANES, gained * RETREAT_SCALE)


@kernel
def add_signs(sight: Sight, outlook: Outlook) -> None:
    wave = wave_of(sight.enemy, sight.percept.tick)
    lead = wave.direction * offset_of_factor(wave, FACTORS[int(outlook.aim)])
    outlook.signed[0] = LEAD_SCALE * lead
    stop = STOP * ATTACKS + ATTACKS // 2
    front = ATTACKS if sight.own.heading_sin * sight.own.direction > 0.0 else -ATTACKS
    for row, aspect in enumerate((FIRST, LEAST_SECOND)):
        moves = outlook.moves[aspect]
        damages = moves[stop + front], moves[stop], moves[stop - front]
        for way, damage in enumerate(damages):
            outlook.signed[1 + WAYS * row + way] = 2.0 * sqrt(damage - min(damages))


@routine
def look_ahead(sight: Sight, memory: WaveMemory, weights: WaveWeights) -> None:
    percept, summary, moves = sight.percept, memory.outlook.summary, memory.outlook.moves
    if percept.gun_heat <= (weights.frame_skip + TURNING_TICKS) * COOLING:
        choose_aim(sight, memory, weights)
    memory.outlook.can_fire = percept.gun_heat <= weights.frame_skip * COOLING + HEAT_ROUNDING
    rate_moves(sight, memory)
    add_signs(sight, memory.outlook)
    # The best aim's chance, and how safe the moves are. Roots and logs spread small values out.
    summary[0] = 2.0 * sqrt(memory.best_chance) - 1.0
    summary[1] = sqrt(maximum(min(moves[FIRST]), 0.0))
    summary[2] = sqrt(maximum(lane_sum(load(moves, FIRST * F32_LANES)) / F32_LANES, 0.0))
    summary[3] = sqrt(maximum(min(moves[LEAST_SECOND]), 0.0))
    # The last few units of energy decide a round, and fill little of their attribute's range.
    summary[4] = 0.5 * math.log(percept.me.energy + 0.5) - 1.5
    summary[5] = 0.5 * math.log(maximum(percept.enemy.energy, 0.0) + 0.5) - 1.5


@kernel
def follow_battle(sight: Sight, memory: WaveMemory, weights: WaveWeights) -> bool:
    """Call in every tick. Returns whether a step begins, in which case the outlook is new."""
    note_tick(sight, memory, weights)
    begins = sight.percept.tick % weights.frame_skip == 0
    if begins:
        look_ahead(sight, memory, weights)
    return begins


def watch(sight: Sight, mind: Mind, memory: WaveMemory, weights: WaveWeights) -> None:
    """A part that keeps the outlook for a policy outside the step."""
    follow_battle(sight, memory, weights)
