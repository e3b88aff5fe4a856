"""The precise maximum escape angle (MEA), in closed form."""

from retro_env.jit.annotations import Floats, MaybeBlock
from retro_env.jit.arithmetic import clamp, fma, maximum, sqrt, where
from retro_env.jit.decorators import kernel
from retro_env.jit.lanes import both_signs, halves
from retro_env.jit.trig import angle_of
from retro_env.sight.walls import smooth
from retro_env.sim.percept import Percept
from retro_env.sim.rules import HALF_TANK, MAX_SPEED

# A cornered tank has no room at all, and GuessFactors divide by the MEA.
LEAST_MEA = 0.05
GREATEST_TANGENT = 2.0
# A tank that gains 1 a tick from rest falls this far behind one at full speed: 7 + 6 + ... + 1.
LAG_FROM_REST = 28.0
MEAN_SHORTFALL = LAG_FROM_REST / MAX_SPEED  # of its speed, in each of those ticks


@kernel
def escape_angles(
    percept: MaybeBlock[Percept],
    x: Floats,
    y: Floats,
    gap_x: Floats,
    gap_y: Floats,
    bullet_speed: Floats,
    direction: Floats,
    lateral_speed: Floats,
) -> tuple[Floats, Floats]:
    """How far round a shooter at (x, y) a target `gap` away can get, forward and in reverse.

    A target that needs time to reach full speed lags behind one that has it, which makes the angle
    asin(8 / bullet speed) - asin(lag / distance). The points it can reach before the bullet fill
    nearly a disc (Apollonius's), and walls push the best of them along the disc's rim.
    """
    side, velocity = both_signs(direction), both_signs(lateral_speed)
    accelerating = (MAX_SPEED - velocity) * (MEAN_SHORTFALL - 0.5 * velocity)
    braking_first = fma(velocity, 0.25 * velocity - MEAN_SHORTFALL, LAG_FROM_REST)
    lag = where(velocity >= 0.0, accelerating, braking_first)
    bullet_leg = sqrt(fma(bullet_speed, bullet_speed, -MAX_SPEED * MAX_SPEED))
    lag_leg = sqrt(maximum(fma(lag, -lag, fma(gap_x, gap_x, gap_y * gap_y)), 0.0))
    tangent = (MAX_SPEED * lag_leg - lag * bullet_leg) / fma(bullet_leg, lag_leg, MAX_SPEED * lag)
    tangent = clamp(tangent, LEAST_MEA, GREATEST_TANGENT)

    square, sideways = tangent * tangent, tangent * side
    centre_x, centre_y = fma(gap_x, square, gap_x), fma(gap_y, square, gap_y)
    best_x, best_y = gap_y * sideways - gap_x * square, -gap_x * sideways - gap_y * square
    best_x, best_y = smooth(percept, HALF_TANK, x + centre_x, y + centre_y, best_x, best_y, side)
    best_x += centre_x
    best_y = clamp(best_y + centre_y, HALF_TANK - y, percept.height - HALF_TANK - y)
    angle = angle_of(best_x * gap_y - best_y * gap_x, fma(best_x, gap_x, best_y * gap_y))
    return halves(maximum(angle * side, LEAST_MEA), direction)
