"""Where a tank went on each past wave, and which of those waves were most like a new one."""

import numpy as np

from retro_env.agents.neighbours.boxes import ROWS, Boxes, find_nearest_in_boxes, fit_box
from retro_env.agents.neighbours.density import weigh
from retro_env.agents.neighbours.search import GROUPS, MAX_POINTS, cell, put, to_byte
from retro_env.agents.neighbours.situation import SITUATION, situation
from retro_env.jit.arithmetic import minimum, sqrt
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array, Record, array
from retro_env.sight.state import Track, wave_of
from retro_env.sight.waves import Wave, guess_factor, offset_of_factor
from retro_env.sim.percept import Body

OUTCOME = len(SITUATION)  # the row that holds where the wave found its target
index_space, value_space = scratch(np.int64, GROUPS), scratch(np.float32, GROUPS)


class Visits(Record):
    """The latest MAX_POINTS waves that reached a tank."""

    count: int  # ever stored
    points: list[int] = array(np.uint8, MAX_POINTS * ROWS, wiped=False)
    boxes: Boxes


@kernel
def learn(visits: Visits, track: Track, target: Body, tick: int) -> None:
    """Store the waves that reached the target in this tick."""
    for aimed in range(track.newly_arrived, track.in_flight):
        wave, factor = wave_of(track, aimed), float(wave_of(track, tick).guess_factor)
        if aimed + 1 < track.in_flight:  # the sight has measured only the latest
            factor = guess_factor(wave, target.x, target.y)
        point = visits.count & (MAX_POINTS - 1)
        put(visits.points, ROWS, point, situation(wave))
        visits.points[cell(ROWS, point, OUTCOME)] = to_byte(0.5 + 0.5 * factor)
        visits.count += 1
        if visits.count % F32_LANES == 0:
            fit_box(visits.boxes, visits.points, point // F32_LANES)


@routine
def recall(visits: Visits, wave: Wave, scales: Array, offsets: Array, weights: Array) -> int:
    """Where the target went on the sqrt(n) most alike waves, with weights. Returns how many."""
    stored = minimum(visits.count, MAX_POINTS)
    k = int(sqrt(stored))
    if k:
        found, boxes, query = index_space()[:k], visits.boxes, situation(wave)
        find_nearest_in_boxes(boxes, visits.points, visits.count, query, scales, found, weights[:k])
        weigh(weights[:k])
        for index in range(k):
            factor = visits.points[cell(ROWS, found[index], OUTCOME)] * (2.0 / 255.0) - 1.0
            offsets[index] = offset_of_factor(wave, factor)
    return k
