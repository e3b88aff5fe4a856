"""SimpleBot's gun, mechanism by mechanism."""

import numba
import numpy as np
import pytest

from retro_env import play_battles
from retro_env.agents.guns import knn
from retro_env.agents.neighbours.box_search import find_nearest_in_boxes
from retro_env.agents.neighbours.boxes import BoxedLog, append
from retro_env.agents.neighbours.density import STEPS, sweep, weigh
from retro_env.agents.neighbours.search import MAX_POINTS, find_nearest
from retro_env.agents.neighbours.situation import SITUATION, situation
from retro_env.agents.neighbours.visits import Visits, learn, recall
from retro_env.jit.lanes import F32_LANES
from retro_env.jit.records import new
from retro_env.sight.state import Track
from retro_env.sight.waves import Wave
from retro_env.sim.percept import Body

WAVE = {
    "target_y": 400,
    "speed": 14,
    "direction": 1,
    "flight_time": 28,
    "lateral_velocity": 5,
    "forward_mea": 0.5,
    "reverse_mea": 0.25,
    "since_deceleration": 9,
}


@pytest.mark.parametrize("levels", [1, 2, 256])
@pytest.mark.parametrize("count", [1, 15, 17, 300, 5000, MAX_POINTS])
def test_the_search_finds_what_brute_force_does(count, levels):
    random = np.random.default_rng(count)
    rows = random.integers(levels, size=(MAX_POINTS, 8)).astype(np.uint8) * (
        255 // max(levels - 1, 1)
    )
    points = rows.reshape(-1, F32_LANES, 8).transpose(0, 2, 1).ravel()
    for k in {1, int(count**0.5), min(count, 256)}:
        query, scales = random.random(7), random.uniform(0, 4, 7).astype(np.float32)
        found, squares = np.zeros(k, np.int64), np.zeros(k, np.float32)
        find_nearest(points, 8, count, tuple(query), scales, found, squares)
        true = (((rows[:count, :7] / 255 - query) * scales) ** 2).sum(1)
        assert len(set(found)) == k
        np.testing.assert_allclose(squares, true[found], 1e-4, 1e-6)
        np.testing.assert_allclose(np.sort(true[found]), np.sort(true)[:k], 1e-4, 1e-6)


@numba.njit
def append_all(boxed, points, scales):
    for p in points:
        append(boxed, (p[0], p[1], p[2], p[3], p[4], p[5], p[6]), scales)


