"""Contact tests for segments."""

from retro_env.jit.annotations import Floats
from retro_env.jit.arithmetic import maximum
from retro_env.jit.decorators import kernel
from retro_env.sim.rules import HALF_TANK


@kernel
def separation(x: Floats, y: Floats, step_x: Floats, step_y: Floats) -> Floats:
    """Above 0 if the segment from (x, y), relative to a tank's centre, misses its box.

    They touch unless one of three axes separates them: x, y, or the segment's normal.
    """
    half_x, half_y = step_x * 0.5, step_y * 0.5
    beside = abs(x + half_x) - (HALF_TANK + abs(half_x))
    above = abs(y + half_y) - (HALF_TANK + abs(half_y))
    past = abs(x * step_y - y * step_x) - HALF_TANK * (abs(step_x) + abs(step_y))
    return maximum(maximum(beside, above), past)


@kernel
def segment_touches_tank(x: float, y: float, step_x: float, step_y: float) -> bool:
    return separation(x, y, step_x, step_y) <= 0.0


@kernel
def crossing(
    gap_x: float, gap_y: float, ax: float, ay: float, bx: float, by: float
) -> tuple[float, float]:
    """After how many steps a, and how many steps b from `gap` away, two lines cross."""
    across = ax * by - ay * bx
    return (gap_x * by - gap_y * bx) / across, (gap_x * ay - gap_y * ax) / across
