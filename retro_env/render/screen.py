"""Pictures as arrays, or in a window."""

import numpy as np
import pygame
from gymnasium.error import ResetNeeded

from retro_env.arena.arena import Arena
from retro_env.jit.records import Array
from retro_env.render.canvas import Canvas
from retro_env.render.scene import draw_duel


class Screen:
    """`closed` tells that the user has shut the window; it then stays shut."""

    def __init__(self, window: bool = False, fps: float = 30) -> None:
        self._windowed, self._fps, self.closed = window, fps, False
        self._canvas: Canvas | None = None
        self._window: pygame.Window | None = None
        self._clock = pygame.time.Clock()

    def show(self, arena: Arena, duel: int = 0) -> Array | None:
        """A (height, width, 3) picture, or None with a window."""
        if not arena.started:
            raise ResetNeeded("Call reset() before render().")
        if self.closed:
            return None
        canvas = self._canvas = self._canvas or Canvas(arena.settings.width, arena.settings.height)
        draw_duel(canvas, arena, duel)
        if not self._windowed:
            picture = np.empty((*canvas.size[::-1], 3), np.uint8)
            pygame.image.frombuffer(picture.data, canvas.size, "RGB").blit(canvas.surface)
            return picture
        if self._window is None:
            pygame.display.init()
            self._window = pygame.Window("retro-env", canvas.size)
        self._window.get_surface().blit(canvas.surface)
        self._window.flip()
        self._clock.tick(self._fps)
        if any(event.type in (pygame.QUIT, pygame.WINDOWCLOSE) for event in pygame.event.get()):
            self.close()
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window, self.closed = None, True
