"""The action nearest to what a bot would do in the agent's seat."""

import numpy as np
from gymnasium.error import ResetNeeded

from retro_env.arena.arena import Arena
from retro_env.arena.state import batch_at, env_of, sight_of
from retro_env.control.aiming import effect, factor_scale, prepare_shot
from retro_env.control.mind import Mind
from retro_env.control.program import (
    MIND_BYTES,
    act,
    mind_at,
    mind_of,
    program_of,
    reset_bot,
    think,
)
from retro_env.control.registry import BotSpec, find_bot
from retro_env.control.steering import steer
from retro_env.jit.arithmetic import clamp
from retro_env.jit.blocks import as_block
from retro_env.jit.decorators import entry, kernel
from retro_env.jit.memory import assign, scratch
from retro_env.jit.records import Array, address
from retro_env.jit.trig import relative
from retro_env.sight.state import Sight, wave_of
from retro_env.sight.waves import factor_of
from retro_env.sim import rules
from retro_env.sim.state import CommandRecord
from retro_env.sim.tanks import next_velocity
from retro_env.spaces import actions
from retro_env.spaces.actions import APPROACHES, ATTACKS, FACTORS, POWERS, RADAR_TURNS

mind_space = scratch(np.int64, MIND_BYTES // 8)


@kernel
def closest(choices: Array, value: float) -> int:
    best = 0
    for index in range(len(choices)):
        if abs(choices[index] - value) < abs(choices[best] - value):
            best = index
    return best


@kernel
def speed_goal(command: CommandRecord) -> float:
    """The velocity that a command heads for; it tells braking from reversing."""
    speed = clamp(abs(command.max_speed), 0.0, rules.MAX_SPEED)
    return clamp(command.distance, -speed, speed)


@kernel
def nearest_movement(sight: Sight, mind: Mind) -> int:
    command, intent = mind.command, mind.intent
    (velocity, turn), goal, wish = effect(sight, command), speed_goal(command), command.turn
    best, least = 0, np.inf
    for option in range(3 * ATTACKS):
        actions.set_movement(sight, intent, option // ATTACKS, option % ATTACKS)
        steer(sight, intent.command, intent.course)
        option_velocity, option_turn = effect(sight, intent.command)
        error = abs(option_velocity - velocity) + 0.1 * abs(speed_goal(intent.command) - goal)
        error += abs(option_turn - turn) + 0.1 * abs(intent.command.turn - wish)
        error += 1e-6 * abs(APPROACHES[option % ATTACKS])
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
def write_action(mode: int, sight: Sight, mind: Mind, out: Array) -> None:
    command = mind.command
    manual_radar = len(out) == actions.MAX_ACTION
    if mode == actions.RAW:
        # The goal is kept where it has the same effect, as it says more to a learner.
        velocity, goal = effect(sight, command)[0], speed_goal(command)
        same = next_velocity(sight.percept.me.velocity, goal * 1e9, goal) == velocity
        out[0] = (goal if same else velocity) / rules.MAX_SPEED
        out[1] = command.turn / rules.MAX_BODY_TURN
        out[2] = command.gun_turn / actions.GUN_REACH
        out[3] = command.fire / rules.MAX_POWER
        if manual_radar:
            out[4] = command.radar_turn / actions.RADAR_REACH
        for index in range(len(out)):
            out[index] = clamp(out[index], -1.0, 1.0)
    elif mode == actions.AIMS:
        out[0] = nearest_factor(sight, mind)
    else:
        option = nearest_movement(sight, mind)
        if mode == actions.STEERS:
            out[0] = option
            return
        out[0], out[1], out[2] = option // ATTACKS, option % ATTACKS, nearest_factor(sight, mind)
        out[3] = 0 if mind.shot.power <= 0.0 else 1 + closest(POWERS[1:], mind.shot.power)
        if manual_radar:
            out[4] = closest(RADAR_TURNS, command.radar_turn)


@entry
def consult(location: int, number: int, joining: bool, out: Array) -> None:
    batch = batch_at(location)
    seat, mode = batch.seats[number], program_of(batch.seats[0], 0).mode
    trial = mind_at(mind_space().ctypes.data)
    for duel in range(batch.duels):
        sight = sight_of(batch, 0, duel)
        if joining:
            reset_bot(seat, duel, 0, env_of(batch, duel).battle_seed)
            think(seat, as_block(sight), as_block(mind_of(seat, duel)))
        assign(trial, mind_of(seat, duel))  # asking must not change the bot
        act(as_block(sight), as_block(trial))
        if trial.mode == actions.RAW:  # it prepares no shots, so the nearest leaves a tick late
            prepare_shot(sight, trial, trial.command.fire)
        write_action(mode, sight, trial, out[duel])


def reference_actions(arena: Arena, bot: BotSpec) -> Array:
    """One action for each duel. From the first call on, the bot follows every tick."""
    joining = bot not in arena.references
    if joining:
        arena.references[bot] = arena.add_seat(find_bot(bot))
    if not arena.started:
        raise ResetNeeded("Call reset() before asking a reference policy for an action.")
    out = np.zeros((arena.duels, arena.actions[0].size))
    consult(address(arena.batch), arena.references[bot], joining, out)
    arena.raise_errors()
    space = arena.action_space
    return out.reshape(arena.duels, *(space.shape or ())).astype(space.dtype)


def seat_reference(arena: Arena, bot: BotSpec) -> None:
    """Let a bot follow the duels from now on."""
    if arena.started:
        reference_actions(arena, bot)
    elif bot not in arena.references:
        arena.references[bot] = arena.add_seat(find_bot(bot))
