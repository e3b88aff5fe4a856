"""The enemy's waves in flight: their danger by bin, and what is learned as they end."""

import numpy as np

from retro_env.agents.grandmaster.bins import BINS, place_at
from retro_env.agents.grandmaster.danger import state
from retro_env.agents.grandmaster.danger.evidence import (
    gather_context,
    gather_neighbours,
    update_record,
)
from retro_env.agents.grandmaster.danger.history import add_entry, log_tick
from retro_env.agents.grandmaster.danger.network import combine, model_log, model_simple_guns
from retro_env.agents.grandmaster.danger.state import BULLETS, MODELS, Evidence, History, Weights
from retro_env.agents.movement.fire_tracker import enemy_bullet, shows_bullet, trace
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import assign
from retro_env.jit.records import Array, Record, array, f32
from retro_env.jit.trig import sincos
from retro_env.sight.state import LOGGED_TICKS, Sight, wave_of
from retro_env.sight.waves import Wave, has_reached, retime
from retro_env.sim.percept import HIT_BY_BULLET, Event
from retro_env.sim.rules import COOLING

MAX_WAVES = 12  # more than can be in flight within the radar's range
CELLS_PER_BIN = 4  # shadows are finer than the danger model
CELLS = BINS * CELLS_PER_BIN
# A wave is expected from the enemy's gun heat alone, and spent once its bullet has been seen.
FREE, EXPECTED, LIVE, SPENT = range(4)
TICKS_TO_PASS = 3  # from reaching a tank's centre until no part of it can be hit
SAME_SPEED = 0.7  # an expected wave's danger is kept for a bullet this near its speed
AIM_LENGTH = 100.0  # any length will do


class EnemyWave(Record):
    wave: Wave
    state: int
    visited: bool  # it has reached us, and that is logged
    bullets_known: int  # when it was modelled; -1 if it has not been
    shaded: bool  # `below` is up to date
    touched_low: float  # the places that it has already passed us at
    touched_high: float
    density: list[float] = array(f32, BINS)
    below: Array = array(f32, CELLS + 2)  # the chance of a live bullet before each cell
    rows: list[float] = array(f32, MODELS * BINS)


class EnemyWaves(Record):
    shots: int  # detected so far
    expected_tick: int  # in which the enemy can next aim a shot
    traced: Wave
    waves: list[EnemyWave] = array(EnemyWave, MAX_WAVES)
    evidence: Evidence
    history: History


@kernel
def is_dangerous(incoming: EnemyWave) -> bool:
    return (incoming.state == EXPECTED) | (incoming.state == LIVE)


@routine
def model_wave(sight: Sight, waves: EnemyWaves, incoming: EnemyWave, weights: Weights) -> None:
    """Work out `density`. After the first time, only the bullets seen can have changed."""
    history, evidence = waves.history, waves.evidence
    gather_context(sight.percept, history, incoming.wave, evidence)
    first_time = incoming.bullets_known < 0
    if first_time:
        model_simple_guns(weights, evidence, incoming.rows)
    for log in range(0 if first_time else BULLETS, state.LOGS):
        gather_neighbours(history, log, evidence)
        model_log(weights, evidence, log, incoming.rows)
    combine(weights, evidence, incoming.rows, incoming.density)
    incoming.bullets_known, incoming.shaded = history.counts[BULLETS], False


@routine
def add_wave(sight: Sight, waves: EnemyWaves, tick: int, kind: int) -> None:
    """Follow the wave aimed in `tick`, in place of one that was expected then."""
    chosen = -1
    for index in range(MAX_WAVES):
        incoming = waves.waves[index]
        if incoming.state == EXPECTED and incoming.wave.tick == tick:
            chosen = index
            break
        if incoming.state == FREE:
            chosen = index
    if chosen < 0 or tick < sight.own.first_wave:
        return
    incoming, speed, enemy = waves.waves[chosen], sight.own.bullet_speed, sight.percept.enemy
    wave = incoming.wave
    if incoming.state == FREE or abs(wave.speed - speed) > SAME_SPEED:
        incoming.bullets_known = -1
    assign(wave, wave_of(sight.own, tick))
    if tick == sight.percept.tick:
        wave.x, wave.y = wave.x + enemy.velocity * enemy.dx, wave.y + enemy.velocity * enemy.dy
    retime(wave, sight.percept, speed)
    incoming.state, incoming.visited, incoming.shaded = kind, False, False
    incoming.touched_low, incoming.touched_high = BINS, 0.0


@routine
def note_bullet(sight: Sight, waves: EnemyWaves, event: Event) -> None:
    wave, history, hit = waves.traced, waves.history, event.kind == HIT_BY_BULLET
    if np.isnan(trace(sight, event, wave)):
        return
    dx, dy = sincos(enemy_bullet(event).heading)
    place = place_at(wave, wave.x + AIM_LENGTH * dx, wave.y + AIM_LENGTH * dy)
    add_entry(history, BULLETS, wave, place)
    if hit:
        history.visits_at_last_hit = history.recorded[state.AT_VISITS]
    for index in range(MAX_WAVES):
        incoming = waves.waves[index]
        if is_dangerous(incoming) and incoming.wave.tick == wave.tick:
            incoming.state = SPENT
            if incoming.bullets_known >= 0:
                kind = state.AT_HITS if hit else state.AT_COLLISIONS
                update_record(history, kind, incoming.rows, place)
                update_record(history, state.AT_LATEST_BULLETS, incoming.rows, place)


@routine
def note_arrival(sight: Sight, history: History, incoming: EnemyWave) -> None:
    tick, me, wave = sight.percept.tick, sight.percept.me, incoming.wave
    if not incoming.visited:
        incoming.visited, place = True, place_at(wave, me.x, me.y)
        add_entry(history, state.REAL_VISITS, wave, place)
        if incoming.bullets_known >= 0:
            update_record(history, state.AT_VISITS, incoming.rows, place)
    if has_reached(wave, tick - TICKS_TO_PASS, me.x, me.y):
        incoming.state = FREE


@kernel
def follow_waves(sight: Sight, waves: EnemyWaves, anticipate: bool) -> None:
    """Call in every tick. With `anticipate`, a shot is expected as soon as the enemy can aim it."""
    percept, own = sight.percept, sight.own
    log_tick(sight, waves.history)
    if own.shots != waves.shots:
        waves.shots = own.shots
        add_wave(sight, waves, own.shot_tick, LIVE)
    for number in range(percept.event_count):
        if shows_bullet(percept.events[number]):
            note_bullet(sight, waves, percept.events[number])
    for index in range(MAX_WAVES):
        incoming = waves.waves[index]
        if incoming.state == FREE:
            continue
        age = percept.tick - incoming.wave.tick
        if percept.tick == 0 or age >= (2 if incoming.state == EXPECTED else LOGGED_TICKS - 1):
            incoming.state = FREE
        elif incoming.state != EXPECTED and has_reached(
            incoming.wave, percept.tick, percept.me.x, percept.me.y
        ):
            note_arrival(sight, waves.history, incoming)
    if sight.enemy_gun_heat > COOLING + 1e-6:
        waves.expected_tick = percept.tick + 1
    armed = percept.scanned and percept.enemy.energy > 0.0
    if anticipate and armed and waves.expected_tick == percept.tick:
        add_wave(sight, waves, percept.tick, EXPECTED)
