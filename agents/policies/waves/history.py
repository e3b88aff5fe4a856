"""Plain facts about the waves aimed at one tank in this battle: a situation and an outcome each."""

import numpy as np

from retro_env.jit.annotations import Floats
from retro_env.jit.arithmetic import clamp, maximum, minimum, rint
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.records import Array, Record, array
from retro_env.sight.state import Track, wave_of
from retro_env.sight.waves import Wave, factor_of, frame, offset_at, power_of, squared_distance
from retro_env.sim.rules import HALF_TANK, MAX_POWER, MAX_SPEED

BINS, REACH = 48, 1.2  # evenly over the GuessFactors from -REACH to REACH
FEATURES = 10  # of a situation
OUTCOME = FEATURES  # the row after them holds a bin
BYTE = 255.0

# The tables: where the tank was found by waves in general, and by real shots, and where bullets
# showed themselves by hitting it or one of its own. Each keeps its latest entries.
VISITS, SHOTS, BULLETS = range(3)
CAPACITIES = (8192, 512, 256)
STARTS = tuple(sum(CAPACITIES[:table]) for table in range(len(CAPACITIES)))
ENTRIES = sum(CAPACITIES)
VISIT_TICKS = 4  # between the waves in VISITS; those of neighbouring ticks say much the same
RECENT_TICKS = 16  # over which a situation tells how far the tank has come
DRIFT = 4.0  # pixels that a tank seems wider on each side, since it moves while a wave crosses it


class History(Record):
    counts: list[int] = array(int, len(CAPACITIES))  # ever stored
    rows: Array = array(np.uint8, FEATURES + 1, ENTRIES, wiped=False)


@kernel
def situation(track: Track, wave: Wave) -> tuple[float, ...]:
    """What the target was doing when a wave was aimed, each from about 0 to 1."""
    earlier = wave_of(track, maximum(int(wave.tick) - RECENT_TICKS, track.first_wave))
    behind, _ = frame(wave, earlier.target_x, earlier.target_y)
    distance = wave.flight_time * wave.speed
    return (
        wave.flight_time / 80.0,
        power_of(wave) / MAX_POWER,
        wave.lateral_velocity / MAX_SPEED,
        0.5 + 0.5 * wave.advancing_velocity / MAX_SPEED,
        (wave.acceleration + 2.0) / 3.0,
        1.0 * wave.forward_mea,  # as float64, like the rest
        1.0 * wave.reverse_mea,
        wave.since_deceleration / (wave.since_deceleration + 16.0),
        0.5 + 0.5 * wave.guess_factor,
        0.5 - 0.5 * behind / (distance * RECENT_TICKS * MAX_SPEED),
    )


@kernel
def place_of(factor: Floats) -> Floats:
    """A GuessFactor's place among the bins, from 0 to just under BINS."""
    return clamp((factor + REACH) * (BINS / (2.0 * REACH)), 0.0, BINS - 1e-3)


@kernel
def span(wave: Wave, offset: Floats, half_width: Floats) -> tuple[Floats, Floats]:
    """The places of both ends of an angle on a wave."""
    low, high = factor_of(wave, offset - half_width), factor_of(wave, offset + half_width)
    return place_of(low), place_of(high)


@kernel
def half_width_at(wave: Wave, x: Floats, y: Floats) -> Floats:
    """Half the angle that a tank at (x, y) fills. Its box is widest across the corners."""
    breadth = (HALF_TANK + DRIFT) * (abs(x - wave.x) + abs(y - wave.y))
    return breadth / (squared_distance(wave, x, y) + 1.0)


@kernel
def cover(wave: Wave, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The places between which a bullet hits a tank at (x, y)."""
    return span(wave, offset_at(wave, x, y), half_width_at(wave, x, y))


@kernel
def stored(history: History, table: int) -> int:
    return minimum(history.counts[table], CAPACITIES[table])


@routine
def remember(history: History, table: int, track: Track, wave: Wave, place: float) -> None:
    entry = STARTS[table] + history.counts[table] % CAPACITIES[table]
    for row, value in enumerate(situation(track, wave)):
        history.rows[row, entry] = rint(clamp(value, 0.0, 1.0) * BYTE)
    history.rows[OUTCOME, entry] = int(place)
    history.counts[table] += 1
