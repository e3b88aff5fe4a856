"""Contact tests between segments and a tank's box."""

from retro_env.jit.decorators import kernel
from retro_env.sim.rules import HALF_TANK


@kernel
def segment_touches_tank(x: float, y: float, step_x: float, step_y: float) -> bool:
    """Whether the segment from (x, y), relative to a tank's centre, touches its box.

    They touch unless one of three axes separates them: x, y, or the segment's normal.
    """
    half_x, half_y = step_x * 0.5, step_y * 0.5
    return (
        (abs(x + half_x) <= HALF_TANK + abs(half_x))
        & (abs(y + half_y) <= HALF_TANK + abs(half_y))
        & (abs(x * step_y - y * step_x) <= HALF_TANK * (abs(step_x) + abs(step_y)))
    )


@kernel
def segments_cross(gap_x: float, gap_y: float, ax: float, ay: float, bx: float, by: float) -> bool:
    """Whether step a crosses step b, which starts `gap` from a's start. Parallels do not."""
    across = ax * by - ay * bx
    along_a = (gap_x * by - gap_y * bx) / across
    along_b = (gap_x * ay - gap_y * ax) / across
    return (along_a >= 0.0) & (along_a <= 1.0) & (along_b >= 0.0) & (along_b <= 1.0)
