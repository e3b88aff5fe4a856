"""The field's edges, as a moving tank meets them."""

from retro_env.jit.annotations import Floats, MaybeBlock
from retro_env.jit.arithmetic import clamp, copysign, fma, maximum, minimum, sqrt, where
from retro_env.jit.decorators import kernel
from retro_env.jit.lanes import bits
from retro_env.sim.percept import Percept
from retro_env.sim.rules import HALF_TANK


@kernel
def slide(
    along: Floats, across: Floats, low: Floats, high: Floats, reach_squared: Floats, turn: Floats
) -> tuple[Floats, Floats]:
    """Keep `across` within limits by moving round a circle about the origin."""
    inside = clamp(across, low, high)
    if bits(inside != across):
        rest = sqrt(maximum(fma(inside, -inside, reach_squared), 0.0))
        along = where(inside == across, along, copysign(rest, turn * (across - inside)))
    return along, inside


@kernel
def smooth(
    percept: MaybeBlock[Percept],
    margin: float,
    centre_x: Floats,
    centre_y: Floats,
    x: Floats,
    y: Floats,
    direction: Floats,
) -> tuple[Floats, Floats]:
    """Wall smoothing in closed form: swing (x, y) about a centre until it is `margin` inside.

    (x, y) is relative to the centre, and swings clockwise for direction 1.
    """
    reach_squared = fma(x, x, y * y)
    left, right = margin - centre_x, percept.width - margin - centre_x
    bottom, top = margin - centre_y, percept.height - margin - centre_y
    y, x = slide(y, x, left, right, reach_squared, -direction)
    x, y = slide(x, y, bottom, top, reach_squared, direction)
    y, x = slide(y, x, left, right, reach_squared, -direction)
    return x, y


@kernel
def room(percept: MaybeBlock[Percept], x: Floats, y: Floats, dx: Floats, dy: Floats) -> Floats:
    """How many steps of (dx, dy) take a tank at (x, y) to a wall."""
    gap_x = where(dx > 0.0, percept.width - x, x) - HALF_TANK
    gap_y = where(dy > 0.0, percept.height - y, y) - HALF_TANK
    return minimum((gap_x + 1e-6) / (abs(dx) + 1e-12), (gap_y + 1e-6) / (abs(dy) + 1e-12))


@kernel
def wall_distance(percept: MaybeBlock[Percept], x: Floats, y: Floats) -> Floats:
    """From a tank's side to the nearest wall."""
    return minimum(minimum(x, percept.width - x), minimum(y, percept.height - y)) - HALF_TANK
