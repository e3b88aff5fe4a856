import dataclasses

import numpy as np
import pytest

from retro_env.control.resolver import find_gun
from retro_env.training.wavesim.recorder import record_battle
from retro_env.training.wavesim.recording import ROWS, Recording
from retro_env.training.wavesim.replay import aim, asked_rows

GUNS = ["circular", "perceptual", "perceptual-stateful", "tree", "knn", "hybrid", "learned"]


@pytest.fixture(scope="module")
def recording():
    return record_battle("orbiter+circular", "oscillator+linear", rounds=4)


def rows_of(recording, rows):
    return Recording(recording.field, **{name: getattr(recording, name)[rows] for name in ROWS})


@pytest.mark.parametrize("gun", GUNS)
def test_a_gun_sees_nothing_of_the_future(recording, gun):
    before = aim(find_gun(gun), recording)
    for row in asked_rows(recording)[5::17]:
        changed = dataclasses.replace(
            recording,
            **{name: getattr(recording, name).copy() for name in ("tanks", "shot", "hit")},
        )
        changed.tanks[row:, 1] = recording.tanks[: row - 1 : -1, 0]
        changed.tanks[row + 1 :, 0] = recording.tanks[:row:-1, 1]
        changed.tanks[row, 0, 2:] = 1.0
        changed.shot[row:, :, 1], changed.hit[row:] = 0.0, ~recording.hit[row:]
        changed.shot[row + 1 :] = 0.0
        np.testing.assert_array_equal(aim(find_gun(gun), changed)[: row + 1], before[: row + 1])


@pytest.mark.parametrize("gun", ["circular", "perceptual-stateful", "knn"])
def test_a_gun_aims_in_replay_as_it_did_in_battle(gun):
    recording = record_battle(f"orbiter+{gun}", "wanderer+linear", rounds=3)
    rows = asked_rows(recording)
    errors = np.angle(
        np.exp(1j * (aim(find_gun(gun), recording)[rows] - recording.shot[rows, 0, 1]))
    )
    # A replay shows the target from tick 0, before the radar found it, so knn has a few more waves.
    assert np.mean(abs(errors) < 0.01) > (0.8 if gun == "knn" else 0.97)


@pytest.mark.parametrize("gun", ["hybrid", "learned"])
def test_one_round_starts_each_round_blank(recording, gun):
    last = recording.round == 3
    alone = aim(find_gun(gun), rows_of(recording, last))
    np.testing.assert_array_equal(aim(find_gun(gun), recording, one_round=True)[last], alone)
    assert not np.allclose(aim(find_gun(gun), recording)[last], alone, equal_nan=True)


@pytest.mark.parametrize("gun", GUNS)
def test_any_recording_that_passes_the_checks_can_be_replayed(gun):
    random, count = np.random.default_rng(0), 900
    tanks = random.uniform([18, 18, -6, -8, 0], [4982, 4982, 6, 8, 100], (count, 2, 5))
    tanks[100:200, 0] = tanks[100:200, 1]
    tanks[300:600, :, :2] = [[18, 18], [4982, 4982]]
    shots = random.uniform(0, 3, (count, 2, 2)) * (random.random((count, 2, 1)) < 0.7)
    ticks = np.r_[0, 0, 1, np.arange(count - 3)]
    hits = np.ones((count, 2), bool)
    recording = Recording([5000, 5000], np.cumsum(ticks == 0), ticks, tanks, shots, hits)
    headings = aim(find_gun(gun), recording)
    assert np.isfinite(headings[asked_rows(recording)]).mean() > 0.85
