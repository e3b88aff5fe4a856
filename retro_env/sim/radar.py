"""Whether a radar's sweep touches the enemy."""

from retro_env.jit.annotations import Block, Bools, Floats, Lanes, MaybeBlock
from retro_env.jit.arithmetic import clamp
from retro_env.jit.blocks import at_lane, lanes_where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.trig import heading_of, relative, sincos
from retro_env.sim.geometry import segment_touches_tank
from retro_env.sim.rules import HALF_TANK, RADAR_RANGE
from retro_env.sim.state import Tank


@kernel
def swept(tank: MaybeBlock[Tank], bearing: Floats, x: Floats, y: Floats) -> Bools:
    """Whether the point (x, y) from the tank, at `bearing`, lies in this tick's sector."""
    half = tank.radar_sweep * 0.5
    within = abs(relative(bearing - tank.radar_heading + half)) <= abs(half)
    return within & (x * x + y * y <= RADAR_RANGE * RADAR_RANGE)


@routine
def grazes(tank: Tank, x: float, y: float) -> bool:
    """A box that neither edge of the sector touches is seen only if its nearest point is."""
    for edge in range(2):
        dx, dy = sincos(tank.radar_heading - edge * tank.radar_sweep)
        if segment_touches_tank(-x, -y, RADAR_RANGE * dx, RADAR_RANGE * dy):
            return True
    x, y = x - clamp(x, -HALF_TANK, HALF_TANK), y - clamp(y, -HALF_TANK, HALF_TANK)
    return swept(tank, heading_of(x, y), x, y)


@kernel
def scan(tank: Block[Tank], enemy: Block[Tank], x: Lanes, y: Lanes) -> None:
    """The enemy is at (x, y) from the tank."""
    looking, seen = tank.alive & enemy.alive & tank.moved, swept(tank, tank.bearing, x, y)
    tank.scanned = looking & seen
    for lane in lanes_where(tank, looking & (not seen)):
        at_lane(tank, lane).scanned = grazes(
            at_lane(tank, lane), at_lane(x, lane), at_lane(y, lane)
        )
