"""The gun and the radar, around a gun part's choice of heading."""

from retro_env.control.mind import Mind
from retro_env.control.steering import rotate
from retro_env.jit.annotations import Block, Bools, Floats, MaybeBlock
from retro_env.jit.arithmetic import clamp, copysign, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import assign
from retro_env.jit.trig import relative
from retro_env.sight.state import Sight, wave_of
from retro_env.sight.waves import Wave, offset_of_factor, retime
from retro_env.sim import rules
from retro_env.sim.state import CommandRecord
from retro_env.sim.tanks import next_velocity

ON_AIM = 4.0  # pixels off at the enemy's distance
STALE_SCAN = 8  # a full turn of the radar
RADAR_OVERSHOOT = 17.0  # pixels; the two tanks move at most 16 apart in a tick


@kernel
def effect(sight: MaybeBlock[Sight], command: MaybeBlock[CommandRecord]) -> tuple[Floats, Floats]:
    """The next velocity and this tick's turn."""
    velocity = sight.percept.me.velocity
    limit = rules.turn_limit(velocity)
    after = next_velocity(velocity, command.distance, command.max_speed)
    return after, clamp(command.turn, -limit, limit)


@kernel
def start_shot(
    sight: MaybeBlock[Sight], mind: MaybeBlock[Mind], step_x: Floats, step_y: Floats
) -> None:
    """Start a shot from one step away from where we stand."""
    shot = mind.shot
    shot.x, shot.y = sight.percept.me.x + step_x, sight.percept.me.y + step_y
    across = step_y * sight.dx - step_x * sight.dy
    tangent = clamp(across / (sight.distance - step_x * sight.dx - step_y * sight.dy), -0.5, 0.5)
    shot.bearing = sight.bearing + tangent * (1.0 - tangent * tangent * (1.0 / 3.0))
    shot.heading = shot.bearing + mind.lead * sight.enemy.direction


@routine
def prepare_shot(sight: MaybeBlock[Sight], mind: MaybeBlock[Mind], power: Floats) -> None:
    """Call once the movement is decided, since the shot starts where that takes us."""
    percept, command, shot = sight.percept, mind.command, mind.shot
    me, seen = percept.me, sight.scan_age < STALE_SCAN
    velocity, turn = effect(sight, command)
    dx, dy = rotate(me.dx, me.dy, turn)
    start_shot(sight, mind, velocity * dx, velocity * dy)
    waiting = seen & (me.energy > 0.0) & (not firing(sight, mind))
    shot.due = waiting & (percept.gun_heat <= rules.COOLING)
    shot.soon = waiting & (percept.gun_heat < 4.5 * rules.COOLING)
    shot.power = power


@kernel
def firing(sight: MaybeBlock[Sight], mind: MaybeBlock[Mind]) -> Bools:
    """Whether the shot prepared a tick ago leaves now."""
    error = abs(relative(mind.aimed_heading - sight.percept.gun_heading)) * sight.distance
    return (mind.aimed_power > 0.0) & (sight.percept.gun_heat == 0.0) & (error < ON_AIM)


@kernel
def shot_wave(sight: Sight, mind: Mind, wave: Wave) -> None:
    """Make `wave` that of the shot being prepared: this tick's, at the shot's place and power."""
    assign(wave, wave_of(sight.enemy, sight.percept.tick))
    wave.x, wave.y = mind.shot.x, mind.shot.y
    retime(wave, sight.percept, rules.bullet_speed(mind.shot.power))


@kernel
def aim_on(wave: MaybeBlock[Wave], mind: MaybeBlock[Mind], factor: Floats) -> None:
    """Aim at a GuessFactor of a `shot_wave`."""
    mind.shot.heading = mind.shot.bearing + wave.direction * offset_of_factor(wave, factor)


@kernel
def factor_scale(wave: MaybeBlock[Wave], mind: MaybeBlock[Mind]) -> Floats:
    """A cheap stand-in for `shot_wave`: escape angles grow with the flight time."""
    return wave.speed / rules.bullet_speed(mind.shot.power)


@kernel
def aim_at(sight: MaybeBlock[Sight], mind: MaybeBlock[Mind], factor: Floats) -> None:
    """Aim the next shot at a GuessFactor: 0 is head-on, and 1 is as far ahead as it can get."""
    wave = wave_of(sight.enemy, sight.percept.tick)
    aim_on(wave, mind, factor * factor_scale(wave, mind))


@kernel
def note_lead(sight: Block[Sight], mind: Block[Mind]) -> None:
    shot = mind.shot
    lead = relative(shot.heading - shot.bearing) * sight.enemy.direction
    mind.lead = where(shot.due, lead, mind.lead)


@kernel
def operate_gun(sight: Block[Sight], mind: Block[Mind]) -> None:
    """Fire the shot that was prepared a tick ago, and turn to the next."""
    shot = mind.shot
    mind.command.fire = firing(sight, mind) * mind.aimed_power
    mind.command.gun_turn = relative(shot.heading - sight.percept.gun_heading)
    mind.aimed_heading, mind.aimed_power = shot.heading, shot.due * shot.power
    note_lead(sight, mind)


@kernel
def lock_radar(sight: Block[Sight], mind: Block[Mind]) -> None:
    """Sweep across the enemy every tick; without a scan, spin until it is found."""
    turn = relative(sight.bearing - sight.percept.radar_heading)
    steered = sight.percept.scanned | (sight.percept.tick == 0)
    mind.radar_side = where(steered, copysign(1.0, turn), mind.radar_side)
    spin = mind.radar_side * 2.0 * rules.MAX_RADAR_TURN
    sweep = turn + mind.radar_side * RADAR_OVERSHOOT / sight.distance
    mind.command.radar_turn = where(sight.percept.scanned, sweep, spin)
