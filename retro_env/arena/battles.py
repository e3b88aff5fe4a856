"""Whole battles between two bots, with no Python between the ticks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from retro_env.arena.arena import Arena
from retro_env.arena.settings import MAX_TICKS, Settings
from retro_env.arena.state import NEXT_STEP, Result
from retro_env.control.registry import BotSpec, find_bot
from retro_env.jit.records import Array, zeros


def play_battles(bot: BotSpec, opponent: BotSpec, seeds: Sequence[int], **settings: Any) -> Array:
    """One battle for each seed, as an array of `Result` records seen from `bot`.

    A battle has the starts that an env gives for that seed. `settings` are an env's: `rounds`,
    `width`, `height` and `max_ticks` apply.
    """
    options = {**settings, "opponent": opponent, "episode": "battle", "frame_skip": MAX_TICKS}
    arena = Arena(Settings.from_keywords(options), autoreset=NEXT_STEP, player=find_bot(bot))
    results = zeros(Result, len(seeds))
    for index, seed in enumerate(seeds):
        arena.reset([seed])
        while not arena.step()[1]:  # a round at a time, so that Ctrl-C gets through
            pass
        results[index] = arena.results[0]
    return results.view(np.recarray)
