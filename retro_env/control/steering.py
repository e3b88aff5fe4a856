"""Driving without trigonometry. The kernels that take lanes also serve movement prediction."""

from retro_env.control.mind import Course, Mind
from retro_env.jit.annotations import Floats, MaybeBlock
from retro_env.jit.arithmetic import clamp, copysign, fma, sqrt, times_sign
from retro_env.jit.decorators import kernel, routine
from retro_env.sight.state import Sight
from retro_env.sight.walls import smooth
from retro_env.sim.percept import Percept
from retro_env.sim.rules import HALF_TANK, MAX_SPEED
from retro_env.sim.state import CommandRecord

STICK = 130.0  # how far ahead wall smoothing looks; at full speed a tank turns on a 115 px radius
WALL_MARGIN = HALF_TANK + 2.0
FAR = 1000.0


@kernel
def stick_for(
    direction: Floats, approach: Floats, length: Floats = STICK
) -> tuple[Floats, Floats, Floats]:
    """The stick's length across and along the line to an orbit's centre, and the direction.

    `approach` is the sine of the attack angle.
    """
    return length * sqrt(1.0 - approach * approach) * direction, length * approach, direction


@kernel
def orbit_course(
    percept: MaybeBlock[Percept],
    x: Floats,
    y: Floats,
    dx: Floats,
    dy: Floats,
    stick: tuple[Floats, Floats, Floats],
    length: Floats = STICK,
) -> tuple[Floats, Floats]:
    """The unit vector to drive along from (x, y), round a centre that lies towards (dx, dy)."""
    across, towards, direction = stick
    stick_x, stick_y = fma(dx, towards, -dy * across), fma(dy, towards, dx * across)
    stick_x, stick_y = smooth(percept, WALL_MARGIN, x, y, stick_x, stick_y, direction)
    return stick_x * (1.0 / length), stick_y * (1.0 / length)


@kernel
def seen_from(dx: Floats, dy: Floats, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """How far (x, y) points ahead of a heading, and to its right."""
    return fma(dx, x, dy * y), fma(x, dy, -y * dx)


@kernel
def gear_and_turn(
    dx: Floats, dy: Floats, course_x: Floats, course_y: Floats
) -> tuple[Floats, Floats]:
    """The gear (1 or -1) and the turn that put the nearer end of a tank on a course.

    The turn is given as its sine, which is within 0.5% of any that a tick allows.
    """
    ahead, aside = seen_from(dx, dy, course_x, course_y)
    return copysign(1.0, ahead), times_sign(aside, ahead)


@kernel
def rotate(dx: Floats, dy: Floats, turn: Floats) -> tuple[Floats, Floats]:
    """A heading's vector after one tick's turn, by series."""
    square = turn * turn
    sine, cosine = fma(turn * square, -1.0 / 6.0, turn), fma(square, -0.5, 1.0)
    return fma(dx, cosine, dy * sine), fma(dy, cosine, -dx * sine)


@kernel
def drive_along(
    sight: MaybeBlock[Sight],
    command: MaybeBlock[CommandRecord],
    course_x: Floats,
    course_y: Floats,
    speed: Floats,
) -> None:
    """Drive along a unit vector, in reverse if that takes less turning."""
    gear, command.turn = gear_and_turn(sight.percept.me.dx, sight.percept.me.dy, course_x, course_y)
    command.distance, command.max_speed = gear * FAR, speed


@kernel
def orbit(
    sight: MaybeBlock[Sight],
    command: MaybeBlock[CommandRecord],
    direction: Floats,
    approach: Floats,
    speed: Floats = MAX_SPEED,
) -> None:
    """Circle the enemy, clockwise for direction 1, and slide along walls."""
    me, stick = sight.percept.me, stick_for(direction, approach)
    x, y = orbit_course(sight.percept, me.x, me.y, sight.dx, sight.dy, stick)
    drive_along(sight, command, x, y, speed)


@routine
def steer(
    sight: MaybeBlock[Sight], command: MaybeBlock[CommandRecord], course: MaybeBlock[Course]
) -> None:
    orbit(sight, command, course.direction, course.approach, course.speed)


@kernel
def keep_orbit(mind: Mind, direction: float, approach: float, speed: float = MAX_SPEED) -> None:
    """Circle the enemy from now on, and slide along walls.

    `direction` is 1 for clockwise and -1 for the other way. `approach` is from -1 (straight away)
    to 1 (straight at it). The steering is worked out after the part, for eight duels at once.
    """
    mind.course.direction, mind.course.approach, mind.course.speed = direction, approach, speed


@kernel
def approach_for(distance: float, wanted: float) -> float:
    """The `approach` that brings an orbit from `distance` to the `wanted` one."""
    return clamp((distance - wanted) * (1.0 / 250.0), -0.7, 0.7)
