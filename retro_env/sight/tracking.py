"""Bringing a Sight up to date with its percept."""

import numpy as np

from retro_env.jit.annotations import Block, Lanes
from retro_env.jit.arithmetic import clamp, copysign, maximum, sqrt, where
from retro_env.jit.block_records import BLOCK_SIZE
from retro_env.jit.blocks import as_block, at_lane, columns, lanes_where, write_rows
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import to_f32
from retro_env.jit.memory import assign, prefetch, scratch, viewer
from retro_env.jit.trig import heading_of, relative
from retro_env.sight.detection import detect_fire
from retro_env.sight.state import ASSUMED_POWER, LOGGED_TICKS, UNSEEN, Sight, Track, wave_of
from retro_env.sight.waves import Wave, guess_factor, has_reached, set_escape_angles
from retro_env.sim import rules
from retro_env.sim.percept import Body

STILL = 1e-6  # below this a velocity is rounding noise
WAVE_BYTES = Wave.dtype.itemsize
wave_at = viewer(Wave)
wave_columns = columns(Wave)
wave_rows = scratch(np.uint8, BLOCK_SIZE, WAVE_BYTES)


@routine
def restart(track: Track, body: Body, tick: int) -> None:
    """Begin to follow a tank from what it is doing now."""
    track.last_heading, track.last_speed = body.heading, abs(body.velocity)
    track.since_deceleration = track.since_reversal = 0.0
    track.first_wave = track.newly_arrived = track.in_flight = tick
    track.shot_tick = -LOGGED_TICKS


@routine
def search(sight: Sight) -> None:
    """The ticks in which the radar is not locked: a round's first, and those around a gap."""
    percept = sight.percept
    me, enemy = percept.me, percept.enemy
    if percept.tick == 0:
        sight.scan_age, sight.incoming_count, sight.draining = UNSEEN, 0, False
        sight.own_energy, sight.enemy_energy = me.energy, rules.START_ENERGY - sight.enemy_handicap
        sight.enemy_gun_heat = percept.gun_heat + rules.COOLING
        if not percept.scanned:
            enemy.x, enemy.y, enemy.energy = percept.width / 2, percept.height / 2, 100.0
            enemy.heading, enemy.dx, enemy.dy, enemy.velocity = 0.0, 0.0, 1.0, 0.0
        for track in (sight.own, sight.enemy):
            track.direction = 1.0
            if percept.round == 0:
                track.shots = track.hits = 0
                track.bullet_speed = rules.bullet_speed(ASSUMED_POWER)
    if sight.scan_age >= UNSEEN:
        restart(sight.own, me, percept.tick)
        restart(sight.enemy, enemy, percept.tick)
    sight.scan_age = 0 if percept.scanned else sight.scan_age + 1
    sight.bearing = heading_of(enemy.x - me.x, enemy.y - me.y)


@kernel
def follow(track: Block[Track], body: Block[Body], dx: Lanes, dy: Lanes) -> None:
    """(dx, dy) is the line of fire."""
    track.heading_sin = body.dx * dy - body.dy * dx
    track.heading_cos = body.dx * dx + body.dy * dy
    lateral = track.lateral_velocity = body.velocity * track.heading_sin
    direction = copysign(1.0, lateral + STILL * track.direction)
    track.since_reversal = where(direction == track.direction, track.since_reversal + 1.0, 0.0)
    track.direction = direction
    track.turn_rate = relative(body.heading - track.last_heading)
    track.last_heading = body.heading


@kernel
def locate(sight: Block[Sight]) -> None:
    """The part of sensing that every bot needs."""
    percept = sight.percept
    me, enemy = percept.me, percept.enemy
    sight.bearing = percept.bearing
    locked = percept.scanned & (sight.scan_age == 0) & (percept.tick > 0)
    for lane in lanes_where(sight, not locked):
        search(at_lane(sight, lane))
    gap_x, gap_y = enemy.x - me.x, enemy.y - me.y
    sight.distance = maximum(sqrt(gap_x * gap_x + gap_y * gap_y), 1.0)
    scale = 1.0 / sight.distance
    dx, dy = sight.dx, sight.dy = gap_x * scale, gap_y * scale
    follow(sight.enemy, enemy, dx, dy)
    follow(sight.own, me, -dx, -dy)


