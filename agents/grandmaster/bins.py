"""Positions along a wave's front, measured in bins.

They are even in the sine of the angle from head-on, so that finding one takes no trigonometry. Bin
centres are whole numbers, and the classic escape angles lie BINS_PER_MEA either side of head-on.
"""

from retro_env.jit.annotations import Floats
from retro_env.jit.arithmetic import fma, sqrt
from retro_env.jit.decorators import kernel
from retro_env.sight.waves import Wave, frame
from retro_env.sim.rules import MAX_SPEED

BINS, HEAD_ON_BIN, BINS_PER_MEA = 64, 32.0, 27.0
LAST_PLACE = BINS - 1.001
TINY = 1e-6


@kernel
def bins_per_sine(wave: Wave) -> float:
    return wave.speed * (BINS_PER_MEA / MAX_SPEED)


@kernel
def place_at(wave: Wave, x: Floats, y: Floats) -> Floats:
    right, ahead = frame(wave, x, y)
    sine = right / sqrt(fma(right, right, fma(ahead, ahead, TINY)))
    return fma(sine, bins_per_sine(wave), HEAD_ON_BIN)
