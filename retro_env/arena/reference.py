"""The action nearest to what a bot would do in the agent's seat."""

import numpy as np
from gymnasium.error import ResetNeeded

from retro_env.arena.arena import Arena
from retro_env.arena.state import batch_at, env_of
from retro_env.control.aiming import prepare_shot
from retro_env.control.mind import RAW, Mind
from retro_env.control.program import act, mind_of, reset_bot, sight_of, think
from retro_env.control.resolver import BotSpec, find_bot
from retro_env.jit.blocks import as_block
from retro_env.jit.decorators import entry
from retro_env.jit.memory import assign, scratch
from retro_env.jit.records import Array, address
from retro_env.spaces.actions import MAX_ACTION
from retro_env.spaces.decoding import compiled_encode, mind_at, write_action

mind_space = scratch(np.uint8, Mind.size)


@entry
def join(location: int, number: int) -> None:
    """Start a seat's bots in the middle of their battles."""
    batch = batch_at(location)
    seat = batch.seats[number]
    for duel in range(batch.duels):
        reset_bot(seat, duel, 0, env_of(batch, duel).battle_seed)
        think(seat, as_block(sight_of(seat, duel)), as_block(mind_of(seat, duel)))


@entry
def consult(location: int, number: int, encode: int, out: Array) -> None:
    batch = batch_at(location)
    seat, trial = batch.seats[number], mind_at(mind_space().ctypes.data)
    for duel in range(batch.duels):
        sight = sight_of(seat, duel)
        assign(trial, mind_of(seat, duel))  # asking must not change the bot
        act(as_block(sight), as_block(trial))
        if trial.overrides == RAW:  # it prepares no shots, so the nearest leaves a tick late
            prepare_shot(sight, trial, trial.command.fire)
        write_action(batch.decoder, encode, sight, trial, out[duel])


def seat_reference(arena: Arena, bot: BotSpec) -> int:
    """Let a bot follow every tick from now on. Returns its seat's number."""
    settings = arena.settings
    if settings.self_play:
        raise TypeError("A reference policy needs an env with one open seat.")
    if settings.mode.encode is None:
        raise ValueError(f"No bot's play can be expressed in {settings.actions} actions.")
    if bot not in arena.references:
        number = arena.references[bot] = arena.add_seat(find_bot(bot))
        if arena.started:
            join(address(arena.batch), number)
            arena.seats[number].serve()
            arena.seats[number].raise_failure()
    return arena.references[bot]


def reference_actions(arena: Arena, bot: BotSpec) -> Array:
    """One action for each duel."""
    number, settings = seat_reference(arena, bot), arena.settings
    if not arena.started:
        raise ResetNeeded("Call reset() before asking a reference policy for an action.")
    out, space = np.zeros((arena.duels, MAX_ACTION)), arena.action_space
    consult(address(arena.batch), number, compiled_encode(settings.mode.encode).address, out)
    return out[:, : arena.batch.decoder.length].reshape(arena.actions.shape).astype(space.dtype)
