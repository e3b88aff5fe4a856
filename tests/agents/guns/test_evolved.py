import numpy as np
import pytest

from retro_env import play_battles
from retro_env.agents.guns.evolved import FOLDER
from retro_env.control.resolver import find_gun
from retro_env.training.wavesim.recorder import record_battle
from retro_env.training.wavesim.recording import Recording
from retro_env.training.wavesim.replay import aim, asked_rows


@pytest.fixture(scope="module")
def recording():
    return record_battle("orbiter+knn", "stop-and-go+linear", rounds=3)


def without_history(recording):
    """Each shot as a round of its own: the row it is aimed in, and the one it leaves from."""
    rows = (asked_rows(recording)[:, None] + [-1, 0]).ravel()
    rounds, ticks = np.divmod(np.arange(len(rows)), 2)
    parts = recording.tanks[rows], recording.shot[rows], recording.hit[rows]
    return Recording(recording.field, rounds, ticks, *parts)


@pytest.mark.parametrize(
    ("gun", "stateless"), [("perceptual", True), ("tree", True), ("perceptual-stateful", False)]
)
def test_only_the_stateless_guns_aim_alike_without_history(recording, gun, stateless):
    usual = aim(find_gun(gun), recording)[asked_rows(recording)]
    blank = aim(find_gun(gun), without_history(recording), one_round=True)[1::2]
    assert np.allclose(usual, blank, atol=1e-6) == stateless


def test_the_hybrid_changes_guns_after_four_shots(recording):
    hybrid, evolved, knn = (
        aim(find_gun(gun), recording)[asked_rows(recording)]
        for gun in ("hybrid", "perceptual-stateful", "knn")
    )
    np.testing.assert_array_equal(hybrid, np.r_[evolved[:4], knn[4:]])
    assert (evolved[:5] != knn[:5]).all()


def test_a_genome_file_works_where_a_name_does():
    by_file = play_battles(f"skipper+{FOLDER / 'perceptual.json'}", "walls+linear", [0], rounds=3)
    assert by_file == play_battles("retrogirl", "walls+linear", [0], rounds=3)


def test_retrogirl_dashes_both_ways_and_beats_simple_bots():
    velocity = record_battle("still+head-on", "retrogirl", rounds=5).tanks[:, 1, 3]
    assert min(np.mean(velocity == 8), np.mean(velocity == -8)) > 0.1
    for opponent in ("still+linear", "walls+head-on", "orbiter+head-on"):
        result = play_battles("retrogirl", opponent, [0])[0]
        assert result.score > result.enemy_score
