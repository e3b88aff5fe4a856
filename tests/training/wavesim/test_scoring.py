import math

import numpy as np
import pytest

from retro_env import play_battles
from retro_env.training.wavesim.recorder import record_battle
from retro_env.training.wavesim.scoring import flights_of, would_hit


@pytest.mark.parametrize("target", ["walls", "orbiter", "rammer"])
def test_the_recorded_aim_hits_where_the_simulator_says(target):
    recording = record_battle("orbiter+random", target, seed=1, rounds=6)
    flights = flights_of(recording)
    truth = recording.hit[flights["row"], 0]
    assert 0 < truth.sum() < len(truth)
    # A wave that is still crossing the target when the round ends could go either way.
    assert (would_hit(recording, flights, flights["heading"]) != truth).sum() <= 1


def test_a_recording_is_the_battle_that_is_played_for_its_seed():
    recording = record_battle("orbiter+linear", "spinner+circular", seed=3, rounds=4)
    result = play_battles("orbiter+linear", "spinner+circular", [3], rounds=4)[0]
    assert (recording.shot[..., 0] > 0).sum(0).tolist() == [result.shots, result.enemy_shots]
    assert recording.hit.sum(0).tolist() == [result.hits, result.enemy_hits]
    assert len(recording.tick) == result.ticks


def naive_hit(recording, row, heading):
    start, speed = recording.tanks[row, 0, :2], 20 - 3 * float(recording.shot[row, 0, 0])
    step = speed * np.array([math.sin(heading), math.cos(heading)])
    for k, later in enumerate(range(row, len(recording.tick)), start=1):
        end = start + k * step
        if recording.tick[later] == 0 or min(*end, *(recording.field - end)) <= 3:
            return False
        path = np.linspace(end - step, end, 400)
        if (abs(path - recording.tanks[later, 1, :2]).max(1) <= 18).any():
            return True
    return False


def test_other_headings_are_scored_as_by_flying_them():
    recording = record_battle("orbiter+linear", "walls", rounds=2)
    flights = flights_of(recording)
    headings = flights["heading"][:, None] + np.random.default_rng(0).normal(
        0, 0.06, (len(flights), 4)
    )
    expected = [
        [naive_hit(recording, row, heading) for heading in choices]
        for row, choices in zip(flights["row"], headings, strict=True)
    ]
    assert 0.1 < np.mean(expected) < 0.9
    assert would_hit(recording, flights, headings).tolist() == expected
    assert not would_hit(recording, flights, headings * np.nan).any()


def test_shots_still_on_their_way_at_the_end_do_not_count():
    recording = record_battle("still+head-on", "still", rounds=1, max_ticks=50)
    distance = math.dist(*recording.tanks[0, :, :2])
    fired = np.flatnonzero(recording.shot[:, 0, 0])
    arrived = [row for row in fired if 14 * (51 - row) >= distance - 18]
    assert len(arrived) < len(fired)
    assert flights_of(recording)["row"].tolist() == arrived
