"""Movements that do not learn."""

from retro_env.control.bot import Part
from retro_env.control.mind import Mind
from retro_env.control.steering import FAR, approach_for, drive_along, keep_orbit, orbit
from retro_env.jit.arithmetic import clamp, copysign, maximum, minimum, rint, sqrt, where
from retro_env.jit.random import uniform
from retro_env.jit.records import Record
from retro_env.jit.trig import QUARTER_TURN
from retro_env.sight.state import Sight, enemy_power
from retro_env.sight.walls import room
from retro_env.sim import rules

ORBIT_DISTANCE = 400.0
REVERSAL_CHANCE = 0.04
SPINNER_SPEED = 5.0
SWING_TICKS = 22  # each way: about 110 px
WAYPOINT_MARGIN = 60.0
HOP = 48.0  # far enough to clear a bullet, and over before the next is aimed


def still(sight: Sight, mind: Mind) -> None:
    mind.command.distance = 0.0


def walls(sight: Sight, mind: Mind) -> None:
    """Face a compass point, drive up to the wall, turn right."""
    me, command = sight.percept.me, mind.command
    quarters = me.heading / QUARTER_TURN
    askew = (rint(quarters) - quarters) * QUARTER_TURN
    ahead = room(sight.percept, me.x, me.y, me.dx, me.dy) - 4.0
    command.max_speed, command.distance = rules.MAX_SPEED, 0.0
    if abs(askew) > 1e-6:
        command.turn = askew % QUARTER_TURN
    elif ahead > 0.5 and (me.velocity != 0.0 or sight.distance > 1.6 * rules.TANK_SIZE):
        command.turn, command.distance = 0.0, ahead
    else:
        command.turn = QUARTER_TURN


def spinner(sight: Sight, mind: Mind) -> None:
    command = mind.command
    command.distance, command.max_speed, command.turn = FAR, SPINNER_SPEED, rules.MAX_BODY_TURN


class Waypoint(Record):
    x: float
    y: float
    patience: float  # ticks until it gives up on a point that it cannot reach


def wanderer(sight: Sight, mind: Mind, goal: Waypoint) -> None:
    percept = sight.percept
    x, y = goal.x - percept.me.x, goal.y - percept.me.y
    goal.patience -= 1.0
    if percept.tick == 0 or goal.patience < 0.0 or maximum(abs(x), abs(y)) < 30.0:
        goal.x = WAYPOINT_MARGIN + uniform(mind.random) * (percept.width - 2.0 * WAYPOINT_MARGIN)
        goal.y = WAYPOINT_MARGIN + uniform(mind.random) * (percept.height - 2.0 * WAYPOINT_MARGIN)
        x, y = goal.x - percept.me.x, goal.y - percept.me.y
        goal.patience = 30.0 + (abs(x) + abs(y)) / rules.MAX_SPEED
    scale = 1.0 / maximum(sqrt(x * x + y * y), 1.0)
    drive_along(sight, mind.command, x * scale, y * scale, rules.MAX_SPEED)
    # Slowing into a sharp turn keeps it off the walls.
    mind.command.max_speed = rules.MAX_SPEED * (1.0 - 0.7 * abs(mind.command.turn))


def oscillator(sight: Sight, mind: Mind) -> None:
    direction = 1.0 - 2.0 * (sight.percept.tick // SWING_TICKS & 1)
    keep_orbit(mind, direction, 0.5 * approach_for(sight.distance, ORBIT_DISTANCE))


def orbiter(sight: Sight, mind: Mind) -> None:
    chance = where(sight.percept.tick == 0, 0.5, REVERSAL_CHANCE)
    direction = copysign(1.0, mind.course.direction * (uniform(mind.random) - chance))
    keep_orbit(mind, direction, approach_for(sight.distance, ORBIT_DISTANCE))


class Hop(Record):
    left: float  # distance
    shots_seen: int


def stop_and_go(sight: Sight, mind: Mind, hop: Hop) -> None:
    """Standing still whenever the enemy aims, it makes simple guns fire head-on."""
    hop.left = maximum(hop.left - abs(sight.percept.me.velocity), 0.0)
    if sight.own.shots != hop.shots_seen or not sight.percept.scanned:
        heat = rules.heat_of_firing(enemy_power(sight))
        hop.left, hop.shots_seen = minimum(HOP, 70.0 * (heat - 0.75)), sight.own.shots
    orbit(sight, mind.command, 1.0, approach_for(sight.distance, ORBIT_DISTANCE))
    mind.command.distance = copysign(hop.left, mind.command.distance)


def rammer(sight: Sight, mind: Mind) -> None:
    """Drive at where the enemy will be shortly."""
    percept = sight.percept
    me, enemy = percept.me, percept.enemy
    lead = enemy.velocity * minimum(sight.distance / (2.0 * rules.MAX_SPEED), 20.0)
    x = clamp(enemy.x + lead * enemy.dx, rules.HALF_TANK, percept.width - rules.HALF_TANK) - me.x
    y = clamp(enemy.y + lead * enemy.dy, rules.HALF_TANK, percept.height - rules.HALF_TANK) - me.y
    scale = 1.0 / maximum(sqrt(x * x + y * y), 1.0)
    drive_along(sight, mind.command, x * scale, y * scale, rules.MAX_SPEED)


STILL = Part(still, waves=False)
WALLS = Part(walls, waves=False)
SPINNER = Part(spinner, waves=False)
WANDERER = Part(wanderer, waves=False)
OSCILLATOR = Part(oscillator, waves=False)
ORBITER = Part(orbiter, waves=False)
STOP_AND_GO = Part(stop_and_go)
RAMMER = Part(rammer, waves=False)