@routine
def catch_up(track: Track, target: Body, tick: int) -> None:
    while track.in_flight < tick - 1 and has_reached(
        wave_of(track, track.in_flight), tick, target.x, target.y
    ):
        track.in_flight += 1


@kernel
def arrive(sight: Block[Sight], track: Block[Track], target: Block[Body]) -> Lanes:
    """Count the waves that have reached the target, and give its GuessFactor on the latest."""
    tick = sight.percept.tick
    x, y, now = to_f32(target.x), to_f32(target.y), to_f32(tick)
    oldest = track.newly_arrived = maximum(track.in_flight, tick - LOGGED_TICKS + 2)
    first = has_reached(wave_of(track, oldest), now, x, y) & (oldest < tick - 1)
    second = first & has_reached(wave_of(track, oldest + 1), now, x, y) & (oldest < tick - 2)
    track.in_flight = oldest + first + second
    for lane in lanes_where(track, second):
        catch_up(at_lane(track, lane), at_lane(target, lane), at_lane(sight, lane).percept.tick)
    latest = track.in_flight - 1
    factor = clamp(guess_factor(wave_of(track, latest), x, y), -1.0, 1.0)
    return where(latest >= track.first_wave, factor, 0.0)


@routine
def launch(
    sight: Block[Sight], track: Block[Track], shooter: Block[Body], target: Block[Body]
) -> None:
    """Log this tick's wave."""
    tick, speed = sight.percept.tick, abs(target.velocity)
    wave, rows = wave_columns(track), wave_rows().ctypes.data
    wave.x, wave.y = shooter.x, shooter.y
    wave.target_x, wave.target_y = target.x, target.y
    wave.speed, wave.tick, wave.direction = track.bullet_speed, tick, track.direction
    wave.shooter_energy = shooter.energy
    wave.flight_time = to_f32(sight.distance) / to_f32(track.bullet_speed)
    wave.lateral_velocity = abs(track.lateral_velocity)
    wave.advancing_velocity = -target.velocity * track.heading_cos
    wave.acceleration = clamp(speed - track.last_speed, -2.0, 1.0)
    steady = speed > track.last_speed - STILL
    track.since_deceleration = where(steady, track.since_deceleration + 1.0, 0.0)
    wave.since_deceleration, track.last_speed = track.since_deceleration, speed
    set_escape_angles(wave, sight.percept)
    wave.guess_factor = arrive(sight, track, target)
    write_rows(wave, rows, WAVE_BYTES)
    for lane in lanes_where(track, True):
        log = at_lane(track, lane)
        now = at_lane(sight, lane).percept.tick
        new = wave_at(rows + lane * WAVE_BYTES)
        assign(wave_of(log, now), new)
        wave_of(log, now - 1).x, wave_of(log, now - 1).y = new.x, new.y


@kernel
def follow_waves(sight: Block[Sight]) -> None:
    """The rest of sensing, after `locate`: the enemy's fire and both tanks' waves."""
    for track in (sight.enemy, sight.own):  # the logs are too large to stay in cache
        for offset in range(3):
            prefetch(wave_of(track, track.in_flight + offset))
        prefetch(wave_of(track, sight.percept.tick))
    detect_fire(sight)
    launch(sight, sight.enemy, sight.percept.me, sight.percept.enemy)
    launch(sight, sight.own, sight.percept.enemy, sight.percept.me)


@routine
def sense(sight: Sight, waves: bool) -> None:
    """Call once a tick, from tick 0 of round 0, after filling in `sight.percept`."""
    locate(as_block(sight))
    if waves:
        follow_waves(as_block(sight))
