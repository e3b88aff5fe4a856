"""Targeting attributes by name, each annotated with its range."""

import math
from typing import Annotated

from retro_env.jit.arithmetic import copysign, minimum, where
from retro_env.jit.decorators import kernel
from retro_env.jit.lanes import lane, pack
from retro_env.jit.records import Record, array, f32
from retro_env.jit.trig import angle_of, relative
from retro_env.sight.state import Sight, Track, wave_of
from retro_env.sight.tracking import STILL
from retro_env.sight.walls import room, wall_distance
from retro_env.sight.waves import Wave, arrival, factor_of, frame, power_of
from retro_env.sim.percept import Body
from retro_env.sim.rules import MAX_BODY_TURN

NO_WAVE = 60.0  # the arrival time shown where there is no wave


class TankAttributes(Record):
    """A tank as the other's target."""

    flight_time: Annotated[f32, 0, 100]  # of a bullet as strong as the latest fired at it
    lateral_velocity: Annotated[f32, 0, 8]  # in its direction of orbit
    advancing_velocity: Annotated[f32, -8, 8]
    acceleration: Annotated[f32, -2, 2]
    forward_mea: Annotated[f32, 0, 1]
    reverse_mea: Annotated[f32, 0, 1]
    since_deceleration: Annotated[f32, 0, 64]
    guess_factor: Annotated[f32, -1, 1]
    direction: Annotated[f32, -1, 1]
    velocity: Annotated[f32, -8, 8]
    heading_sin: Annotated[f32, -1, 1]
    heading_cos: Annotated[f32, -1, 1]
    turn_rate: Annotated[f32, -MAX_BODY_TURN, MAX_BODY_TURN]  # in its direction of orbit
    wall_ahead: Annotated[f32, 0, 600]  # along its line of travel
    wall_behind: Annotated[f32, 0, 600]
    energy: Annotated[f32, 0, 200]


class WaveAttributes(Record):
    """An incoming wave."""

    arrival: Annotated[f32, 0, NO_WAVE]
    guess_factor: Annotated[f32, -1, 1]  # where we stand on it
    power: Annotated[f32, 0, 3]
    direction: Annotated[f32, -1, 1]  # 1 if we still orbit the way we did when it was aimed


class Targeting(Record):
    enemy: TankAttributes
    own: TankAttributes
    wave: list[WaveAttributes] = array(WaveAttributes, 2)
    distance: Annotated[f32, 0, 1200]
    gun_heat: Annotated[f32, 0, 3]
    enemy_gun_heat: Annotated[f32, 0, 3]
    gun_bearing: Annotated[f32, -math.pi, math.pi]  # the turn that would point it at the enemy
    radar_bearing: Annotated[f32, -math.pi, math.pi]
    scan_age: Annotated[f32, 0, 16]
    enemy_wall_distance: Annotated[f32, 0, 300]
    own_wall_distance: Annotated[f32, 0, 300]


class Extras(Record):
    """Attributes outside the default set."""

    # The MEAs without a remembered direction: a tank that stands still counts as going clockwise.
    enemy_mea_ahead: Annotated[f32, 0, 1]
    enemy_mea_behind: Annotated[f32, 0, 1]
    enemy_speed: Annotated[f32, 0, 8]
    enemy_since_reversal: Annotated[f32, 0, 128]
    own_since_reversal: Annotated[f32, 0, 128]
    hit_rate: Annotated[f32, 0, 1]  # in this battle
    enemy_hit_rate: Annotated[f32, 0, 1]


@kernel
def describe_tank(out: TankAttributes, track: Track, body: Body, wave: Wave) -> None:
    out.flight_time, out.lateral_velocity = wave.flight_time, wave.lateral_velocity
    out.advancing_velocity, out.acceleration = wave.advancing_velocity, wave.acceleration
    out.forward_mea, out.reverse_mea = wave.forward_mea, wave.reverse_mea
    out.since_deceleration, out.guess_factor = wave.since_deceleration, wave.guess_factor
    out.direction, out.velocity, out.energy = wave.direction, body.velocity, body.energy
    out.heading_sin, out.heading_cos = track.heading_sin, track.heading_cos
    out.turn_rate = track.turn_rate * track.direction


