"""Distributions over the angles of one wave, in BINS slots across the classic escape angles."""

import numpy as np

from retro_env.jit.annotations import Floats, Lanes
from retro_env.jit.arithmetic import clamp, fma, maximum, minimum
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, broadcast, lane_sum, load, store
from retro_env.jit.records import Array
from retro_env.sight.waves import Wave
from retro_env.sim.rules import MAX_SPEED

BINS = 64
MEA_SHARE = 0.46  # of the bins, from head-on to the classic escape angle
ARCSINE_REST = 0.11  # stands for the series' terms from the fifth power on
BELL_FALL = 0.33  # leaves a peak a little over half its height at its width
CENTRES = np.arange(BINS, dtype=np.float32) + 0.5


@kernel
def classic_mea(wave: Wave) -> float:
    """asin(8 / bullet speed), by series."""
    ratio = MAX_SPEED / wave.speed
    return ratio * (1.0 + ratio * ratio * (1.0 / 6.0 + ARCSINE_REST * ratio * ratio))


@kernel
def bins_per_radian(wave: Wave) -> float:
    return MEA_SHARE * BINS / classic_mea(wave)


@kernel
def place_of(wave: Wave, offset: Floats) -> Floats:
    """An offset on a scale on which bin i runs from i to i + 1."""
    return fma(offset, bins_per_radian(wave), 0.5 * BINS)


@kernel
def fill(bins: Array, value: float) -> None:
    for start in range(0, BINS, F32_LANES):
        store(bins, start, broadcast(value))


@kernel
def add_peak(bins: Array, place: float, width: float, weight: float) -> None:
    """A bell with heavy tails, as a gun's next shot may stray from its last."""
    place, scale = clamp(place, 1.0, BINS - 1.0), 1.0 / width
    for start in range(0, BINS, F32_LANES):
        gap = (load(CENTRES, start) - place) * scale
        bell = 1.0 / fma(gap * gap, BELL_FALL, 1.0)
        store(bins, start, fma(bell * bell, weight, load(bins, start)))


@routine
def normalise(bins: Array, sharpenings: int) -> None:
    """Make the sum 1, after squaring that many times: guns fire at their density's peak."""
    for step in range(sharpenings + 1):
        mass = 0.0
        for start in range(0, BINS, F32_LANES):
            mass += lane_sum(load(bins, start) + 1e-9)
        for start in range(0, BINS, F32_LANES):
            share = (load(bins, start) + 1e-9) * (1.0 / mass)
            store(bins, start, share * share if step < sharpenings else share)


@kernel
def covered(start: int, low: float, high: float) -> Lanes:
    """How much of each of F32_LANES bins lies between two places."""
    centres = load(CENTRES, start)
    return maximum(minimum(centres + 0.5, high) - maximum(centres - 0.5, low), 0.0)


@kernel
def mass_between(bins: Array, low: float, high: float) -> float:
    mass = broadcast(0.0)
    for start in range(0, BINS, F32_LANES):
        mass = fma(load(bins, start), covered(start, low, high), mass)
    return lane_sum(mass)
