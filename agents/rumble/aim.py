"""The guns that are formulas or statistics, and the virtual-gun array that chooses among them."""

import numpy as np

from retro_env.agents.guns.simple import circular_heading, linear_heading
from retro_env.agents.rumble import traits
from retro_env.agents.rumble.segments import VisitCounts, count_visit, most_visited
from retro_env.agents.rumble.traits import Member
from retro_env.control.aiming import shot_wave
from retro_env.control.mind import Mind
from retro_env.jit.arithmetic import sqrt
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.records import Record, array, f32
from retro_env.jit.trig import angle_of, relative
from retro_env.sight.state import LOGGED_TICKS, Sight, wave_of
from retro_env.sight.waves import Wave, offset_at
from retro_env.sim.rules import HALF_TANK, MAX_SPEED, bullet_speed

MAX_VIRTUAL_GUNS = traits.ANTI_SURFER + 1
ANTI_SURFER_RETENTION = 0.7  # a surfer leaves the places where it was, so old visits mislead
RATING_RETENTION = 0.99
TRAIL = 0.3  # the share of a lead by which a slow gun lags behind


class Statistics(Record):
    wave: Wave  # of the shot being aimed
    mean_velocity: float  # lateral and clockwise
    ratings: list[float] = array(float, MAX_VIRTUAL_GUNS)
    # By the tick of a wave: whether it carried a bullet, and each virtual gun's offset on it.
    fired: list[int] = array(np.uint8, LOGGED_TICKS)
    offsets: list[list[float]] = array(f32, LOGGED_TICKS, MAX_VIRTUAL_GUNS)
    all_waves: VisitCounts
    real_waves: VisitCounts


@kernel
def lead_for(mind: Mind, lateral_velocity: float) -> float:
    """The angle that meets a target that keeps this velocity, walls or not."""
    speed = bullet_speed(mind.shot.power)
    return angle_of(lateral_velocity, sqrt(speed * speed - lateral_velocity * lateral_velocity))


@kernel
def rate_guns(statistics: Statistics, wave: Wave, offset: float, guns: int) -> None:
    aimed = statistics.offsets[int(wave.tick) & (LOGGED_TICKS - 1)]
    for gun in range(guns):
        hit = abs(aimed[gun] - offset) * wave.flight_time * wave.speed < HALF_TANK
        statistics.ratings[gun] = statistics.ratings[gun] * RATING_RETENTION + hit


@routine
def observe(sight: Sight, statistics: Statistics, member: Member) -> None:
    """Call in each tick with a scan."""
    track, enemy, tick = sight.enemy, sight.percept.enemy, sight.percept.tick
    statistics.mean_velocity += (track.lateral_velocity - statistics.mean_velocity) / member.window
    if member.gun not in (traits.SEGMENTED, traits.ANTI_SURFER, traits.VIRTUAL):
        return
    statistics.fired[(tick - 2) & (LOGGED_TICKS - 1)] = track.shot_tick == tick - 2
    for aimed in range(track.newly_arrived, track.in_flight):
        wave, segments = wave_of(track, aimed), int(member.segments)
        offset = offset_at(wave, enemy.x, enemy.y)
        count_visit(statistics.all_waves, wave, segments, offset, 1.0)
        if statistics.fired[aimed & (LOGGED_TICKS - 1)]:
            count_visit(statistics.real_waves, wave, segments, offset, ANTI_SURFER_RETENTION)
            rate_guns(statistics, wave, offset, int(member.virtual_guns))


@routine
def offset_of_gun(
    sight: Sight, mind: Mind, statistics: Statistics, member: Member, gun: int, chance: float
) -> float:
    """A gun's angle from head-on, clockwise. `chance` is drawn from -1 to 1 for each shot."""
    track, bearing = sight.enemy, mind.shot.bearing
    if gun == traits.LINEAR:
        return relative(linear_heading(sight, mind) - bearing)
    if gun == traits.CIRCULAR:
        return relative(circular_heading(sight, mind) - bearing)
    if gun == traits.AVERAGED:
        return member.lead * lead_for(mind, statistics.mean_velocity)
    if gun == traits.TRAILING:
        return -TRAIL * member.lead * lead_for(mind, track.lateral_velocity)
    if gun == traits.RANDOM:
        return chance * member.lead * lead_for(mind, MAX_SPEED)
    if gun == traits.RANDOM_LEAD:
        return abs(chance) * member.lead * lead_for(mind, track.lateral_velocity)
    if gun in (traits.SEGMENTED, traits.ANTI_SURFER):
        counts = statistics.all_waves if gun == traits.SEGMENTED else statistics.real_waves
        shot_wave(sight, mind, statistics.wave)
        return track.direction * most_visited(counts, statistics.wave, int(member.segments))
    return 0.0


@kernel
def offset_of_best_gun(sight: Sight, mind: Mind, statistics: Statistics, member: Member) -> float:
    """Ask every virtual gun, and follow the one that would have hit most often of late."""
    offsets, best = statistics.offsets[sight.percept.tick & (LOGGED_TICKS - 1)], 0
    for gun in range(int(member.virtual_guns)):
        offset = offset_of_gun(sight, mind, statistics, member, gun, 0.0)
        offsets[gun] = offset * sight.enemy.direction
        if statistics.ratings[gun] >= statistics.ratings[best]:
            best = gun
    return offsets[best] * sight.enemy.direction
