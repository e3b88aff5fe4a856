"""The action modes. Each is one ActionMode, with its space and what its actions mean."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from gymnasium import spaces

from retro_env.control.aiming import effect, factor_scale
from retro_env.control.mind import GUESS_FACTORS, Intent, Mind
from retro_env.control.steering import FAR, steer
from retro_env.jit.annotations import Block, Floats, Lanes, MaybeBlock
from retro_env.jit.arithmetic import clamp, copysign, rint, where
from retro_env.jit.decorators import kernel
from retro_env.jit.records import Array
from retro_env.jit.trig import relative
from retro_env.sight.state import Sight, wave_of
from retro_env.sight.waves import factor_of
from retro_env.sim import rules
from retro_env.sim.state import CommandRecord
from retro_env.sim.tanks import next_velocity

WAYS = 3
REVERSE, STOP, FORWARD = range(WAYS)
ATTACK_DEGREES = (-45, -20, 0, 20, 45)
# Not np.sin, whose last bit may depend on the processor.
APPROACHES = np.array([math.sin(math.radians(degrees)) for degrees in ATTACK_DEGREES])
FACTORS = np.linspace(-1.0, 1.0, GUESS_FACTORS)
POWERS = np.array([0.0, 0.1, 0.5, 1.0, 1.5, 2.0, 3.0])
RADAR_TURNS = np.radians([-45.0, -15.0, -3.0, 3.0, 15.0, 45.0])
ATTACKS = len(APPROACHES)
# As tuples, which compile to constants.
_APPROACHES, _POWERS = tuple(APPROACHES.tolist()), tuple(POWERS.tolist())

# The most that a tick can change, with the body and the gun helping what they carry.
GUN_REACH = rules.MAX_BODY_TURN + rules.MAX_GUN_TURN
RADAR_REACH = GUN_REACH + rules.MAX_RADAR_TURN
CONTINUOUS = 0  # in place of a number of choices: any value from -1 to 1
MAX_ACTION = 8  # values, with a manual radar's
WISH_WEIGHT, TIE_BREAK = 0.1, 1e-6  # of what a command asks for, beside what it does in one tick


@dataclass(frozen=True)
class ActionMode:
    """What an agent's actions are.

    Attributes:
        choices: For each value of an action, its number of choices; or CONTINUOUS for them all.
        decides: What the intent takes over, as in `Bot.actions`.
        decode: A kernel `(action, sight, intent)` that fills in the intents of a block.
        encode: A kernel `(sight, mind, action)` that fills in the action nearest to a bot's
            command, for reference policies. Without one, the mode has none.
        env_id: The env that it belongs to.
        per_shot: Whether a step lasts until the next shot is due, rather than `frame_skip` ticks.
    """

    choices: tuple[int, ...]
    decides: str
    decode: Callable[[Array, Sight, Intent], None]
    encode: Callable[[Sight, Mind, Array], None] | None = None
    env_id: str = "RetroDuel-v0"
    per_shot: bool = False

    @property
    def continuous(self) -> bool:
        return CONTINUOUS in self.choices

    @property
    def whole_tank(self) -> bool:
        """Whether it both drives and shoots, which a manual radar and self-play need."""
        return self.decides in ("tactical", "raw")

    def choices_with(self, radar: str) -> tuple[int, ...]:
        """A manual radar adds a last value."""
        turns = CONTINUOUS if self.continuous else len(RADAR_TURNS)
        return (*self.choices, turns) if radar == "manual" else self.choices

    def space(self, radar: str = "lock") -> spaces.Space:
        choices = self.choices_with(radar)
        if self.continuous:
            return spaces.Box(-1.0, 1.0, (len(choices),), np.float32)
        return (
            spaces.MultiDiscrete(list(choices)) if len(choices) > 1 else spaces.Discrete(choices[0])
        )


@kernel
def choice(table: tuple[float, ...], number: Floats) -> Floats:
    """`table[number]`."""
    value = 0.0 * number
    for index in range(len(table)):
        value = where(number == index, table[index], value)
    return value


@kernel
def closest(choices: Array, value: float) -> int:
    best = 0
    for index in range(len(choices)):
        if abs(choices[index] - value) < abs(choices[best] - value):
            best = index
    return best


@kernel
def factor_at(number: Lanes) -> Lanes:
    return (number - GUESS_FACTORS // 2) * (2.0 / (GUESS_FACTORS - 1))


@kernel
def set_movement(
    sight: MaybeBlock[Sight],
    intent: MaybeBlock[Intent],
    way: Floats,
    attack: Floats,
) -> None:
    """The way is relative to our direction of orbit, so mirrored situations need one answer."""
    intent.course.direction = sight.own.direction * copysign(1.0, way - 0.5)
    intent.course.speed = rules.MAX_SPEED * (way != STOP)
    intent.course.approach = choice(_APPROACHES, attack)


@kernel
def speed_goal(command: CommandRecord) -> float:
    """The velocity that a command heads for; it tells braking from reversing."""
    speed = clamp(abs(command.max_speed), 0.0, rules.MAX_SPEED)
    return clamp(command.distance, -speed, speed)


@kernel
def nearest_movement(sight: Sight, mind: Mind) -> int:
    """As `way * ATTACKS + attack`. Each is tried out in the mind's intent."""
    command, intent = mind.command, mind.intent
    (velocity, turn), goal, wish = effect(sight, command), speed_goal(command), command.turn
    best, least = 0, np.inf
    for option in range(WAYS * ATTACKS):
        set_movement(sight, intent, option // ATTACKS, option % ATTACKS)
        steer(sight, intent.command, intent.course)
        its_velocity, its_turn = effect(sight, intent.command)
        error = abs(its_velocity - velocity) + WISH_WEIGHT * abs(speed_goal(intent.command) - goal)
        error += abs(its_turn - turn) + WISH_WEIGHT * abs(intent.command.turn - wish)
        error += TIE_BREAK * abs(APPROACHES[option % ATTACKS])
        if error < least:
            best, least = option, error
    return best


@kernel
def nearest_factor(sight: Sight, mind: Mind) -> int:
    wave = wave_of(sight.enemy, sight.percept.tick)
    heading = sight.percept.gun_heading + mind.command.gun_turn
    offset = relative(heading - mind.shot.bearing) * wave.direction
    return closest(FACTORS, factor_of(wave, offset) / factor_scale(wave, mind))


@kernel
def decode_tactical(action: Block[Array], sight: Block[Sight], intent: Block[Intent]) -> None:
    set_movement(sight, intent, action[0], action[1])
    intent.guess_factor, intent.power = factor_at(action[2]), choice(_POWERS, action[3])


@kernel
def encode_tactical(sight: Sight, mind: Mind, action: Array) -> None:
    movement, power = nearest_movement(sight, mind), mind.shot.power
    action[0], action[1] = movement // ATTACKS, movement % ATTACKS
    action[2] = nearest_factor(sight, mind)
    action[3] = 0 if power <= 0.0 else 1 + closest(POWERS[1:], power)


@kernel
def decode_raw(action: Block[Array], sight: Block[Sight], intent: Block[Intent]) -> None:
    command, velocity = intent.command, clamp(action[0], -1.0, 1.0) * rules.MAX_SPEED
    command.distance, command.max_speed = copysign(FAR, velocity), abs(velocity)
    command.turn = clamp(action[1], -1.0, 1.0) * rules.MAX_BODY_TURN
    command.gun_turn = clamp(action[2], -1.0, 1.0) * GUN_REACH
    command.fire = clamp(action[3], -1.0, 1.0) * rules.MAX_POWER


@kernel
def encode_raw(sight: Sight, mind: Mind, action: Array) -> None:
    """The goal is kept where it has the same effect, as it says more to a learner."""
    command = mind.command
    velocity, goal = effect(sight, command)[0], speed_goal(command)
    same = next_velocity(sight.percept.me.velocity, goal * 1e9, goal) == velocity
    action[0] = (goal if same else velocity) / rules.MAX_SPEED
    action[1] = command.turn / rules.MAX_BODY_TURN
    action[2], action[3] = command.gun_turn / GUN_REACH, command.fire / rules.MAX_POWER


@kernel
def decode_aim(action: Block[Array], sight: Block[Sight], intent: Block[Intent]) -> None:
    intent.guess_factor = factor_at(action[0])


@kernel
def encode_aim(sight: Sight, mind: Mind, action: Array) -> None:
    action[0] = nearest_factor(sight, mind)


@kernel
def decode_dodge(action: Block[Array], sight: Block[Sight], intent: Block[Intent]) -> None:
    way = rint((action[0] - ATTACKS // 2) / ATTACKS)
    set_movement(sight, intent, way, action[0] - way * ATTACKS)


@kernel
def encode_dodge(sight: Sight, mind: Mind, action: Array) -> None:
    action[0] = nearest_movement(sight, mind)


MODES = {
    "tactical": ActionMode(
        (WAYS, ATTACKS, GUESS_FACTORS, len(POWERS)), "tactical", decode_tactical, encode_tactical
    ),
    "raw": ActionMode((CONTINUOUS,) * 4, "raw", decode_raw, encode_raw),
    "aim": ActionMode((GUESS_FACTORS,), "aim", decode_aim, encode_aim, "RetroAim-v0", True),
    "dodge": ActionMode((WAYS * ATTACKS,), "dodge", decode_dodge, encode_dodge, "RetroDodge-v0"),
}
