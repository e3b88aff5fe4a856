"""Where a tank went on each past wave, and which of those waves were most like a new one."""

import numpy as np

from retro_env.agents.neighbours.box_search import find_nearest_in_boxes
from retro_env.agents.neighbours.boxes import ROWS, BoxedLog, append
from retro_env.agents.neighbours.density import weigh
from retro_env.agents.neighbours.search import GROUPS, MAX_POINTS, cell, to_byte
from retro_env.agents.neighbours.situation import situation
from retro_env.control.mind import Mind, prefetch_next_tick
from retro_env.jit.arithmetic import minimum, sqrt
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import address_of, scratch
from retro_env.jit.records import Array, Record, array
from retro_env.sight.state import Track, wave_of
from retro_env.sight.waves import Wave, guess_factor, offset_of_factor
from retro_env.sim.percept import Body

index_space, value_space = scratch(np.uint16, GROUPS), scratch(np.float32, GROUPS)


class Visits(Record):
    """The latest MAX_POINTS waves that reached a tank."""

    log: BoxedLog  # of their situations
    factors: list[int] = array(np.uint8, MAX_POINTS, wiped=False)  # where each found the tank


@kernel
def learn(visits: Visits, track: Track, target: Body, tick: int, scales: Array) -> None:
    """Store the waves that reached the target in this tick."""
    for aimed in range(track.newly_arrived, track.in_flight):
        wave, factor = wave_of(track, aimed), float(wave_of(track, tick).guess_factor)
        if aimed + 1 < track.in_flight:  # the sight has measured only the latest
            factor = guess_factor(wave, target.x, target.y)
        visits.factors[append(visits.log, situation(wave), scales)] = to_byte(0.5 + 0.5 * factor)


@kernel
def prefetch_visits(mind: Mind, visits: Visits) -> None:
    """Where the next one will be stored."""
    index = visits.log.count % MAX_POINTS
    prefetch_next_tick(mind, address_of(visits.factors) + index)
    for row in (0, ROWS - 1):
        prefetch_next_tick(mind, address_of(visits.log.points) + cell(ROWS, index, row))


@routine
def recall(visits: Visits, wave: Wave, scales: Array, offsets: Array, weights: Array) -> int:
    """Where the target went on the sqrt(n) most alike waves, with weights. Returns how many."""
    k = int(sqrt(minimum(visits.log.count, MAX_POINTS)))
    if k:
        found, factors = index_space()[:k], value_space()
        find_nearest_in_boxes(visits.log, situation(wave), scales, found, weights[:k])
        for index in range(k):
            factors[index] = visits.factors[found[index]]
        weigh(weights[:k])
        for index in range(k):
            offsets[index] = offset_of_factor(wave, factors[index] * (2.0 / 255.0) - 1.0)
    return k
