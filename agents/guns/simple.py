"""Guns that do not learn. Each fires power 2 whenever it can."""

from retro_env.control.aiming import aim_at
from retro_env.control.bot import NO_GUN, Gun, Part
from retro_env.control.mind import Mind
from retro_env.jit.arithmetic import ceil, clamp, maximum, minimum, sqrt
from retro_env.jit.decorators import kernel
from retro_env.jit.random import uniform
from retro_env.jit.records import Record
from retro_env.jit.trig import angle_of, sincos
from retro_env.sight.state import Sight
from retro_env.sight.walls import room, wall_distance
from retro_env.sim.rules import HALF_TANK, bullet_speed


def head_on(sight: Sight, mind: Mind) -> None:
    mind.shot.heading = mind.shot.bearing


@kernel
def heading_inside(sight: Sight, mind: Mind, x: float, y: float) -> float:
    x = clamp(x, HALF_TANK, sight.percept.width - HALF_TANK)
    y = clamp(y, HALF_TANK, sight.percept.height - HALF_TANK)
    return angle_of(x - mind.shot.x, y - mind.shot.y)


@kernel
def linear_heading(sight: Sight, mind: Mind) -> float:
    """Where the bullet first reaches the edge of a target that drives straight until a wall."""
    enemy, shot = sight.percept.enemy, mind.shot
    x, y = enemy.x - shot.x, enemy.y - shot.y
    step_x, step_y = enemy.velocity * enemy.dx, enemy.velocity * enemy.dy
    speed = bullet_speed(shot.power)
    receding = x * step_x + y * step_y - HALF_TANK * speed
    gap = maximum(x * x + y * y - HALF_TANK * HALF_TANK, 0.0)
    gain = speed * speed - enemy.velocity * enemy.velocity
    ticks = (receding + sqrt(receding * receding + gain * gap)) / gain
    ticks = ceil(minimum(ticks, room(sight.percept, enemy.x, enemy.y, step_x, step_y)))
    return heading_inside(sight, mind, enemy.x + ticks * step_x, enemy.y + ticks * step_y)


@kernel
def circular_heading(sight: Sight, mind: Mind) -> float:
    """The same for a target that keeps turning."""
    enemy, shot = sight.percept.enemy, mind.shot
    x, y, step_x, step_y = enemy.x, enemy.y, enemy.velocity * enemy.dx, enemy.velocity * enemy.dy
    sine, cosine = sincos(sight.enemy.turn_rate)
    speed, flown = bullet_speed(shot.power), HALF_TANK
    while flown * flown < (x - shot.x) * (x - shot.x) + (y - shot.y) * (y - shot.y):
        step_x, step_y = step_x * cosine + step_y * sine, step_y * cosine - step_x * sine
        x, y, flown = x + step_x, y + step_y, flown + speed
        if wall_distance(sight.percept, x, y) < -1e-6:
            break
    return heading_inside(sight, mind, x, y)


def linear(sight: Sight, mind: Mind) -> None:
    if mind.shot.soon:
        mind.shot.heading = linear_heading(sight, mind)


def circular(sight: Sight, mind: Mind) -> None:
    if mind.shot.soon:
        mind.shot.heading = circular_heading(sight, mind)


class Guess(Record):
    factor: float
    drawn_for: int  # the number of the shot, from 1


def random(sight: Sight, mind: Mind, guess: Guess) -> None:
    if guess.drawn_for != sight.enemy.shots + 1:
        guess.factor, guess.drawn_for = 2.0 * uniform(mind.random) - 1.0, sight.enemy.shots + 1
    aim_at(sight, mind, guess.factor)


NONE = NO_GUN
HEAD_ON = Gun(Part(head_on, waves=False), watchful=False)
LINEAR = Gun(Part(linear, waves=False), watchful=False)
CIRCULAR = Gun(Part(circular, waves=False), watchful=False)
RANDOM = Gun(Part(random))
