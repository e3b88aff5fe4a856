import gymnasium as gym
import numpy as np
import pytest

from retro_env import play_battles
from retro_env.agents import ReferencePolicy
from retro_env.training import evaluate
from retro_env.training.evaluation.battles import battle_seeds
from retro_env.training.evaluation.executor import Executor


class Gunner:
    """Stands still, fires head-on, and counts the episodes it is told of in its state."""

    def predict(self, observation, state, episode_start, deterministic):
        self.episodes = episode_start + (0 if state is None else state)
        return np.tile([1, 2, 10, 6], (len(observation), 1)), self.episodes


def test_a_row_sums_up_the_battles_of_its_seeds():
    rows = evaluate("orbiter+linear", ["walls+head-on", "still"], battles=7, rounds=3, seed=4)
    results = play_battles("orbiter+linear", "walls+head-on", battle_seeds(4, 7), rounds=3)
    assert [row.opponent for row in rows] == ["walls+head-on", "still"]
    shares = results.score / (results.score + results.enemy_score)
    assert rows[0].score_share == pytest.approx(shares.mean())
    assert rows[0].win_rate == pytest.approx(results.wins.sum() / 21)
    assert rows[0].enemy_hit_rate == pytest.approx(
        results.enemy_hits.sum() / results.enemy_shots.sum()
    )


def test_the_number_of_workers_changes_nothing():
    one, two = (
        evaluate("walls+linear", battles=12, rounds=2, executor=Executor(n)) for n in (1, 2)
    )
    assert one == two


def test_anything_with_predict_plays_whole_battles():
    model = Gunner()
    (row,) = evaluate(model, "still", battles=3, rounds=4)
    assert row.win_rate == 1 and row.hit_rate > 0.8 and model.episodes.min() == 4
    assert evaluate(Gunner(), "still", battles=3, rounds=4, episode="battle") == [row]


def test_a_reference_policy_brings_its_envs_settings():
    policy = ReferencePolicy(
        "still+head-on", gym.make("RetroDuel-v0", opponent="still", actions="raw")
    )
    (row,) = evaluate(policy, battles=2, rounds=2)
    assert (row.opponent, row.win_rate) == ("still", 1)


def test_module_attr_is_found_in_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "my_bots.py").write_text(
        "from retro_env.control.resolver import find_bot\nBOT = find_bot('walls+linear')\nN = 3"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("unused")  # so that sys.path is put back
    assert evaluate("my_bots:BOT", battles=2, rounds=1) == evaluate(
        "walls+linear", battles=2, rounds=1
    )
    for name, message in {"my_bots:NONE": "Cannot import", "my_bots:N": "is no bot"}.items():
        with pytest.raises(ValueError, match=message):
            evaluate(name)


@pytest.mark.parametrize(
    "bad", [{"battles": 0}, {"rounds": 0}, {"seed": -1}, {"opponent": "nobody"}]
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=r"Unknown bot|must be a whole number"):
        evaluate("still", **bad)