@kernel
def describe_wave(out: WaveAttributes, sight: Sight, index: int, offset: float) -> None:
    wave, me, there = sight.incoming[index], sight.percept.me, index < sight.incoming_count
    out.arrival = where(there, arrival(wave, sight.percept.tick, me.x, me.y), NO_WAVE)
    out.guess_factor = where(there, factor_of(wave, offset), 0.0)
    out.power = where(there, power_of(wave), 0.0)
    out.direction = where(there, wave.direction * sight.own.direction, 0.0)


@kernel
def measure(sight: Sight, out: Targeting) -> None:
    """In natural units, and not yet limited to the ranges. Needs a sight that follows waves."""
    percept = sight.percept
    me, enemy = percept.me, percept.enemy
    describe_tank(out.enemy, sight.enemy, enemy, wave_of(sight.enemy, percept.tick))
    describe_tank(out.own, sight.own, me, wave_of(sight.own, percept.tick))

    # Lanes: the enemy ahead and behind, then we.
    ours = pack((0.0, 0.0, 1.0, 1.0)) > 0.0
    x, y = where(ours, me.x, enemy.x), where(ours, me.y, enemy.y)
    way = copysign(1.0, where(ours, me.velocity, enemy.velocity) + STILL)
    way *= pack((1.0, -1.0, 1.0, -1.0))
    dx, dy = way * where(ours, me.dx, enemy.dx), way * where(ours, me.dy, enemy.dy)
    rooms, nearest = room(percept, x, y, dx, dy), wall_distance(percept, x, y)
    out.enemy.wall_ahead, out.enemy.wall_behind = lane(rooms, 0), lane(rooms, 1)
    out.own.wall_ahead, out.own.wall_behind = lane(rooms, 2), lane(rooms, 3)
    out.enemy_wall_distance, out.own_wall_distance = lane(nearest, 0), lane(nearest, 2)

    first_right, first_ahead = frame(sight.incoming[0], me.x, me.y)
    next_right, next_ahead = frame(sight.incoming[1], me.x, me.y)
    offsets = angle_of(pack((first_right, next_right)), pack((first_ahead, next_ahead)))
    describe_wave(out.wave[0], sight, 0, lane(offsets, 0))
    describe_wave(out.wave[1], sight, 1, lane(offsets, 1))

    out.distance, out.scan_age = sight.distance, sight.scan_age
    out.gun_heat, out.enemy_gun_heat = percept.gun_heat, sight.enemy_gun_heat
    out.gun_bearing = relative(sight.bearing - percept.gun_heading)
    out.radar_bearing = relative(sight.bearing - percept.radar_heading)


@kernel
def perceived_direction(sight: Sight) -> float:
    """The enemy's direction of orbit, from the present scan alone."""
    return copysign(1.0, sight.enemy.lateral_velocity + STILL)


@kernel
def hit_rate(target: Track) -> float:
    return minimum(target.hits / (target.shots + 1e-9), 1.0)


@kernel
def measure_extras(sight: Sight, out: Extras) -> None:
    wave = wave_of(sight.enemy, sight.percept.tick)
    same = perceived_direction(sight) == wave.direction
    out.enemy_mea_ahead = where(same, wave.forward_mea, wave.reverse_mea)
    out.enemy_mea_behind = where(same, wave.reverse_mea, wave.forward_mea)
    out.enemy_speed = abs(sight.percept.enemy.velocity)
    out.enemy_since_reversal = sight.enemy.since_reversal
    out.own_since_reversal = sight.own.since_reversal
    out.hit_rate, out.enemy_hit_rate = hit_rate(sight.enemy), hit_rate(sight.own)
