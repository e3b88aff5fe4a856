"""A member's gun: when it fires, how hard, and how well it does what its aim says."""

import math
from typing import Any

import numpy as np

from retro_env.agents.guns import knn
from retro_env.agents.guns.power import finishing_power
from retro_env.agents.rumble import traits
from retro_env.agents.rumble.aim import Statistics, observe, offset_of_best_gun, offset_of_gun
from retro_env.agents.rumble.mix import Draw, Population, draw_for_battle
from retro_env.agents.rumble.patterns import (
    Log,
    lateral_pattern_heading,
    log_tick,
    pattern_heading,
)
from retro_env.agents.rumble.traits import Member
from retro_env.control.bot import Gun, Part
from retro_env.control.mind import Mind
from retro_env.jit.arithmetic import clamp, minimum, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import viewer, wipe
from retro_env.jit.random import uniform
from retro_env.jit.records import Array, Record, array, new
from retro_env.jit.trig import relative
from retro_env.sight.state import Sight
from retro_env.sim.rules import MAX_BODY_TURN, MAX_POWER, MIN_POWER

USUAL_DISTANCE = 400.0  # at which a power that goes by distance is the usual one
CLOSE = 300.0  # within which a stepped power is the greatest
OVERLAID = (Statistics, Log, knn.Memory)
WIPED_BYTES = max(kind.wiped_bytes for kind in OVERLAID)
statistics_at, log_at, neighbours_at = map(viewer, OVERLAID)
aim_by_neighbours = routine(knn.knn)


class NextShot(Record):
    """What is left to chance is drawn once a shot, so that the gun can settle on its aim."""

    number: int  # from 1
    wait: float  # ticks
    power_scale: float
    error: float
    chance: float  # from -1 to 1, for the guns that aim at random


class Memory(Record):
    draw: Draw
    next_shot: NextShot
    # A member needs only one of the OVERLAID records, so they all lie here.
    overlay: Array = array(np.uint8, max(kind.dtype.itemsize for kind in OVERLAID), wiped=False)


class Parameters(Record):
    population: Population
    tuning: knn.Tuning


@kernel
def plan_shot(sight: Sight, mind: Mind, shot: NextShot, member: Member) -> None:
    shot.number = sight.enemy.shots + 1
    shot.wait = member.hesitation * 2.0 * uniform(mind.random)
    shot.power_scale = 0.4 + 1.2 * uniform(mind.random)
    shot.error = math.radians(member.aim_error) * (uniform(mind.random) - uniform(mind.random))
    shot.chance = 2.0 * uniform(mind.random) - 1.0


@kernel
def choose_power(sight: Sight, shot: NextShot, member: Member) -> float:
    """A member with no thrift fires until it is disabled, as many real robots do."""
    power, energy = member.power, sight.percept.me.energy
    if member.power_rule == traits.BY_DISTANCE:
        power *= USUAL_DISTANCE / sight.distance
    elif member.power_rule == traits.STEPPED and sight.distance < CLOSE:
        power = MAX_POWER
    elif member.power_rule == traits.RANDOM_POWER:
        power *= shot.power_scale
    power = clamp(power, MIN_POWER, MAX_POWER)
    if member.thrift > 0.0:
        power *= minimum(energy / member.thrift, 1.0)
        power = minimum(power, finishing_power(sight.percept.enemy.energy))
        power = where(energy > 2.0 * MIN_POWER, clamp(power, MIN_POWER, energy - MIN_POWER), 0.0)
    return where((shot.wait > 0.0) | (sight.distance > member.range), 0.0, power)


@kernel
def aim(sight: Sight, mind: Mind, memory: Memory, overlay: Any, tuning: knn.Tuning) -> None:
    """Learn from this tick, and set the heading if a shot is due."""
    member, shot, track = memory.draw.member, mind.shot, sight.enemy
    gun, scanned = int(member.gun), sight.percept.scanned
    if gun == traits.KNN:
        aim_by_neighbours(sight, mind, neighbours_at(overlay), tuning)
    elif gun == traits.LATERAL_PATTERN:
        if scanned:
            log_tick(log_at(overlay), track.lateral_velocity, 0.0)
        if shot.due:
            shot.heading = lateral_pattern_heading(sight, mind, log_at(overlay), int(member.depth))
    elif gun == traits.PATTERN:
        if scanned:
            turn = clamp(track.turn_rate, -MAX_BODY_TURN, MAX_BODY_TURN)
            log_tick(log_at(overlay), sight.percept.enemy.velocity, turn)
        if shot.due:
            shot.heading = pattern_heading(sight, mind, log_at(overlay), int(member.depth))
    else:
        statistics, chance = statistics_at(overlay), memory.next_shot.chance
        if scanned:
            observe(sight, statistics, member)
        if shot.due and gun == traits.VIRTUAL:
            shot.heading = shot.bearing + offset_of_best_gun(sight, mind, statistics, member)
        elif shot.due or (shot.soon and gun not in (traits.SEGMENTED, traits.ANTI_SURFER)):
            offset = offset_of_gun(sight, mind, statistics, member, gun, chance)
            shot.heading = shot.bearing + offset


def shoot(sight: Sight, mind: Mind, memory: Memory, parameters: Parameters) -> None:
    member, planned, shot = memory.draw.member, memory.next_shot, mind.shot
    overlay = np.int64(memory.overlay.ctypes.data)
    if not memory.draw.done:
        draw_for_battle(parameters.population, mind, memory.draw)
        wipe(overlay, WIPED_BYTES)
        return
    if planned.number != sight.enemy.shots + 1:
        plan_shot(sight, mind, planned, member)
    shot.power = choose_power(sight, planned, member)
    planned.wait -= shot.due
    shot.due &= shot.power > 0.0
    aim(sight, mind, memory, overlay, parameters.tuning)
    if shot.due:
        shot.heading += planned.error + member.parallax * relative(sight.bearing - shot.bearing)


def gun_of(population: Population) -> Gun:
    return Gun(Part(shoot, new(Parameters, population=population, tuning=knn.TUNING)), power=0.0)
