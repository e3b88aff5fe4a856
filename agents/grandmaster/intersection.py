"""Precise intersection: the places on a wave at which a bullet would touch a tank in one tick."""

from retro_env.agents.grandmaster.bins import BINS, HEAD_ON_BIN, TINY, bins_per_sine
from retro_env.jit.annotations import Floats
from retro_env.jit.arithmetic import clamp, copysign, fma, maximum, minimum, sqrt, where
from retro_env.jit.decorators import kernel
from retro_env.sight.waves import Wave, radius
from retro_env.sim.rules import HALF_TANK

LEAST_COMPONENT = 1e-3  # of the line of fire along an axis, by which it divides


@kernel
def touched(wave: Wave, tick: Floats, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The lowest and highest place, for a tank at (x, y) after `tick`; BINS and 0 if there is none.

    The front is taken to be straight across the tank, which is out by under a pixel from 300 px on.
    """
    gap_x, gap_y = x - wave.x, y - wave.y
    distance = sqrt(fma(gap_x, gap_x, fma(gap_y, gap_y, TINY)))
    dx, dy = gap_x * (1.0 / distance), gap_y * (1.0 / distance)
    # The bullet's next step runs from `near` to `far`, measured outwards from the tank's centre.
    far = radius(wave, tick) - distance
    near, across_x, across_y = far - wave.speed, abs(dy), abs(dx)
    reach = HALF_TANK * (across_x + across_y)
    # The corner that is furthest clockwise lies this far outwards, and its opposite as far inwards.
    tilt = copysign(1.0, dx * dy)
    corner = HALF_TANK * tilt * (across_y - across_x)
    right_at, left_at = clamp(corner, near, far), -clamp(-corner, near, far)
    per_x = 1.0 / maximum(across_x, LEAST_COMPONENT)
    per_y = 1.0 / maximum(across_y, LEAST_COMPONENT)
    slope_x, slope_y = -tilt * across_y, tilt * across_x
    right = minimum(
        fma(right_at, slope_x, HALF_TANK) * per_x, fma(right_at, slope_y, HALF_TANK) * per_y
    )
    left = minimum(
        fma(left_at, slope_x, HALF_TANK) * per_x, fma(left_at, slope_y, HALF_TANK) * per_y
    )
    right, left = right / maximum(distance + right_at, 1.0), left / maximum(distance - left_at, 1.0)

    ahead_x, ahead_y = float(wave.target_x - wave.x), float(wave.target_y - wave.y)
    scale = bins_per_sine(wave) * wave.direction / sqrt(ahead_x**2 + ahead_y**2 + TINY)
    ahead_x, ahead_y = ahead_x * scale, ahead_y * scale
    sine, cosine = fma(dx, ahead_y, -dy * ahead_x), fma(dx, ahead_x, dy * ahead_y)
    first = fma(right, cosine, sine) * maximum(fma(right * right, -0.5, 1.0), 0.5) + HEAD_ON_BIN
    second = fma(-left, cosine, sine) * maximum(fma(left * left, -0.5, 1.0), 0.5) + HEAD_ON_BIN
    touches = (far >= -reach) & (near <= reach)
    return where(touches, minimum(first, second), BINS), where(touches, maximum(first, second), 0.0)