@pytest.mark.parametrize("levels", [1, 2, 256])
@pytest.mark.parametrize("written", [1, 100, 256, 257, 5003, MAX_POINTS, 2 * MAX_POINTS + 1001])
def test_boxes_change_nothing_in_the_search_not_even_its_order(written, levels):
    random, boxed = np.random.default_rng(written), new(BoxedLog)
    for name in ("points", "lows", "highs"):  # what an earlier battle left
        boxed[name] = random.integers(256, size=len(boxed[name]))
    wander = np.sin(random.normal(0, 0.05, (written, 8)).cumsum(0)) / 2 + 0.5
    log = (np.rint(wander * (levels - 1)) * 255 / max(levels - 1, 1)).astype(np.uint8)
    append_all(boxed, log / 255, knn.TUNING.scales)
    count, ring = min(written, MAX_POINTS), np.zeros((MAX_POINTS, 8), np.uint8)
    ring[np.arange(written - count, written) % MAX_POINTS] = log[-count:]
    blocks = ring.reshape(-1, F32_LANES, 8).transpose(0, 2, 1)
    for query in (*log[[0, -1, written // 2], :7] / 255, *random.random((10, 7))):
        scales = random.uniform(0, 4, 7).astype(np.float32)
        found, squares = (np.zeros((2, int(count**0.5)), kind) for kind in (np.int64, np.float32))
        find_nearest(blocks.ravel(), 8, count, tuple(query), scales, found[0], squares[0])
        find_nearest_in_boxes(boxed, tuple(query), scales, found[1], squares[1])
        np.testing.assert_array_equal(*found)
        np.testing.assert_array_equal(*squares)


@pytest.mark.parametrize("name", SITUATION)
def test_each_of_the_seven_attributes_has_its_axis(name):
    before, after = new(Wave, **WAVE), new(Wave, **WAVE)
    after[name] += 0.2
    assert situation(after)[SITUATION.index(name)] > situation(before)[SITUATION.index(name)]
    assert len(SITUATION) == 7 and knn.SCALES[name] > 0


def test_weights_are_a_gaussian_of_distance_over_its_mean():
    distances = np.random.default_rng(0).exponential(3, 90)
    weights = (distances**2).astype(np.float32)
    weigh(weights)
    np.testing.assert_allclose(weights, np.exp(-0.5 * (distances / distances.mean()) ** 2), 0, 1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_the_sweep_finds_the_overlap_that_comparing_pairs_does(seed):
    random = np.random.default_rng(seed)
    offsets, weights = random.uniform((-0.4, 0), (0.6, 1), (80, 2)).astype(np.float32).T.copy()
    best = sweep(offsets, weights, 0.045, -0.4, 0.6, np.zeros(STEPS + 1, np.float32))

    def overlap(angle, half_width):
        return weights[abs(offsets - angle) <= half_width].sum()

    inner = 0.045 - 1 / STEPS  # the sweep may miss what is narrower than one of its steps
    assert (
        overlap(best, 0.045 + 1e-6) >= max(overlap(o - inner + 1e-6, inner) for o in offsets) - 1e-4
    )


def teach(visits, count, factor, **attributes):
    track = new(Track, in_flight=1)
    track.waves[0], track.waves[1] = new(Wave, **WAVE | attributes), new(Wave, guess_factor=factor)
    for _ in range(count):
        learn(visits, track, new(Body), 1, knn.TUNING.scales)


def recalled(visits, **attributes):
    offsets, weights = np.zeros((2, 256), np.float32)
    k = recall(visits, new(Wave, **WAVE | attributes), knn.TUNING.scales, offsets, weights)
    return offsets[:k]


def test_it_recalls_the_root_of_n_most_alike_at_the_present_escape_angles():
    visits = new(Visits)
    assert len(recalled(visits)) == 0
    teach(visits, 50, 0.6)
    teach(visits, 94, -1.0, lateral_velocity=0)
    assert recalled(visits, forward_mea=0.55) == pytest.approx([0.6 * 0.55] * 12, abs=0.003)
    assert recalled(visits, lateral_velocity=1) == pytest.approx([-0.25] * 12, abs=0.003)


def test_only_the_latest_waves_are_kept():
    visits = new(Visits)
    teach(visits, 200, 1.0)
    teach(visits, MAX_POINTS - 200, 0.0, lateral_velocity=0)
    teach(visits, 200, -1.0, lateral_velocity=4)
    assert recalled(visits) == pytest.approx([-0.25] * 181, abs=0.003)


def hit_rate(gun):
    battles = [
        play_battles(f"surfer+{gun}", f"{m}+linear", [0])
        for m in ("walls", "oscillator", "orbiter")
    ]
    return np.mean([battle.hits / battle.shots for battle in battles])


def test_it_outshoots_the_simple_guns():
    assert hit_rate("knn") > max(map(hit_rate, ["head-on", "linear", "circular"]))


def test_the_power_rule_neither_disables_itself_nor_overkills(spectate):
    for arena in spectate("simplebot", "simplebot", ticks=1500):
        power = arena.seats[0].minds.columns["shot"]["power"]
        percept = arena.seats[0].sights.columns["percept"]
        assert ((power == 0) | (power < percept["me"]["energy"])).all()
        assert (4 * power <= np.maximum(percept["enemy"]["energy"] + 0.01, 0.4)).all()
