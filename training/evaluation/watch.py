"""Rounds of a battle in a window, or as an animated GIF."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from retro_env.arena.arena import Arena
from retro_env.arena.battles import field_settings
from retro_env.arena.scene import Scene, scene_of
from retro_env.arena.settings import MAX_ROUNDS, whole_number
from retro_env.control.resolver import BotSpec
from retro_env.envs.base import RENDER_FPS
from retro_env.render.gif import check_gif_name, write_gif
from retro_env.render.screen import Screen, has_display
from retro_env.training.evaluation.battles import battle_seeds
from retro_env.training.evaluation.players import Player
from retro_env.training.files import atomic

MAX_SHOWN_ROUNDS = 1000
VERDICT_TICKS = 45  # for which a window shows who won


def scenes(
    player: Player,
    opponent: BotSpec | None,
    *,
    first: int = 1,
    rounds: int = 1,
    seed: int = 0,
    **field: float | None,
) -> Iterator[Scene]:
    """Each tick of `rounds` rounds of a battle, after playing those before the `first` unseen."""
    first = whole_number("round", first, 1, MAX_ROUNDS)
    last = first + whole_number("rounds", rounds, 1, MAX_SHOWN_ROUNDS) - 1
    keywords = player.env_settings(opponent=opponent, rounds=last, **field)
    settings = field_settings(keywords.pop("opponent"), keywords)
    arena = Arena(settings, player=player.native_bot(), wants_hints=True)
    for number in range(1, last + 1):
        arena.reset(battle_seeds(seed, 1) if number == 1 else None)
        ended = 0
        while not ended:
            ended = arena.step()[1]
            if number >= first:
                yield scene_of(arena, name=player.name)


def show(player: Player, opponent: BotSpec | None, **options: Any) -> None:
    """Play in a window, until the rounds end or it is shut."""
    if not has_display():
        raise OSError("There is no display to show a window on: save a GIF with --out.")
    screen = None
    try:
        for scene in scenes(player, opponent, **options):
            screen = screen or Screen((scene.width, scene.height), RENDER_FPS, legend=True)
            for _ in range(VERDICT_TICKS if scene.verdict else 1):
                screen.show(scene)
            if screen.closed:
                return
    finally:
        if screen:
            screen.close()


def save_replay(
    player: Player, opponent: BotSpec | None, path: str | Path, scale: float = 1.0, **options: Any
) -> int:
    """Returns the number of frames."""
    check_gif_name(path)
    with atomic(path) as partial:
        partial.touch()  # so that a place that cannot be written is found before the battle
        return write_gif(scenes(player, opponent, **options), partial, scale)
