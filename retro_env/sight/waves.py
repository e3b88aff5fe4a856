"""Waves, and the GuessFactors on them."""

from retro_env.jit.annotations import Bools, Floats, MaybeBlock
from retro_env.jit.arithmetic import fma, sqrt, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.records import Record, f32
from retro_env.jit.trig import angle_of
from retro_env.sight.escape import escape_angles
from retro_env.sim.percept import Percept
from retro_env.sim.rules import bullet_power


class Wave(Record):
    """A shot that was, or could have been, aimed in `tick`, with what its target was doing then.

    A gun turns in the tick after it aims, and fires in the one after that. So the wave starts where
    the shooter stood a tick later, and in tick t its front has come `speed * (t - tick)`.

    Attributes:
        x, y: Where it starts.
        target_x, target_y: Where the target stood.
        speed: Of its bullet.
        tick: When it was aimed.
        direction: Of the target's orbit: 1 is clockwise.
        shooter_energy: When it was aimed.
        flight_time: The distance divided by the speed.
        lateral_velocity: The target's, across the line of fire and in `direction`.
        advancing_velocity: The target's, towards the shooter.
        acceleration: The target's change of speed.
        forward_mea, reverse_mea: The maximum escape angles, with and against `direction`.
        since_deceleration: Ticks since the target had slowed down.
        guess_factor: Where the target stood on the earlier wave that was then reaching it.
    """

    x: f32
    y: f32
    target_x: f32
    target_y: f32
    speed: f32
    tick: f32
    direction: f32
    shooter_energy: f32
    flight_time: f32
    lateral_velocity: f32
    advancing_velocity: f32
    acceleration: f32
    forward_mea: f32
    reverse_mea: f32
    since_deceleration: f32
    guess_factor: f32


@kernel
def power_of(wave: MaybeBlock[Wave]) -> Floats:
    """The power of a wave's bullet."""
    return bullet_power(wave.speed)


@kernel
def radius(wave: MaybeBlock[Wave], tick: Floats) -> Floats:
    return wave.speed * (tick - wave.tick)


@kernel
def squared_distance(wave: MaybeBlock[Wave], x: Floats, y: Floats) -> Floats:
    gap_x, gap_y = x - wave.x, y - wave.y
    return fma(gap_x, gap_x, gap_y * gap_y)


@kernel
def has_reached(wave: MaybeBlock[Wave], tick: Floats, x: Floats, y: Floats) -> Bools:
    front = radius(wave, tick)
    return front * front >= squared_distance(wave, x, y)


@kernel
def arrival(wave: MaybeBlock[Wave], tick: Floats, x: Floats, y: Floats) -> Floats:
    """Ticks from `tick` until the wave reaches (x, y)."""
    return sqrt(squared_distance(wave, x, y)) / wave.speed - (tick - wave.tick)


@kernel
def frame(wave: MaybeBlock[Wave], x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """(x, y) as the shooter saw it, not to scale: the target lies ahead and orbits to the right."""
    ahead_x, ahead_y = wave.target_x - wave.x, wave.target_y - wave.y
    x, y = x - wave.x, y - wave.y
    return (x * ahead_y - y * ahead_x) * wave.direction, x * ahead_x + y * ahead_y


@kernel
def offset_at(wave: MaybeBlock[Wave], x: Floats, y: Floats) -> Floats:
    """The angle from head-on to (x, y), positive in the orbit's direction."""
    right, ahead = frame(wave, x, y)
    return angle_of(right, ahead)


@kernel
def factor_of(wave: MaybeBlock[Wave], offset: Floats) -> Floats:
    """The GuessFactor of an offset. It lies beyond 1 where the target cannot get."""
    return offset / where(offset >= 0.0, wave.forward_mea, wave.reverse_mea)


@kernel
def offset_of_factor(wave: MaybeBlock[Wave], factor: Floats) -> Floats:
    return factor * where(factor >= 0.0, wave.forward_mea, wave.reverse_mea)


@kernel
def guess_factor(wave: MaybeBlock[Wave], x: Floats, y: Floats) -> Floats:
    """The GuessFactor of the point (x, y) on a wave."""
    return factor_of(wave, offset_at(wave, x, y))


@kernel
def set_escape_angles(wave: MaybeBlock[Wave], percept: MaybeBlock[Percept]) -> None:
    gap_x, gap_y = wave.target_x - wave.x, wave.target_y - wave.y
    wave.forward_mea, wave.reverse_mea = escape_angles(
        percept, wave.x, wave.y, gap_x, gap_y, wave.speed, wave.direction, wave.lateral_velocity
    )


@routine
def retime(wave: Wave, percept: Percept, speed: float) -> None:
    """Make a wave that of a bullet of another speed."""
    if abs(speed - wave.speed) >= 1e-4:
        wave.flight_time *= wave.speed / speed
        wave.speed = speed
        set_escape_angles(wave, percept)
