"""A round from its start, one tick at a time, and what each robot is told of it."""

import math

from retro_env.jit.arithmetic import maximum
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import address_of, assign, wipe
from retro_env.jit.random import Random, uniform
from retro_env.jit.records import offset_of
from retro_env.jit.trig import absolute, heading_of, sincos
from retro_env.sim import rules
from retro_env.sim.bullets import fire, move_bullets
from retro_env.sim.percept import Percept
from retro_env.sim.radar import scan
from retro_env.sim.state import Orders, Tank, World
from retro_env.sim.tanks import move_tank

TANK_SCALARS = offset_of(Tank, "bullets")


@kernel
def place(tank: Tank, x: float, y: float, heading: float) -> None:
    wipe(address_of(tank), TANK_SCALARS)
    body = tank.body
    body.x, body.y, body.energy = x, y, rules.START_ENERGY
    body.heading = tank.gun_heading = tank.radar_heading = heading
    body.dx, body.dy = sincos(heading)
    tank.gun_heat, tank.alive = rules.START_GUN_HEAT, True


@routine
def start_round(world: World, random: Random) -> None:
    world.tick = world.idle_ticks = 0
    margin = rules.TANK_SIZE
    first, second = world.tanks[0].body, world.tanks[1].body
    while True:
        for index in range(2):
            x = margin + uniform(random) * (world.width - 2.0 * margin)
            y = margin + uniform(random) * (world.height - 2.0 * margin)
            place(world.tanks[index], x, y, uniform(random) * math.tau)
        if maximum(abs(first.x - second.x), abs(first.y - second.y)) >= rules.TANK_SIZE:
            return


@kernel
def round_over(world: World) -> bool:
    return not (world.tanks[0].alive & world.tanks[1].alive)


@kernel
def take_orders(world: World, tank: Tank, orders: Orders) -> None:
    tank.event_count = 0
    tank.box_x, tank.box_y = tank.body.x, tank.body.y
    if tank.body.energy > 0.0:
        tank.distance, tank.turn = orders.distance, orders.turn
        if (orders.fire > 0.0) & (tank.gun_heat == 0.0):
            fire(world, tank, orders.fire)


@kernel
def play_tick(world: World, first_orders: Orders, second_orders: Orders) -> None:
    first, second = world.tanks[0], world.tanks[1]
    take_orders(world, first, first_orders)
    take_orders(world, second, second_orders)
    move_bullets(world)

    idle = world.idle_ticks > rules.IDLE_TICKS
    gap = maximum(abs(first.body.x - second.body.x), abs(first.body.y - second.body.y))
    # The order of the tanks matters only if they can touch, so only then is it drawn.
    leader = int(gap < rules.TANK_SIZE + 2.0 * rules.MAX_SPEED and uniform(world.random) < 0.5)
    for position in range(2):
        index = position ^ leader
        if world.tanks[index].alive:
            orders = second_orders if index else first_orders
            move_tank(world, world.tanks[index], world.tanks[1 - index], orders, idle)

    first.bearing = heading_of(second.body.x - first.body.x, second.body.y - first.body.y)
    second.bearing = absolute(first.bearing + math.pi)
    scan(first, second)
    scan(second, first)
    world.tick += 1
    world.idle_ticks += 1
    if first.alive != second.alive:
        (first if first.alive else second).bonus_points += rules.SURVIVAL_POINTS


@kernel
def perceive(world: World, index: int, percept: Percept) -> None:
    """Fill in what changes from tick to tick."""
    tank, enemy = world.tanks[index], world.tanks[1 - index]
    percept.tick = world.tick
    assign(percept.me, tank.body)
    percept.gun_heading, percept.radar_heading = tank.gun_heading, tank.radar_heading
    percept.gun_heat = tank.gun_heat
    percept.scanned = tank.scanned
    if tank.scanned:
        assign(percept.enemy, enemy.body)
        percept.bearing = tank.bearing
    percept.won, percept.lost = tank.alive & (not enemy.alive), not tank.alive
    percept.event_count = tank.event_count
    for number in range(tank.event_count):
        assign(percept.events[number], tank.events[number])
