"""Smooth shapes in the field's coordinates."""

import math
from collections.abc import Iterable

import pygame

Colour = tuple[int, int, int]
Point = tuple[float, float]

GROUND, GRID, TEXT = (17, 21, 30), (26, 32, 44), (226, 232, 240)
LARGEST = (800, 600)  # a larger field is scaled down to fit
GRID_STEP = 50
OUTSIDE = (0, 0, 0)
FONT_SIZE, LARGE_FONT_SIZE = 22, 44


def faded(colour: Colour, strength: float) -> Colour:
    red, green, blue = (round(g + (c - g) * strength) for c, g in zip(colour, GROUND, strict=True))
    return red, green, blue


def project(origin: Point, heading: float, distance: float) -> Point:
    return origin[0] + distance * math.sin(heading), origin[1] + distance * math.cos(heading)


class Canvas:
    """`width` and `height` are those of the largest field that it will show."""

    def __init__(self, width: float, height: float) -> None:
        self.scale = min(1.0, LARGEST[0] / width, LARGEST[1] / height)
        self.size = round(width * self.scale), round(height * self.scale)
        self.surface = pygame.Surface(self.size, depth=32)
        self._grounds: dict[Point, pygame.Surface] = {}
        self._fonts: dict[int, pygame.font.Font] = {}

    def clear(self, width: float, height: float) -> None:
        """Show an empty field of this size."""
        if (width, height) in self._grounds:
            self.surface.blit(self._grounds[width, height])
            return
        self.surface.fill(OUTSIDE)
        top = self.size[1] - round(height * self.scale)
        self.surface.fill(GROUND, (0, top, round(width * self.scale), self.size[1]))
        step = GRID_STEP * math.ceil(1 / self.scale)
        for x in range(step, int(width), step):
            self.line(GRID, [(x, 0), (x, height)])
        for y in range(step, int(height), step):
            self.line(GRID, [(0, y), (width, y)])
        self._grounds = {(width, height): self.surface.copy()}

    def pixels(self, points: Iterable[Point]) -> list[Point]:
        return [(float(x) * self.scale, self.size[1] - float(y) * self.scale) for x, y in points]

    def line(self, colour: Colour, points: Iterable[Point]) -> None:
        pygame.draw.aalines(self.surface, colour, False, self.pixels(points))

    def polygon(self, colour: Colour, points: Iterable[Point]) -> None:
        corners = self.pixels(points)
        pygame.draw.polygon(self.surface, colour, corners)
        pygame.draw.aalines(self.surface, colour, True, corners)

    def disc(self, colour: Colour, centre: Point, radius: float) -> None:
        pygame.draw.aacircle(
            self.surface, colour, self.pixels([centre])[0], max(radius * self.scale, 2)
        )

    def arc(self, colour: Colour, centre: Point, radius: float, start: float, end: float) -> None:
        steps = 2 + int(abs(end - start) * 14)
        headings = (start + (end - start) * step / steps for step in range(steps + 1))
        self.line(colour, [project(centre, heading, radius) for heading in headings])

    def slab(
        self, colour: Colour, centre: Point, heading: float, along: Point, across: Point
    ) -> None:
        """A rectangle that spans `along` a heading and `across` it."""
        corners = [(along[i], across[j]) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))]
        right = heading + math.pi / 2
        self.polygon(colour, [project(project(centre, heading, a), right, b) for a, b in corners])

    def text(self, words: str, colour: Colour = TEXT, large: bool = False, **place: Point) -> None:
        """`place` is a pygame.Rect attribute, in pixels."""
        size, words = LARGE_FONT_SIZE if large else FONT_SIZE, words.replace("\0", "")
        try:
            image = self._fonts[size].render(words, True, colour)
        except (KeyError, pygame.error):  # another env's pygame.quit() ends our fonts too
            pygame.font.init()
            self._fonts[size] = pygame.font.Font(None, size)
            image = self._fonts[size].render(words, True, colour)
        self.surface.blit(image, image.get_rect(**place))
