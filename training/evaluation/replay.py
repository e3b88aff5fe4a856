"""Rounds of a battle in a window, or as an animated GIF."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pygame
from PIL import Image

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
MAX_FRAMES = 1500  # Pillow holds them all until it writes


def _moments(player: Player, settings: dict[str, Any], seed: int) -> Iterator[tuple[Arena, bool]]:
    """The arena after each step, and whether that ended a round."""
    if player.bot is None:
        env = open_env(1, **settings, render_mode="rgb_array")
        for ended in steps(player.model, env, [seed], sample=False):
            yield env.arena, bool(ended[0])
    kept = {name: settings[name] for name in FIELD}
    arena = Arena(Settings(**kept), autoreset=NEXT_STEP, player=player.bot, advising=True)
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
            tick = arena.matches[0].world.tick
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
    pictures: list[Image.Image] = []
    for frame in frames(player, opponent, **options):
        picture = Image.fromarray(frame)
        if scale != 1:
            size = (max(1, round(side * scale)) for side in picture.size)
            picture = picture.resize(tuple(size), Image.Resampling.BOX)  # type: ignore[arg-type]
        pictures.append(picture.quantize(128, Image.Quantize.FASTOCTREE))
        if len(pictures) == MAX_FRAMES:
            break
    with atomic(path) as partial:
        timing = {"duration": GIF_MILLISECONDS, "loop": 0, "optimize": False}
        pictures[0].save(partial, "GIF", save_all=True, append_images=pictures[1:], **timing)
    return len(pictures)
