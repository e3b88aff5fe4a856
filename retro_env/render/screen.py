"""Scenes as arrays, or in a window."""

import os
import warnings
from collections.abc import Sequence

import numpy as np
import pygame

from retro_env.arena.scene import Scene
from retro_env.jit.records import Array
from retro_env.render.canvas import Canvas
from retro_env.render.drawing import draw_scene


def has_display() -> bool:
    """SDL falls back to drawing nowhere. That counts only if the user chose it."""
    try:
        pygame.display.init()
    except pygame.error:
        return False
    driver = pygame.display.get_driver()
    return driver not in ("offscreen", "dummy") or os.environ.get("SDL_VIDEODRIVER") == driver


class Screen:
    """For fields up to `size`. `closed` tells that the window was shut, and stays shut."""

    def __init__(self, size: Sequence[float], fps: float = 30, legend: bool = False) -> None:
        self._canvas, self._fps, self._legend = Canvas(*size), fps, legend
        self._window: pygame.Window | None = None
        self._clock, self.closed = pygame.time.Clock(), False

    def picture(self, scene: Scene) -> Array:
        """An array of shape (height, width, 3)."""
        canvas = self._canvas
        draw_scene(canvas, scene, self._legend)
        picture = np.empty((*canvas.size[::-1], 3), np.uint8)
        pygame.image.frombuffer(picture.data, canvas.size, "RGB").blit(canvas.surface)
        return picture

    def show(self, scene: Scene) -> None:
        if self.closed:
            return
        if self._window is None or not pygame.display.get_init():
            if not has_display():
                warnings.warn("There is no display, so the window cannot be seen.", stacklevel=4)
            self._window = pygame.Window("retro-env", self._canvas.size)
            pygame.register_quit(self._drop_window)  # another env may end pygame
        draw_scene(self._canvas, scene, self._legend)
        self._window.get_surface().blit(self._canvas.surface)
        self._window.flip()
        self._clock.tick(self._fps)
        for event in pygame.event.get(pygame.WINDOWCLOSE):
            if getattr(event, "window", self._window) is self._window:
                self.close()
            else:
                pygame.event.post(event)
        if pygame.event.peek(pygame.QUIT):
            self.close()

    def _drop_window(self) -> None:
        if self._window is not None and pygame.display.get_init():
            self._window.destroy()
        self._window = None

    def close(self) -> None:
        if self._window is not None and pygame.display.get_init():
            pygame.event.clear(pygame.QUIT)
        self._drop_window()
        self.closed = True
