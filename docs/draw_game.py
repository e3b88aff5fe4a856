"""`python docs/draw_game.py` draws the pictures of game.md."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Arc, Rectangle, Wedge

SHOOTER, TARGET = np.array([150.0, 300.0]), np.array([620.0, 300.0])
BLUE, RED, GOLD, GREY = "#0b7fc2", "#d1432f", "#b98600", "#555555"
ESCAPE_ANGLE = math.degrees(math.asin(8 / 14))  # from a bullet of power 2
RADIUS = 330.0  # of the wave


def towards(factor: float, distance: float) -> np.ndarray:
    angle = math.radians(factor * ESCAPE_ANGLE)
    return SHOOTER + distance * np.array([math.cos(angle), math.sin(angle)])


def draw_field(axes: Axes, title: str) -> None:
    axes.set(xlim=(0, 800), ylim=(0, 600), aspect=1, title=title)
    axes.set(xlabel="x, pixels", ylabel="y, pixels")
    for centre, colour, name in ((SHOOTER, RED, "shooter"), (TARGET, BLUE, "target")):
        axes.add_patch(Rectangle(tuple(centre - 18), 36, 36, color=colour))
        axes.annotate(name, centre, centre - (0, 48), ha="right", color=colour)
    size = 2 * RADIUS
    axes.add_patch(Arc(tuple(SHOOTER), size, size, color=RED, alpha=0.35))
    angles = {"theta1": -ESCAPE_ANGLE, "theta2": ESCAPE_ANGLE}
    axes.add_patch(Arc(tuple(SHOOTER), size, size, color=RED, linewidth=2.5, **angles))


def arrow(axes: Axes, start: np.ndarray, end: np.ndarray, colour: str, width: float = 1.5) -> None:
    axes.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": colour, "lw": width})


def draw_wave(axes: Axes) -> None:
    draw_field(axes, "A wave and its GuessFactors")
    for factor in (-1, -0.5, 0, 0.5, 1):
        axes.plot(*np.transpose([SHOOTER, towards(factor, RADIUS + 20)]), ":", color=GREY)
        axes.text(*towards(factor, RADIUS + 45), f"{factor:g}", ha="center", va="center")
    axes.plot(*towards(0.77, RADIUS), "o", color=RED)
    axes.annotate("the unseen bullet", towards(0.77, RADIUS), (8, -3), textcoords="offset points")
    axes.text(175, 565, "the wave", color=RED)
    arrow(axes, TARGET + np.array([0, 20]), TARGET + np.array([0, 110]), BLUE)
    axes.text(632, 365, "direction\nof orbit", color=BLUE)


def draw_surfing(axes: Axes) -> None:
    draw_field(axes, "Surfing that wave")
    for factor in np.linspace(-1, 1, 31):
        danger = math.exp(-((factor / 0.18) ** 2)) + 1.3 * math.exp(-(((factor - 0.7) / 0.2) ** 2))
        angle, depth = factor * ESCAPE_ANGLE, 4 + 60 * danger
        axes.add_patch(Wedge(tuple(SHOOTER), RADIUS, angle - 1, angle + 1, width=depth, color=GOLD))
    axes.text(205, 470, "where it has\nfired before", color=GOLD)
    for factor, label, width in ((0.6, "go on: dangerous", 1.0), (-0.5, "reverse: safest", 2.5)):
        end = towards(factor, 470)
        arrow(axes, TARGET + np.array([20, 0]), end + np.array([25, 0]), BLUE, width)
        axes.text(*(end + np.array([-25, math.copysign(18, factor) - 6])), label, color=BLUE)
    axes.text(648, 295, "stop: dangerous", color=BLUE, fontsize="small")


if __name__ == "__main__":
    for name, draw in (("waves", draw_wave), ("surfing", draw_surfing)):
        figure = Figure(figsize=(6, 4.7), layout="constrained")
        draw(figure.subplots())
        figure.savefig(Path(__file__).with_name(f"{name}.png"), dpi=90)
