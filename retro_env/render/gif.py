"""Scenes as an animated GIF."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from retro_env.arena.scene import Scene
from retro_env.render.screen import Screen

TICKS_A_FRAME, FRAME_MILLISECONDS, VERDICT_MILLISECONDS = 3, 50, 2000
COLOURS, PALETTE_FRAMES, PALETTE_STRIDE = 64, 64, 8
MAX_FRAMES = 1500  # Pillow holds them all until it writes


def check_gif_name(path: str | Path) -> None:
    if Path(path).suffix.casefold() != ".gif":
        raise ValueError(f"A replay is a GIF, so its name must end in .gif; got {path}.")


def _frames(scenes: Iterable[Scene], scale: float) -> Iterator[Image.Image]:
    screen, round_, shown = None, -1, 0
    for scene in scenes:
        screen = screen or Screen((scene.width, scene.height), legend=True)
        if scene.round != round_ or scene.verdict or scene.tick - shown >= TICKS_A_FRAME:
            round_, shown = scene.round, scene.tick
            picture = Image.fromarray(screen.picture(scene))
            frame = ImageOps.scale(picture, scale, Image.Resampling.BOX)
            frame.info["duration"] = VERDICT_MILLISECONDS if scene.verdict else FRAME_MILLISECONDS
            yield frame


def write_gif(scenes: Iterable[Scene], path: Path, scale: float = 1.0) -> int:
    """Every few ticks of one battle, with a legend. Returns the number of frames."""
    frames = islice(_frames(scenes, scale), MAX_FRAMES)
    # With one palette for all, a frame stores only the pixels that changed.
    opening = list(islice(frames, PALETTE_FRAMES))
    sample = np.concatenate([np.asarray(frame) for frame in opening[::-PALETTE_STRIDE]])
    palette = Image.fromarray(sample).quantize(COLOURS, Image.Quantize.MAXCOVERAGE)
    images, durations = [], []
    for frame in chain(opening, frames):
        images.append(frame.quantize(palette=palette, dither=Image.Dither.NONE))
        durations.append(frame.info["duration"])
    images[0].save(path, "GIF", append_images=images[1:], duration=durations, loop=0)
    return len(images)
