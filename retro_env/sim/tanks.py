"""A tank's turn: cooling, turning, driving, walls, ramming and the inactivity drain."""

import math

from retro_env.jit.annotations import Block, Floats, Lanes, MaybeBlock
from retro_env.jit.arithmetic import ceil, clamp, maximum, minimum, rint, sqrt, where
from retro_env.jit.blocks import anywhere, at_lane, lanes_where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import bits
from retro_env.jit.trig import QUARTER_TURN, absolute, heading_of, relative, sincos
from retro_env.sim import percept, rules
from retro_env.sim.state import (
    CommandRecord,
    Tank,
    World,
    add_event,
    change_energy,
    destroy,
    halt,
    lose_energy,
)

NEAR = 1e-5
FULL_SPEED_DISTANCE = 20.0  # from here on a tank need not brake yet


@kernel
def turn(world: Block[World], tank: Block[Tank], command: Block[CommandRecord]) -> None:
    body = tank.body
    limit = where(tank.ram_tick == world.tick - 1, 0.0, rules.turn_limit(body.velocity))
    body_turn = clamp(tank.turn, -limit, limit)
    gun_turn = body_turn + clamp(
        command.gun_turn - body_turn, -rules.MAX_GUN_TURN, rules.MAX_GUN_TURN
    )
    tank.radar_sweep = gun_turn + clamp(
        command.radar_turn - gun_turn, -rules.MAX_RADAR_TURN, rules.MAX_RADAR_TURN
    )
    heading = body.heading + body_turn
    compass_point = rint(heading * (1.0 / QUARTER_TURN)) * QUARTER_TURN
    close = abs(heading - compass_point) < NEAR
    if bits(close):
        snaps = close & (body_turn == tank.turn) & (body_turn != 0.0)
        heading = where(snaps, compass_point, heading)
    heading = absolute(heading)
    gun_heading = absolute(tank.gun_heading + gun_turn)
    radar_heading = absolute(tank.radar_heading + tank.radar_sweep)
    tank.moved = (
        (heading != body.heading)
        | (gun_heading != tank.gun_heading)
        | (radar_heading != tank.radar_heading)
    )
    body.heading, tank.gun_heading, tank.radar_heading = heading, gun_heading, radar_heading
    body.dx, body.dy = sincos(heading)


@kernel
def next_velocity(velocity: Floats, distance: Floats, max_speed: Floats) -> Floats:
    sign = where(distance < 0.0, -1.0, 1.0)
    distance = abs(distance)
    goal = minimum(abs(max_speed), rules.MAX_SPEED)
    braking = distance < FULL_SPEED_DISTANCE
    if bits(braking):
        ticks = maximum(1.0, ceil((sqrt(4.0 * distance + 1.0) - 1.0) * 0.5))
        fastest = 2.0 * (ticks - 1.0) + (distance - ticks * (ticks - 1.0)) / ticks
        goal = where(braking, minimum(goal, fastest), goal)
    return sign * rules.accelerate(sign * velocity, goal)


@kernel
def note_overshoot(tank: Block[Tank], velocity: Lanes) -> None:
    """The engine's bookkeeping, which a disabled tank coasts on."""
    speed = abs(velocity)
    stopped = (speed < NEAR) & tank.overshooting
    distance = where(stopped, 0.0, tank.distance)
    braking = maximum(speed - 2.0, 0.0) + maximum(speed - 4.0, 0.0) + maximum(speed - 6.0, 0.0)
    onward = distance * velocity >= 0.0
    still_over = tank.overshooting & (not stopped) & (not onward)
    tank.overshooting = still_over | (onward & (braking > abs(distance)))
    tank.distance = distance


@kernel
def drive(tank: Block[Tank], max_speed: Lanes) -> None:
    body = tank.body
    velocity = next_velocity(body.velocity, tank.distance, max_speed)
    if anywhere(tank, tank.overshooting | (abs(tank.distance) < FULL_SPEED_DISTANCE)):
        note_overshoot(tank, velocity)
    tank.distance -= velocity
    body.velocity = velocity
    body.x += velocity * body.dx
    body.y += velocity * body.dy


