"""The evolved guns' part: it looks up a GuessFactor, and learns nothing."""

import numpy as np

from retro_env.agents.guns.evolved.decoding import DecodedGenome, cell_of, decode_genome, factor_at
from retro_env.agents.guns.evolved.genome import MAX_ATTRIBUTES, Genome
from retro_env.control.aiming import aim_on
from retro_env.control.bot import Gun, Part
from retro_env.control.mind import Mind
from retro_env.jit.arithmetic import clamp
from retro_env.jit.decorators import routine
from retro_env.jit.memory import assign, scratch
from retro_env.jit.records import Array
from retro_env.sight.attributes import measure, measure_extras, perceived_direction
from retro_env.sight.state import Sight, wave_of
from retro_env.sight.waves import Wave, retime
from retro_env.sim.rules import bullet_speed
from retro_env.spaces.observation import attribute_space, attributes_at

value_space = scratch(np.float32, MAX_ATTRIBUTES)


@routine
def measure_shot(
    sight: Sight, mind: Mind, decoded: DecodedGenome, wave: Wave, values: Array
) -> None:
    """Make `wave` the shot's, and fill `values` with the genome's attributes.

    The sight's wave remembers the last shot's power and the last direction of orbit. A stateless
    gun may depend on neither, so the shot's is always worked out afresh.
    """
    assign(wave, wave_of(sight.enemy, sight.percept.tick))
    wave.x, wave.y, wave.speed, wave.flight_time = mind.shot.x, mind.shot.y, 1.0, sight.distance
    same = perceived_direction(sight) == wave.direction or decoded.stateless
    if decoded.stateless:
        wave.direction = perceived_direction(sight)
    retime(wave, sight.percept, bullet_speed(mind.shot.power))

    everything = attribute_space()
    attributes = attributes_at(everything.ctypes.data)
    measure(sight, attributes.targeting)
    measure_extras(sight, attributes.extras)
    enemy, extras = attributes.targeting.enemy, attributes.extras
    enemy.flight_time = wave.flight_time
    enemy.forward_mea, enemy.reverse_mea = wave.forward_mea, wave.reverse_mea
    extras.enemy_mea_ahead = wave.forward_mea if same else wave.reverse_mea
    extras.enemy_mea_behind = wave.reverse_mea if same else wave.forward_mea
    for axis in range(decoded.count):
        value = everything[decoded.columns[axis]]
        values[axis] = clamp((value - decoded.lows[axis]) / decoded.spans[axis], 0.0, 1.0)


@routine
def aim(sight: Sight, mind: Mind, wave: Wave, decoded: DecodedGenome) -> None:
    values = value_space()
    measure_shot(sight, mind, decoded, wave, values)
    aim_on(wave, mind, factor_at(decoded.levels[cell_of(decoded, values)]))


def evolved(sight: Sight, mind: Mind, wave: Wave, decoded: DecodedGenome) -> None:
    aim(sight, mind, wave, decoded)


def gun_of(genome: Genome) -> Gun:
    return Gun(Part(evolved, decode_genome(*genome)), watchful=False)
