"""Whole battles between two bots, with no Python between the ticks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from retro_env.arena.arena import Arena
from retro_env.arena.settings import MAX_TICKS, Settings
from retro_env.arena.state import NEXT_STEP, Result
from retro_env.control.registry import BotSpec, find_bot
from retro_env.jit.block_records import BLOCK_SIZE
from retro_env.jit.records import Array, zeros


def play_battles(bot: BotSpec, opponent: BotSpec, seeds: Sequence[int], **settings: Any) -> Array:
    """One battle for each seed, as an array of `Result` records seen from `bot`.

    A battle has the starts that an env gives for that seed. `settings` are an env's: `rounds`,
    `width`, `height` and `max_ticks` apply.
    """
    options = {**settings, "opponent": opponent, "episode": "battle", "frame_skip": MAX_TICKS}
    checked, player = Settings.from_keywords(options), find_bot(bot)
    results = zeros(Result, len(seeds))
    for first in range(0, len(seeds), BLOCK_SIZE):
        batch = seeds[first : first + BLOCK_SIZE]
        arena = Arena(checked, len(batch), autoreset=NEXT_STEP, player=player)
        arena.reset(batch)
        for _ in range(checked.rounds):  # a round a step, so that Ctrl-C gets through
            arena.step()
        results[first : first + BLOCK_SIZE] = arena.results
    return results.view(np.recarray)
