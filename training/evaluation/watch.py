"""Rounds of a battle in a window, or as an animated GIF."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pygame
from PIL import Image, ImageOps

from retro_env.arena.arena import Arena
from retro_env.arena.settings import MAX_ROUNDS, MAX_TICKS, Settings, whole_number
from retro_env.arena.state import NEXT_STEP
from retro_env.control.registry import BotSpec
from retro_env.envs.base import RENDER_FPS
from retro_env.jit.records import Array
from retro_env.render.screen import Screen
from retro_env.training.evaluation.battles import battle_seeds
from retro_env.training.evaluation.players import FIELD, Player
from retro_env.training.evaluation.seats import open_env, steps
from retro_env.training.files import atomic

GIF_TICKS, GIF_MILLISECONDS = 3, 50  # of each frame
PALETTE_FRAMES = 64
MAX_FRAMES = 1500  # Pillow holds them all until it writes


def _moments(player: Player, settings: dict[str, Any], seed: int) -> Iterator[tuple[Arena, bool]]:
    """The arena after each step, and whether that ended a round."""
    if player.bot is None:
        env = open_env(1, **settings, render_mode="rgb_array")
        for ended in steps(player.model, env, [seed], sample=False):
            yield env.arena, bool(ended[0])
    kept = {name: settings[name] for name in FIELD}
    arena = Arena(Settings(**kept), autoreset=NEXT_STEP, player=player.bot, wants_hints=True)
    arena.reset([seed])
    while True:
        yield arena, bool(arena.step()[1])


def frames(
    player: Player,
    opponent: BotSpec | None,
    *,
    window: bool = False,
    first: int = 1,
    rounds: int = 1,
    seed: int = 0,
    **field: float | None,
) -> Iterator[Array]:
    """Show `rounds` rounds of a battle, after playing those before the `first` unseen."""
    last = whole_number("round", first, 1, MAX_ROUNDS) + whole_number("rounds", rounds, 1, 1000) - 1
    settings = player.env_settings(opponent=opponent, rounds=last, **field) | {"episode": "round"}
    stride, screen = 1 if window else GIF_TICKS, Screen(window, RENDER_FPS)
    number, shown = 1, -MAX_TICKS
    try:
        for arena, ended in _moments(player, settings, battle_seeds(seed, 1)[0]):
            tick = arena.envs[0].world.tick
            if number >= first and tick - shown >= stride:
                shown, arena.player_name = tick, player.name
                yield screen.show(arena, 0)
            if screen.closed or (ended and number == last):
                return
            if ended:
                number, shown = number + 1, -MAX_TICKS
    except pygame.error as error:
        raise OSError(f"Cannot show a window ({error}): save a GIF with --out.") from None
    finally:
        screen.close()


def save_replay(
    player: Player, opponent: BotSpec | None, path: str | Path, scale: float = 1.0, **options: Any
) -> int:
    """Returns the number of frames, of which there are MAX_FRAMES at most."""
    if Path(path).suffix.lower() != ".gif":
        raise ValueError(f"A replay is a GIF, so its name must end in .gif; got {path}.")
    played = islice(frames(player, opponent, **options), MAX_FRAMES)
    scaled = (
        ImageOps.scale(Image.fromarray(frame), scale, Image.Resampling.BOX) for frame in played
    )
    # With one palette for all, a frame stores only the pixels that changed.
    opening = list(islice(scaled, PALETTE_FRAMES))
    palette = Image.fromarray(np.concatenate([np.asarray(p) for p in opening[::-8]])).quantize(
        64, Image.Quantize.MAXCOVERAGE
    )
    first, *rest = (
        p.quantize(palette=palette, dither=Image.Dither.NONE) for p in chain(opening, scaled)
    )
    with atomic(path) as partial:
        first.save(partial, "GIF", append_images=rest, duration=GIF_MILLISECONDS, loop=0)
    return 1 + len(rest)
