"""The built-in attributes. Each is a field with its range, and the line that measures it."""

import math
from typing import Annotated

from retro_env.jit.annotations import Block
from retro_env.jit.arithmetic import copysign, minimum, where
from retro_env.jit.blocks import as_block, columns, write_rows
from retro_env.jit.decorators import kernel
from retro_env.jit.lanes import both_signs, halves, to_f32
from retro_env.jit.memory import address_of
from retro_env.jit.records import Record, array, f32
from retro_env.jit.trig import relative
from retro_env.sight.state import Sight, Track, wave_of
from retro_env.sight.tracking import STILL
from retro_env.sight.walls import room, wall_distance
from retro_env.sight.waves import arrival, guess_factor, power_of
from retro_env.sim.percept import Body, Percept
from retro_env.sim.rules import MAX_BODY_TURN, MAX_FIELD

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


class Pose(Record):
    """Where a tank is on the field."""

    x: Annotated[f32, 0, 1]  # as a fraction of the field's width
    y: Annotated[f32, 0, 1]
    heading: Annotated[f32, 0, math.tau]
    dx: Annotated[f32, -1, 1]  # the heading's sine
    dy: Annotated[f32, -1, 1]


class Controls(Record):
    """Facts with the signs of the tank's own controls: to its front, and clockwise."""

    enemy_clockwise_velocity: Annotated[f32, -8, 8]
    enemy_clockwise_mea: Annotated[f32, 0, 1]
    enemy_anticlockwise_mea: Annotated[f32, 0, 1]
    own_clockwise_velocity: Annotated[f32, -8, 8]
    wall_front: Annotated[f32, 0, 300]
    wall_rear: Annotated[f32, 0, 300]
    side_bearing: Annotated[f32, -math.pi / 2, math.pi / 2]  # the turn to stand side-on
    wave_0_front_factor: Annotated[f32, -1, 1]
    wave_1_front_factor: Annotated[f32, -1, 1]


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
    own: Pose
    enemy: Pose
    field_width: Annotated[f32, 0, MAX_FIELD]
    field_height: Annotated[f32, 0, MAX_FIELD]


targeting_columns = columns(Targeting)


@kernel
def measure_tank(
    out: Block[TankAttributes], percept: Block[Percept], track: Block[Track], body: Block[Body]
) -> None:
    wave = wave_of(track, percept.tick)
    out.flight_time, out.lateral_velocity = wave.flight_time, wave.lateral_velocity
    out.advancing_velocity, out.acceleration = wave.advancing_velocity, wave.acceleration
    out.forward_mea, out.reverse_mea = wave.forward_mea, wave.reverse_mea
    out.since_deceleration, out.guess_factor = wave.since_deceleration, wave.guess_factor
    out.direction, out.velocity, out.energy = wave.direction, body.velocity, body.energy
    out.heading_sin, out.heading_cos = track.heading_sin, track.heading_cos
    out.turn_rate = track.turn_rate * track.direction
    way = both_signs(copysign(1.0, body.velocity + STILL))
    rooms = room(percept, body.x, body.y, way * body.dx, way * body.dy)
    out.wall_ahead, out.wall_behind = halves(rooms, body.x)


@kernel
def measure_wave(out: Block[WaveAttributes], sight: Block[Sight], index: int) -> None:
    wave, there = sight.incoming[index], index < sight.incoming_count
    x, y = to_f32(sight.percept.me.x), to_f32(sight.percept.me.y)
    out.arrival = where(there, arrival(wave, sight.percept.tick, x, y), NO_WAVE)
    out.guess_factor = where(there, guess_factor(wave, x, y), 0.0)
    out.power = where(there, power_of(wave), 0.0)
    out.direction = where(there, wave.direction * to_f32(sight.own.direction), 0.0)


@kernel
def measure(sight: Sight, out: Targeting) -> None:
    """In natural units, and not yet limited to the ranges. Needs a sight that follows waves."""
    values = targeting_columns(as_block(sight))
    measure_block(as_block(sight), values)
    write_rows(values, address_of(out), 0)


@kernel
def measure_block(sight: Block[Sight], out: Block[Targeting]) -> None:
    """`measure`, into `targeting_columns`."""
    percept = sight.percept
    me, enemy = percept.me, percept.enemy
    measure_tank(out.enemy, percept, sight.enemy, enemy)
    measure_tank(out.own, percept, sight.own, me)
    for index in range(2):
        measure_wave(out.wave[index], sight, index)
    out.enemy_wall_distance = wall_distance(percept, enemy.x, enemy.y)
    out.own_wall_distance = wall_distance(percept, me.x, me.y)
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
def measure_pose(percept: Percept, body: Body, out: Pose) -> None:
    out.x, out.y = body.x / percept.width, body.y / percept.height
    out.heading, out.dx, out.dy = body.heading, body.dx, body.dy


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
    measure_pose(sight.percept, sight.percept.me, out.own)
    measure_pose(sight.percept, sight.percept.enemy, out.enemy)
    out.field_width, out.field_height = sight.percept.width, sight.percept.height


@kernel
def front_factor(sight: Sight, index: int) -> float:
    """Our GuessFactor on an incoming wave, with the sign that driving forward raises."""
    wave, me = sight.incoming[index], sight.percept.me
    factor = guess_factor(wave, me.x, me.y) * wave.direction * copysign(1.0, sight.own.heading_sin)
    return where(index < sight.incoming_count, factor, 0.0)


@kernel
def measure_controls(sight: Sight, out: Controls) -> None:
    percept, me, wave = sight.percept, sight.percept.me, wave_of(sight.enemy, sight.percept.tick)
    out.enemy_clockwise_velocity = sight.enemy.lateral_velocity
    out.enemy_clockwise_mea = where(wave.direction > 0.0, wave.forward_mea, wave.reverse_mea)
    out.enemy_anticlockwise_mea = where(wave.direction > 0.0, wave.reverse_mea, wave.forward_mea)
    out.own_clockwise_velocity = sight.own.lateral_velocity
    out.wall_front = room(percept, me.x, me.y, me.dx, me.dy)
    out.wall_rear = room(percept, me.x, me.y, -me.dx, -me.dy)
    out.side_bearing = 0.5 * relative(2.0 * (sight.bearing - me.heading) + math.pi)
    out.wave_0_front_factor = front_factor(sight, 0)
    out.wave_1_front_factor = front_factor(sight, 1)
