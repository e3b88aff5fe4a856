"""Drawing a Scene: tanks and bullets, and over them what each robot has worked out."""

import math
from collections.abc import Callable
from typing import Any

import pygame

from retro_env.arena.scene import Scene
from retro_env.control.mind import Mind
from retro_env.render.canvas import TEXT, Canvas, Colour, faded, project
from retro_env.sight.state import LOGGED_TICKS, Sight
from retro_env.sight.waves import Wave
from retro_env.sim.duel import BulletState, TankState
from retro_env.spaces.actions import FACTORS

COLOURS = ((56, 189, 248), (251, 113, 96))  # of each seat
DODGED = (250, 204, 21)
BAR = 170  # pixels, for 100 energy


def heading_on(wave: Wave, factor: float) -> float:
    reach = wave.forward_mea if factor >= 0 else wave.reverse_mea
    head_on = math.atan2(wave.target_x - wave.x, wave.target_y - wave.y)
    return float(head_on + wave.direction * factor * reach)


def draw_waves(canvas: Canvas, sight: Sight, mind: Mind | None, colour: Colour) -> None:
    """Each detected wave, bright within its escape angles, with the GuessFactors dodged on it."""
    for wave in sight.incoming[: sight.incoming_count]:
        source = float(wave.x), float(wave.y)
        radius = float(wave.speed * (sight.percept.tick - wave.tick - 1))  # where its bullet is
        canvas.arc(faded(colour, 0.16), source, radius, 0, math.tau)
        canvas.arc(faded(colour, 0.75), source, radius, heading_on(wave, -1), heading_on(wave, 1))
        for dodge in mind.dodges if mind is not None else ():
            for factor in dodge.factors[: dodge.count * (dodge.tick == wave.tick)]:
                canvas.slab(
                    DODGED, source, heading_on(wave, factor), (radius - 6, radius + 6), (-1, 1)
                )


def draw_density(canvas: Canvas, sight: Sight, mind: Mind, colour: Colour) -> None:
    """The gun's density, as bars on an arc behind its target."""
    wave = sight.enemy.waves[sight.percept.tick % LOGGED_TICKS]
    source, foot = (float(wave.x), float(wave.y)), float(sight.distance) - 30
    for factor, density in zip(FACTORS, mind.hints.density, strict=True):
        if density > 0.02:
            span = foot - 36 * float(density), foot
            shade = faded(colour, 0.2 + 0.45 * float(density))
            canvas.slab(shade, source, heading_on(wave, factor), span, (-2.5, 2.5))


def draw_tank(canvas: Canvas, tank: TankState, colour: Colour) -> None:
    centre, light = (tank.x, tank.y), 1.0 if tank.alive else 0.35
    for side in (-1, 1):
        canvas.slab(
            faded(TEXT, 0.35 * light), centre, tank.heading, (-18, 18), (11 * side, 17 * side)
        )
    canvas.slab(faded(colour, 0.7 * light), centre, tank.heading, (-15, 15), (-11, 11))
    if not math.isnan(tank.gun_heading):
        canvas.slab(faded(TEXT, light), centre, tank.gun_heading, (0, 27), (-1.5, 1.5))
    canvas.disc(faded(colour, light), centre, 8)
    if not math.isnan(tank.radar_heading):
        canvas.disc(faded(TEXT, light), project(centre, tank.radar_heading, 3), 2)


def draw_bullet(canvas: Canvas, bullet: BulletState) -> None:
    place, size, colour = (bullet.x, bullet.y), 2 + bullet.power, COLOURS[bullet.owner]
    sides = [project(place, bullet.heading + side * math.pi / 2, size - 1) for side in (-1, 1)]
    canvas.polygon(faded(colour, 0.5), [*sides, project(place, bullet.heading, -24)])
    canvas.disc(colour, place, size)
    canvas.disc(TEXT, place, size / 2)


def draw_energy(canvas: Canvas, side: int, name: str, energy: float) -> None:
    width = canvas.size[0]
    full = min(BAR, width // 4)
    corner, x = ("topright", width - 12) if side else ("topleft", 12)
    for length, strength in ((full, 0.2), (min(energy / 100, 1.4) * full, 1.0)):
        bar = pygame.Rect(0, 0, length, 7)
        setattr(bar, corner, (x, 31))
        pygame.draw.rect(canvas.surface, faded(COLOURS[side], strength), bar, border_radius=3)
    canvas.text(f"{name[-24:]}  {energy:.1f}", COLOURS[side], large=False, **{corner: (x, 11)})


def draw_legend(canvas: Canvas, scene: Scene) -> None:
    """A column in the bottom left corner, with those marks that this kind of scene can have."""
    surface, grey = canvas.surface, faded(TEXT, 0.7)
    marks: dict[str, Callable[[int, int], Any]] = {
        "bullet": lambda x, y: pygame.draw.aacircle(surface, grey, (x, y), 4),
        "energy": lambda x, y: pygame.draw.rect(surface, grey, (x - 9, y - 3, 18, 7), 0, 3),
    }
    if any(sight is not None for sight in scene.sights):
        marks["wave: where a bullet may be"] = lambda x, y: pygame.draw.arc(
            surface, grey, (x - 26, y - 14, 28, 28), -0.6, 0.6
        )
    if any(mind is not None for mind in scene.minds):
        marks["angle that a surfer dodges"] = lambda x, y: surface.fill(
            DODGED, (x - 6, y - 1, 12, 3)
        )
        marks["where a gun expects to hit"] = lambda x, y: [
            surface.fill(faded(TEXT, 0.45), (x - 8 + 6 * bar, y + 6 - height, 4, height))
            for bar, height in enumerate((5, 12, 8))
        ]
    for line, (meaning, mark) in enumerate(reversed(marks.items())):
        y = canvas.size[1] - 16 - 19 * line
        mark(20, y)
        canvas.text(meaning, grey, midleft=(36, y))


def draw_scene(canvas: Canvas, scene: Scene, legend: bool = False) -> None:
    canvas.clear(scene.width, scene.height)
    for side, (sight, mind) in enumerate(zip(scene.sights, scene.minds, strict=True)):
        if sight is not None:
            if mind is not None:
                draw_density(canvas, sight, mind, COLOURS[side])
            draw_waves(canvas, sight, mind, COLOURS[1 - side])
    tanks = {side: tank for side, tank in enumerate(scene.tanks) if tank is not None}
    for side, tank in tanks.items():
        draw_tank(canvas, tank, COLOURS[side])
    for bullet in scene.bullets:
        draw_bullet(canvas, bullet)
    for side, tank in tanks.items():
        draw_energy(canvas, side, scene.names[side], tank.energy)
    width, height = canvas.size
    clock = f"round {scene.round + 1}   tick {scene.tick}"
    canvas.text(clock, faded(TEXT, 0.55), bottomright=(width - 12, height - 8))
    if legend:
        draw_legend(canvas, scene)
    if scene.verdict:
        canvas.text(scene.verdict[-40:], large=True, center=(width / 2, height / 4))
