"""Whole battles between two players, with no agent."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from retro_env.arena.arena import Arena
from retro_env.arena.settings import Settings
from retro_env.arena.state import SIT_OUT, Result
from retro_env.control.bot import Bot
from retro_env.control.resolver import BotSpec, find_bot
from retro_env.jit.block_records import BLOCK_SIZE
from retro_env.jit.records import Array, zeros

FIELD = ("rounds", "width", "height", "max_ticks")  # the settings that a player has no say in
TICKS_A_STEP = 2048  # Ctrl-C gets through between steps
PYTHON_BATCH = 64  # battles: a call into Python costs much the same for one duel as for many


def batch_size(*bots: Bot) -> int:
    """How many battles to play at once. Few stay in the processor's cache."""
    return PYTHON_BATCH if any(bot.host for bot in bots) else BLOCK_SIZE


def field_settings(opponent: BotSpec, field: dict[str, Any], **own: Any) -> Settings:
    """The settings of a battle between two bots."""
    if unknown := [name for name in field if name not in FIELD]:
        raise TypeError(
            f"A battle between two players got an unexpected keyword argument {unknown[0]!r}. "
            f"Choose from: {', '.join(FIELD)}."
        )
    settings = Settings(opponent=opponent, **field, **own)
    if settings.self_play:
        raise ValueError("'self' is an opponent for vector envs; name the same player twice.")
    return settings


def play_out(arena: Arena, seeds: Sequence[int], act: Callable[[], Array] | None = None) -> Array:
    """The result of each duel's first episode, in an arena where they then sit out."""
    results = zeros(Result, len(seeds))
    arena.reset(seeds)
    while not results["done"].all():
        if act:
            arena.actions[:] = act()
        if arena.step()[1]:
            results[arena.results["done"]] = arena.results[arena.results["done"]]
    return results


def play_battles(bot: BotSpec, opponent: BotSpec, seeds: Sequence[int], **settings: Any) -> Array:
    """Play one battle for each seed, between any two players.

    Args:
        bot, opponent: Names, files, bots or models.
        seeds: A battle has the starts that an env gives for its seed.
        settings: Any of `rounds`, `width`, `height` and `max_ticks`, as for an env.

    Returns:
        A record array with a row for each battle, seen from `bot`. Its fields are the keys of an
        episode's last `info`, such as `score`, `enemy_score`, `wins` and `losses`.
    """
    checked = field_settings(opponent, settings, episode="battle", frame_skip=TICKS_A_STEP)
    player, opponents = find_bot(bot), [find_bot(spec) for spec in checked.opponents]
    checked = replace(checked, opponent=opponents)
    results, size = zeros(Result, len(seeds)), batch_size(player, *opponents)
    for first in range(0, len(seeds), size):
        batch = seeds[first : first + size]
        arena = Arena(checked, len(batch), autoreset=SIT_OUT, player=player)
        results[first : first + size] = play_out(arena, batch)
    return results.view(np.recarray)
