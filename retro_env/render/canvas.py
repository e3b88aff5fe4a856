"""Smooth shapes in the field's coordinates."""

import math
from collections.abc import Iterable

import pygame

Colour = tuple[int, int, int]
Point = tuple[float, float]

GROUND, GRID, TEXT = (17, 21, 30), (26, 32, 44), (226, 232, 240)
LARGEST = (800, 600)  # a larger field is scaled down to fit
GRID_STEP = 50


def faded(colour: Colour, strength: float) -> Colour:
    red, green, blue = (round(g + (c - g) * strength) for c, g in zip(colour, GROUND, strict=True))
    return red, green, blue


def project(origin: Point, heading: float, distance: float) -> Point:
    return origin[0] + distance * math.sin(heading), origin[1] + distance * math.cos(heading)


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self.scale = min(1.0, LARGEST[0] / width, LARGEST[1] / height)
        self.size = round(width * self.scale), round(height * self.scale)
        self.surface = pygame.Surface(self.size, depth=32)
        self.surface.fill(GROUND)
        step = GRID_STEP * math.ceil(1 / self.scale)
        for x in range(step, int(width), step):
            self.line(GRID, [(x, 0), (x, height)])
        for y in range(step, int(height), step):
            self.line(GRID, [(0, y), (width, y)])
        self._empty = self.surface.copy()
        pygame.font.init()
        self._font = pygame.font.Font(None, 22)

    def clear(self) -> None:
        self.surface.blit(self._empty)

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

    def text(self, words: str, colour: Colour = TEXT, **place: Point) -> None:
        """`place` is a pygame.Rect attribute, in pixels."""
        image = self._font.render(words.replace("\0", ""), True, colour)
        self.surface.blit(image, image.get_rect(**place))
