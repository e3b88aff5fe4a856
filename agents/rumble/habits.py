"""Movements that follow a habit: legs, pauses and reversals, with more or less care for walls."""

import math

from retro_env.agents.movement import simple
from retro_env.agents.rumble import traits
from retro_env.agents.rumble.traits import Member
from retro_env.control.mind import Mind
from retro_env.control.steering import FAR, approach_for, drive_along, gear_and_turn, orbit
from retro_env.jit.arithmetic import clamp, copysign, maximum, minimum, sqrt, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.random import uniform
from retro_env.jit.records import Record
from retro_env.jit.trig import sincos
from retro_env.sight.state import Sight, enemy_power
from retro_env.sight.walls import room
from retro_env.sim.percept import HIT_WALL, RAMMED
from retro_env.sim.rules import HALF_TANK, MAX_SPEED

USUAL_DISTANCE = 450.0  # at which a random leg has its stated length; it scales with flight time
BRAKING_ROOM = 30.0
DIVING = 0.5  # the share of its speed at which a tank counts as driving at the enemy
LEAST_LEG = 4.0  # ticks in which a reversal at a wall is not taken back
FAIR_TRIAL = 30  # enemy shots that a movement is given before it can be judged
FLAT_LEG = 16.0  # random legs of this mean length spread a tank's GuessFactors about evenly
LURKING_PLACES = 4  # that a lurker compares before each dash
LURKING_MARGIN = 40.0
ARRIVED = 15.0  # px

lap, wander, charge = routine(simple.walls), routine(simple.wanderer), routine(simple.rammer)


class Habit(Record):
    direction: float  # of the orbit, or the gear
    speed: float
    age: float  # of the leg, in ticks
    length: float  # of the leg, in ticks; of a stop-and-go hop, the px that are left
    rest: float  # ticks until it drives on
    shots_seen: int
    hits_seen: int
    goal: simple.Waypoint


@kernel
def start_leg(mind: Mind, habit: Habit, member: Member) -> None:
    even = member.reversals == traits.REGULAR
    habit.age, habit.speed = 0.0, member.speed * (1.0 - member.speed_spread * uniform(mind.random))
    habit.length = member.leg * where(even, 1.0, 0.2 + 1.6 * uniform(mind.random))
    habit.rest = member.pause * where(even, 1.0, 2.0 * uniform(mind.random))


@kernel
def blocked(sight: Sight, habit: Habit, member: Member) -> bool:
    """Whether it has hit something, or sees that it is about to hit a wall."""
    percept, me = sight.percept, sight.percept.me
    for index in range(percept.event_count):
        kind = percept.events[index].kind
        if kind == HIT_WALL or kind == RAMMED:  # noqa: SIM109
            return True
    if member.wall_habit == traits.CRASH or me.velocity == 0.0 or habit.age < LEAST_LEG:
        return False
    gear = copysign(1.0, me.velocity)
    if member.wall_habit >= traits.SMOOTH and member.movement >= traits.ORBIT:
        closing = gear * (me.dx * sight.dx + me.dy * sight.dy)
        wary = member.wall_habit == traits.WARY and sight.distance < member.distance
        return wary and closing > DIVING and habit.age > 2.0 * LEAST_LEG
    return room(percept, me.x, me.y, gear * me.dx, gear * me.dy) < BRAKING_ROOM


@kernel
def leg_is_over(sight: Sight, mind: Mind, habit: Habit, member: Member) -> bool:
    rule, fired_at = member.reversals, sight.own.shots != habit.shots_seen
    if rule == traits.AT_RANDOM:
        mean = member.leg * maximum(sight.distance, 0.5 * USUAL_DISTANCE) / USUAL_DISTANCE
        return uniform(mind.random) * mean < 1.0
    if rule == traits.WHEN_HIT:
        return sight.own.hits != habit.hits_seen
    if rule in (traits.EACH_SHOT, traits.SOME_SHOTS):
        return fired_at
    return rule != traits.NEVER and habit.age >= habit.length


@kernel
def pace(sight: Sight, mind: Mind, habit: Habit, member: Member) -> float:
    """Rest, drive on or start a new leg. Returns the speed."""
    if habit.rest > 0.0:
        habit.rest -= 1.0
        return 0.0
    habit.age += 1.0
    stuck = blocked(sight, habit, member)
    if stuck or leg_is_over(sight, mind, habit, member):
        if stuck or member.reversals != traits.SOME_SHOTS or uniform(mind.random) < 0.5:
            habit.direction = -habit.direction
        start_leg(mind, habit, member)
    return habit.speed


@kernel
def circle_enemy(sight: Sight, mind: Mind, habit: Habit, member: Member, speed: float) -> None:
    approach = member.pull * approach_for(sight.distance, member.distance)
    if member.wall_habit >= traits.SMOOTH:
        orbit(sight, mind.command, habit.direction, approach, speed)
    else:
        across = sqrt(1.0 - approach * approach) * habit.direction
        x, y = sight.dx * approach - sight.dy * across, sight.dy * approach + sight.dx * across
        drive_along(sight, mind.command, x, y, speed)


