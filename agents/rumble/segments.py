"""GuessFactor aiming: count where waves found the enemy, apart for each kind of situation."""

from retro_env.agents.movement.champion.bins import classic_mea
from retro_env.jit.arithmetic import clamp, rint
from retro_env.jit.decorators import kernel
from retro_env.jit.records import Record, array, f32
from retro_env.sight.waves import Wave

BINS, MIDDLE = 31, 15
ATTRIBUTES, SLICES = 5, 3


class VisitCounts(Record):
    bins: list[list[float]] = array(f32, SLICES**ATTRIBUTES, BINS)


@kernel
def slice_of(value: float, low: float, high: float) -> int:
    return int(value > low) + int(value > high)


@kernel
def segment_of(wave: Wave, attributes: int) -> int:
    """Split by the first few of five attributes, in the order in which authors tend to add them."""
    slices = (
        slice_of(wave.lateral_velocity, 2.0, 6.0),
        slice_of(wave.flight_time, 20.0, 36.0),
        slice_of(wave.forward_mea / classic_mea(wave), 0.45, 0.8),
        slice_of(wave.acceleration, -0.5, 0.5),
        slice_of(wave.since_deceleration / wave.flight_time, 0.25, 0.7),
    )
    segment = 0
    for index in range(attributes):
        segment = segment * SLICES + slices[index]
    return segment


@kernel
def count_visit(
    counts: VisitCounts, wave: Wave, attributes: int, offset: float, retention: float
) -> None:
    """Older visits to the segment keep `retention` of their weight."""
    bins = counts.bins[segment_of(wave, attributes)]
    visited = rint(MIDDLE * (1.0 + clamp(offset / classic_mea(wave), -1.0, 1.0)))
    for index in range(BINS):
        gap = index - visited
        bins[index] = bins[index] * retention + 1.0 / (1.0 + gap * gap)


@kernel
def most_visited(counts: VisitCounts, wave: Wave, attributes: int) -> float:
    """The offset to fire at; head-on in a segment with no visits."""
    bins, best = counts.bins[segment_of(wave, attributes)], MIDDLE
    for index in range(BINS):
        if bins[index] > bins[best]:
            best = index
    return (best / MIDDLE - 1.0) * classic_mea(wave)
