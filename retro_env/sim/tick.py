"""A round from its start, one tick at a time, and what each robot is told of it."""

import math

from retro_env.jit.annotations import Block, Bools, MaybeBlock
from retro_env.jit.blocks import anywhere, at_lane, lanes_where, masked
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import assign, clear
from retro_env.jit.random import Random, uniform
from retro_env.jit.trig import absolute, heading_of
from retro_env.sim import rules
from retro_env.sim.bullets import fire, move_bullets
from retro_env.sim.percept import Percept, fill
from retro_env.sim.radar import scan
from retro_env.sim.state import NEVER, CommandRecord, Tank, World
from retro_env.sim.tanks import gap_between, move_tank


@kernel
def place(tank: Tank, x: float, y: float, heading: float) -> None:
    clear(tank)
    fill(tank.body, x, y, heading, 0.0, rules.START_ENERGY)
    tank.gun_heading = tank.radar_heading = heading
    tank.start_energy = rules.START_ENERGY
    tank.gun_heat, tank.alive, tank.ram_tick = rules.START_GUN_HEAT, True, NEVER


@routine
def start_round(world: World, random: Random) -> None:
    world.tick = world.idle_ticks = world.bullet_count = 0
    world.next_crossing = NEVER
    margin = rules.TANK_SIZE
    while True:
        for index in range(2):
            x = margin + uniform(random) * (world.width - 2.0 * margin)
            y = margin + uniform(random) * (world.height - 2.0 * margin)
            place(world.tanks[index], x, y, uniform(random) * math.tau)
        if gap_between(world.tanks[0], world.tanks[1]) >= rules.TANK_SIZE:
            return


@kernel
def round_over(world: MaybeBlock[World]) -> Bools:
    return not (world.tanks[0].alive & world.tanks[1].alive)


@kernel
def take_command(world: Block[World], index: int, command: Block[CommandRecord]) -> None:
    tank = world.tanks[index]
    able = tank.body.energy > 0.0
    tank.event_count = 0
    obeying = masked(tank, able)
    obeying.distance, obeying.turn = command.distance, command.turn
    for lane in lanes_where(world, able & (command.fire > 0.0) & (tank.gun_heat == 0.0)):
        fire(at_lane(world, lane), index, at_lane(command, lane).fire)


@kernel
def move_tanks(
    world: Block[World], first_command: Block[CommandRecord], second_command: Block[CommandRecord]
) -> None:
    first, second = world.tanks[0], world.tanks[1]
    idle = world.idle_ticks > rules.IDLE_TICKS
    # The order of the tanks matters only if they can touch, so only then is it drawn.
    close = gap_between(first, second) < rules.TANK_SIZE + 2.0 * rules.MAX_SPEED
    world.swapped = False
    for lane in lanes_where(world, close):
        at_lane(world, lane).swapped = uniform(at_lane(world, lane).random) < 0.5
    for turn in range(3):  # tank 0 has its turn before tank 1's, or after it
        index = turn & 1
        tank, command = world.tanks[index], second_command if index else first_command
        moving = tank.alive & ((index == 1) | (world.swapped ^ (turn == 0)))
        if anywhere(tank, moving):
            move_tank(world, masked(tank, moving), world.tanks[1 - index], command, idle)


@kernel
def play_tick(
    world: Block[World], first_command: Block[CommandRecord], second_command: Block[CommandRecord]
) -> None:
    first, second = world.tanks[0], world.tanks[1]
    for index in range(2):
        take_command(world, index, second_command if index else first_command)
    move_bullets(world)
    move_tanks(world, first_command, second_command)

    x, y = second.body.x - first.body.x, second.body.y - first.body.y
    first.bearing = heading_of(x, y)
    second.bearing = absolute(first.bearing + math.pi)
    scan(first, second, x, y)
    scan(second, first, -x, -y)
    world.tick += 1
    world.idle_ticks += 1
    for lane in lanes_where(world, first.alive ^ second.alive):
        winner = at_lane(world, lane).tanks[int(at_lane(second, lane).alive)]
        winner.bonus_points += rules.SURVIVAL_POINTS


@kernel
def perceive(world: Block[World], index: int, percept: Block[Percept]) -> None:
    """Fill in what changes from tick to tick."""
    tank, enemy = world.tanks[index], world.tanks[1 - index]
    percept.tick = world.tick
    assign(percept.me, tank.body)
    percept.gun_heading, percept.radar_heading = tank.gun_heading, tank.radar_heading
    percept.gun_heat = tank.gun_heat
    percept.scanned = tank.scanned
    assign(masked(percept.enemy, tank.scanned), enemy.body)
    masked(percept, tank.scanned).bearing = tank.bearing
    percept.won, percept.lost = tank.alive & (not enemy.alive), not tank.alive
    percept.event_count = tank.event_count
    for lane in lanes_where(percept, tank.event_count > 0):
        for number in range(at_lane(tank, lane).event_count):
            assign(at_lane(percept, lane).events[number], at_lane(tank, lane).events[number])