@kernel
def stop_and_go(sight: Sight, mind: Mind, habit: Habit, member: Member) -> None:
    """Hop after each enemy shot, and stand still while the next is aimed."""
    habit.age += 1.0
    habit.length = maximum(habit.length - abs(sight.percept.me.velocity), 0.0)
    if sight.own.shots != habit.shots_seen:
        # A weak gun is soon cool again.
        habit.length = simple.HOP * (0.5 + enemy_power(sight) / 6.0)
    if blocked(sight, habit, member):
        habit.direction, habit.age = -habit.direction, 0.0
    circle_enemy(sight, mind, habit, member, MAX_SPEED)
    mind.command.distance = copysign(habit.length, mind.command.distance)


@kernel
def go_to(sight: Sight, mind: Mind, x: float, y: float) -> float:
    """Drive to a point and stop there. Returns how far it is."""
    me, command = sight.percept.me, mind.command
    x, y = x - me.x, y - me.y
    gap = maximum(sqrt(x * x + y * y), 1.0)
    gear, command.turn = gear_and_turn(me.dx, me.dy, x / gap, y / gap)
    command.distance, command.max_speed = gear * gap * (1.0 - abs(command.turn)), MAX_SPEED
    return gap


@kernel
def lurk(sight: Sight, mind: Mind, habit: Habit, member: Member) -> None:
    """Dash to the least risky of a few places nearby: far from the enemy, and not in line with it.

    This is how robots made for melee move, and it leads them into the corners.
    """
    percept, me, goal = sight.percept, sight.percept.me, habit.goal
    goal.patience -= 1.0
    if goal.patience > 0.0 and go_to(sight, mind, goal.x, goal.y) > ARRIVED:
        return
    start_leg(mind, habit, member)
    least, reach = math.inf, ARRIVED + habit.length * MAX_SPEED
    for _ in range(LURKING_PLACES):
        dx, dy = sincos(math.tau * uniform(mind.random))
        x = clamp(me.x + reach * dx, LURKING_MARGIN, percept.width - LURKING_MARGIN)
        y = clamp(me.y + reach * dy, LURKING_MARGIN, percept.height - LURKING_MARGIN)
        gap_x, gap_y = x - percept.enemy.x, y - percept.enemy.y
        risk = (1.0 + abs(dx * sight.dx + dy * sight.dy)) / (gap_x * gap_x + gap_y * gap_y + 1.0)
        if risk < least:
            least, goal.x, goal.y = risk, x, y
    goal.patience = 3.0 * habit.length


@kernel
def roam(sight: Sight, mind: Mind, habit: Habit, member: Member) -> None:
    """The movements that go from place to place, where a leg ends on arrival."""
    command, patience = mind.command, habit.goal.patience
    habit.rest -= 1.0
    if habit.rest >= 0.0:
        command.distance = command.turn = 0.0
        return
    if member.movement == traits.LURK:
        lurk(sight, mind, habit, member)
    elif member.movement == traits.WANDER:
        wander(sight, mind, habit.goal)
        if habit.goal.patience >= patience:
            start_leg(mind, habit, member)
    else:
        was_driving = command.distance != 0.0
        lap(sight, mind)
        if was_driving and command.distance == 0.0:
            start_leg(mind, habit, member)
    command.max_speed = minimum(command.max_speed, habit.speed)


@kernel
def give_up_habit(member: Member) -> None:
    """Many robots try a trick that beats simple guns, and move at random once it fails."""
    member.movement, member.reversals, member.leg = traits.ORBIT, traits.AT_RANDOM, FLAT_LEG
    member.speed, member.pause, member.tolerance = MAX_SPEED, 0.0, 1.0


@routine
def follow_habit(sight: Sight, mind: Mind, habit: Habit, member: Member) -> None:
    percept, command, own, kind = sight.percept, mind.command, sight.own, member.movement
    if percept.tick == 0 or habit.direction == 0.0:
        habit.direction, habit.goal.patience = copysign(1.0, uniform(mind.random) - 0.5), 0.0
        start_leg(mind, habit, member)
    if kind in (traits.CIRCLES, traits.SHUTTLE):
        command.max_speed = pace(sight, mind, habit, member)
        command.distance = habit.direction * FAR
        command.turn = where(kind == traits.CIRCLES, math.radians(member.turn_rate), 0.0)
    elif kind in (traits.WALLS, traits.WANDER, traits.LURK):
        roam(sight, mind, habit, member)
    elif kind == traits.ORBIT:
        circle_enemy(sight, mind, habit, member, pace(sight, mind, habit, member))
    elif kind == traits.STOP_AND_GO:
        stop_and_go(sight, mind, habit, member)
    elif kind == traits.MIRROR:
        x = clamp(percept.width - percept.enemy.x, 2.0 * HALF_TANK, percept.width - 2.0 * HALF_TANK)
        y = percept.height - percept.enemy.y
        go_to(sight, mind, x, clamp(y, 2.0 * HALF_TANK, percept.height - 2.0 * HALF_TANK))
    elif kind == traits.RAM:
        charge(sight, mind)
    habit.shots_seen, habit.hits_seen = own.shots, own.hits
    if traits.ORBIT <= kind <= traits.MIRROR and own.hits > member.tolerance * (
        own.shots + FAIR_TRIAL
    ):
        give_up_habit(member)