@routine
def hit_wall(world: World, tank: Tank) -> None:
    """Back up along the heading; the axis that needs the longer way ends at its wall."""
    body = tank.body
    inside_x, inside_y = inside(body.x, world.width), inside(body.y, world.height)
    back_x = (inside_x - body.x) / body.dx if inside_x != body.x else 0.0
    back_y = (inside_y - body.y) / body.dy if inside_y != body.y else 0.0
    if minimum(abs(body.dx), abs(body.dy)) > 1e-15:  # on a compass point the engine only clamps
        if abs(back_x) > abs(back_y):
            inside_y = body.y + back_x * body.dy
        else:
            inside_x = body.x + back_y * body.dx
    body.x, body.y = inside(inside_x, world.width), inside(inside_y, world.height)
    change_energy(tank, -rules.wall_damage(body.velocity))
    body.velocity = tank.distance = 0.0
    tank.wall_hits += 1
    add_event(tank, percept.HIT_WALL)


@kernel
def inside(position: Floats, side: Floats) -> Floats:
    return clamp(position, rules.HALF_TANK, side - rules.HALF_TANK)


@routine
def ram(world: World, tank: Tank, other: Tank) -> None:
    body, undone = tank.body, other.ram_tick == world.tick
    box_x, box_y = (other.ram_x, other.ram_y) if undone else (other.body.x, other.body.y)
    if maximum(abs(body.x - box_x), abs(body.y - box_y)) >= rules.TANK_SIZE:
        return
    angle = heading_of(other.body.x - body.x, other.body.y - body.y)
    bearing = relative(angle - body.heading)
    if body.velocity * (QUARTER_TURN - abs(bearing)) <= 0.0:
        return
    tank.ram_tick, tank.ram_x, tank.ram_y = world.tick, body.x, body.y
    body.x -= body.velocity * body.dx
    body.y -= body.velocity * body.dy
    body.velocity = tank.distance = 0.0
    tank.rams += 1
    tank.damage_dealt += rules.RAM_DAMAGE
    tank.damage_points += rules.RAM_POINTS
    lose_energy(world, tank, rules.RAM_DAMAGE)
    lose_energy(world, other, rules.RAM_DAMAGE)
    if other.body.energy == 0.0:
        destroy(world, other)
        tank.bonus_points += rules.RAM_KILL_BONUS * tank.damage_dealt
    event = add_event(tank, percept.RAMMED)
    event.bearing, event.enemy_energy = bearing, other.body.energy
    event = add_event(other, percept.WAS_RAMMED)
    event.bearing = relative(math.pi + angle - other.body.heading)
    event.enemy_energy = body.energy


@routine
def drain(world: World, tank: Tank) -> None:
    if tank.body.energy == 0.0:
        destroy(world, tank)
    tank.body.energy -= rules.IDLE_DRAIN
    if tank.body.energy < rules.IDLE_DRAIN:
        halt(tank)


@kernel
def gap_between(tank: MaybeBlock[Tank], other: MaybeBlock[Tank]) -> Floats:
    """Of their centres, on the axis where it is greater."""
    return maximum(abs(tank.body.x - other.body.x), abs(tank.body.y - other.body.y))


@kernel
def move_tank(
    world: Block[World],
    tank: Block[Tank],
    other: Block[Tank],
    command: Block[CommandRecord],
    idle: Lanes,
) -> None:
    body = tank.body
    start_x, start_y = body.x, body.y
    tank.gun_heat = maximum(tank.gun_heat - rules.COOLING, 0.0)
    turn(world, tank, command)
    drive(tank, command.max_speed)
    outside = (inside(body.x, world.width) != body.x) | (inside(body.y, world.height) != body.y)
    for lane in lanes_where(tank, outside):
        hit_wall(at_lane(world, lane), at_lane(tank, lane))
    near = gap_between(tank, other) <= rules.TANK_SIZE + rules.MAX_SPEED
    for lane in lanes_where(tank, other.alive & near):
        ram(at_lane(world, lane), at_lane(tank, lane), at_lane(other, lane))
    tank.moved |= (body.x != start_x) | (body.y != start_y)
    for lane in lanes_where(tank, idle):
        drain(at_lane(world, lane), at_lane(tank, lane))
