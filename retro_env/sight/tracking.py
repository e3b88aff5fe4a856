"""Bringing a Sight up to date with its percept."""

from retro_env.jit.arithmetic import clamp, copysign, maximum, sqrt, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import lane, pack
from retro_env.jit.memory import address_of, prefetch
from retro_env.jit.trig import angle_of, heading_of, relative
from retro_env.sight.detection import detect_fire
from retro_env.sight.escape import escape_angle
from retro_env.sight.state import ASSUMED_POWER, LOGGED_TICKS, UNSEEN, Sight, Track, wave_of
from retro_env.sight.waves import factor_of, frame, has_reached
from retro_env.sim import rules
from retro_env.sim.percept import Body

STILL = 1e-6  # below this a velocity is rounding noise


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
        sight.own_energy, sight.enemy_energy = me.energy, rules.START_ENERGY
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
def follow(track: Track, body: Body, dx: float, dy: float) -> None:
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
def locate(sight: Sight) -> None:
    """The part of sensing that every bot needs."""
    percept = sight.percept
    me, enemy = percept.me, percept.enemy
    if percept.scanned & (sight.scan_age == 0) & (percept.tick > 0):
        sight.bearing = percept.bearing
    else:
        search(sight)
    gap_x, gap_y = enemy.x - me.x, enemy.y - me.y
    sight.distance = maximum(sqrt(gap_x * gap_x + gap_y * gap_y), 1.0)
    scale = 1.0 / sight.distance
    dx, dy = sight.dx, sight.dy = gap_x * scale, gap_y * scale
    follow(sight.enemy, enemy, dx, dy)
    follow(sight.own, me, -dx, -dy)


@kernel
def launch(sight: Sight, track: Track, shooter: Body, target: Body) -> tuple[float, float]:
    """Log this tick's wave, and give the target's place in the frame of the one reaching it."""
    tick, speed = sight.percept.tick, abs(target.velocity)
    before, wave = wave_of(track, tick - 1), wave_of(track, tick)
    before.x = wave.x = shooter.x
    before.y = wave.y = shooter.y
    wave.target_x, wave.target_y = target.x, target.y
    wave.speed, wave.tick, wave.direction = track.bullet_speed, tick, track.direction
    wave.shooter_energy = shooter.energy
    wave.flight_time = sight.distance / track.bullet_speed
    wave.lateral_velocity = abs(track.lateral_velocity)
    wave.advancing_velocity = -target.velocity * track.heading_cos
    wave.acceleration = clamp(speed - track.last_speed, -2.0, 1.0)
    steady = speed > track.last_speed - STILL
    track.since_deceleration = where(steady, track.since_deceleration + 1.0, 0.0)
    wave.since_deceleration, track.last_speed = track.since_deceleration, speed

    # Two waves are tried without a branch, since how many arrive is unpredictable.
    oldest = track.newly_arrived = maximum(track.in_flight, tick - LOGGED_TICKS + 2)
    first = has_reached(wave_of(track, oldest), tick, target.x, target.y) & (oldest < tick)
    more = has_reached(wave_of(track, oldest + 1), tick, target.x, target.y) & (oldest + 1 < tick)
    oldest += first + (first & more)
    while has_reached(wave_of(track, oldest), tick, target.x, target.y) & (oldest < tick):
        oldest += 1
    track.in_flight = oldest
    prefetch(address_of(wave_of(track, oldest + 3)))
    prefetch(address_of(wave_of(track, tick + 1)))
    return frame(wave_of(track, maximum(oldest - 1, track.first_wave)), target.x, target.y)


@kernel
def finish(track: Track, tick: int, forward: float, reverse: float, offset: float) -> None:
    wave = wave_of(track, tick)
    wave.forward_mea, wave.reverse_mea = forward, reverse
    factor = factor_of(wave_of(track, maximum(track.in_flight - 1, track.first_wave)), offset)
    wave.guess_factor = where(track.in_flight > track.first_wave, clamp(factor, -1.0, 1.0), 0.0)


@kernel
def follow_waves(sight: Sight) -> None:
    """The rest of sensing, after `locate`: both tanks' waves, and the enemy's fire."""
    percept, own, enemy = sight.percept, sight.own, sight.enemy
    me, it = percept.me, percept.enemy
    detect_fire(sight)
    enemy_right, enemy_ahead = launch(sight, enemy, me, it)
    own_right, own_ahead = launch(sight, own, it, me)
    offsets = angle_of(pack((enemy_right, own_right)), pack((enemy_ahead, own_ahead)))

    # Lanes: the enemy forward and in reverse, then we.
    sides = pack((1.0, -1.0, 1.0, -1.0))
    ours = pack((0.0, 0.0, 1.0, 1.0)) > 0.0
    x, y = where(ours, it.x, me.x), where(ours, it.y, me.y)
    angles = escape_angle(
        percept,
        x,
        y,
        where(ours, me.x, it.x) - x,
        where(ours, me.y, it.y) - y,
        where(ours, own.bullet_speed, enemy.bullet_speed),
        sides * where(ours, own.direction, enemy.direction),
        sides * abs(where(ours, own.lateral_velocity, enemy.lateral_velocity)),
    )
    finish(enemy, percept.tick, lane(angles, 0), lane(angles, 1), lane(offsets, 0))
    finish(own, percept.tick, lane(angles, 2), lane(angles, 3), lane(offsets, 1))


@routine
def sense(sight: Sight, waves: bool) -> None:
    """Call once a tick, from tick 0 of round 0, after filling in `sight.percept`."""
    locate(sight)
    if waves:
        follow_waves(sight)
