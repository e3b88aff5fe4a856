"""The action modes: their spaces, and what an action asks of the tank."""

import math

import numpy as np
from gymnasium import spaces

from retro_env.control.mind import GUESS_FACTORS, Intent
from retro_env.control.steering import FAR
from retro_env.jit.arithmetic import clamp, copysign, rint, where
from retro_env.jit.decorators import kernel
from retro_env.jit.records import Array
from retro_env.sight.state import Sight
from retro_env.sim import rules

# A mode is the set of what its intent takes over from the bot's parts.
STEERS, AIMS, RAW = 1, 2, 4
TACTICAL = STEERS | AIMS
MODES = {"tactical": TACTICAL, "raw": RAW, "aim": AIMS, "dodge": STEERS}

REVERSE, STOP, FORWARD = range(3)
ATTACK_DEGREES = (-45, -20, 0, 20, 45)
# Not np.sin, whose last bit may depend on the processor.
APPROACHES = np.array([math.sin(math.radians(degrees)) for degrees in ATTACK_DEGREES])
FACTORS = np.linspace(-1.0, 1.0, GUESS_FACTORS)
POWERS = np.array([0.0, 0.1, 0.5, 1.0, 1.5, 2.0, 3.0])
RADAR_TURNS = np.radians([-45.0, -15.0, -3.0, 3.0, 15.0, 45.0])
ATTACKS = len(APPROACHES)
# As tuples, which compile to constants.
_APPROACHES, _POWERS, _RADAR_TURNS = (tuple(t.tolist()) for t in (APPROACHES, POWERS, RADAR_TURNS))

# The most that a tick can change, with the body and the gun helping what they carry.
GUN_REACH = rules.MAX_BODY_TURN + rules.MAX_GUN_TURN
RADAR_REACH = GUN_REACH + rules.MAX_RADAR_TURN
MAX_ACTION = 5


def action_space(mode: str, radar: str) -> spaces.Space:
    if mode == "raw":
        return spaces.Box(-1.0, 1.0, (4 + (radar == "manual"),), np.float32)
    if mode == "tactical":
        manual = [len(RADAR_TURNS)] * (radar == "manual")
        return spaces.MultiDiscrete([3, ATTACKS, GUESS_FACTORS, len(POWERS), *manual])
    return spaces.Discrete(GUESS_FACTORS if mode == "aim" else 3 * ATTACKS)


@kernel
def choice(table: tuple[float, ...], number: float) -> float:
    """`table[number]`, for scalars or lanes."""
    value = 0.0 * number
    for index in range(len(table)):
        value = where(number == index, table[index], value)
    return value


@kernel
def factor_at(number: float) -> float:
    return (number - GUESS_FACTORS // 2) * (2.0 / (GUESS_FACTORS - 1))


@kernel
def set_movement(sight: Sight, intent: Intent, way: float, attack: float) -> None:
    """The way is relative to our direction of orbit, so mirrored situations need one answer."""
    intent.course.direction = sight.own.direction * copysign(1.0, way - 0.5)
    intent.course.speed = rules.MAX_SPEED * (way != STOP)
    intent.course.approach = choice(_APPROACHES, attack)


@kernel
def take_action(mode: int, action: Array, sight: Sight, intent: Intent) -> None:
    """`action` is a valid one, as floats; a fifth value is for a manual radar."""
    obey(mode, len(action) == MAX_ACTION, action, sight, intent)


@kernel
def obey(mode: int, manual_radar: bool, action: Array, sight: Sight, intent: Intent) -> None:
    """For records or blocks."""
    command = intent.command
    if mode == TACTICAL:
        set_movement(sight, intent, action[0], action[1])
        intent.guess_factor, intent.power = factor_at(action[2]), choice(_POWERS, action[3])
        if manual_radar:
            command.radar_turn = choice(_RADAR_TURNS, action[4])
    elif mode == RAW:
        velocity = clamp(action[0], -1.0, 1.0) * rules.MAX_SPEED
        command.distance, command.max_speed = copysign(FAR, velocity), abs(velocity)
        command.turn = clamp(action[1], -1.0, 1.0) * rules.MAX_BODY_TURN
        command.gun_turn = clamp(action[2], -1.0, 1.0) * GUN_REACH
        command.fire = clamp(action[3], -1.0, 1.0) * rules.MAX_POWER
        if manual_radar:
            command.radar_turn = clamp(action[4], -1.0, 1.0) * RADAR_REACH
    elif mode == AIMS:
        intent.guess_factor = factor_at(action[0])
    else:
        way = rint((action[0] - ATTACKS // 2) / ATTACKS)
        set_movement(sight, intent, way, action[0] - way * ATTACKS)
