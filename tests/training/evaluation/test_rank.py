import json

import numpy as np
import pytest
from commands import retro

import retro_env
from retro_env.agents.policies.shipped import shipped_policy
from retro_env.training import rank, train
from retro_env.training.evaluation import suite
from retro_env.training.evaluation.results import BattleResult
from retro_env.training.evaluation.scores import score


@pytest.fixture(autouse=True)
def short(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(suite, "BATTLES", 2)
    monkeypatch.setattr(suite, "MEMBERS", 24)
    monkeypatch.setitem(suite.RULES, "rounds", 1)


def test_aps_is_the_mean_share_against_members_that_can_be_met_again():
    (row,) = rank("orbiter+linear")
    assert row.versions["suite"] == "retro-v1" and len(row.members) == 24
    assert row.aps == pytest.approx(100 * np.mean(list(row.members.values())))
    assert [each.opponent for each in row.opponents] == ["rumble-test", *suite.STRONG_BOTS]
    seed = suite.schedule("retro-v1")["rumble-test"][5]
    name = f"rumble-{suite.member_met(seed)}"
    (battle,) = retro_env.play_battles("orbiter+linear", name, [seed], rounds=1)
    assert row.members[name] == battle.score / (battle.score + battle.enemy_score)


def test_players_go_on_their_own_leaderboards_with_their_training_ticks():
    tiny = {"steps": 128, "envs": 8, "n_steps": 8, "algo": "ppo"}
    players = {
        "plain": train(**tiny, frame_skip=4),
        "aimer": train(**tiny, env="RetroAim-v0"),
        **{name: name for name in ("ppo-raw", "hint-follower", "simplebot")},
    }
    rows = {row.policy: (row.leaderboard, row.training_ticks) for row in rank(players)}
    raw = shipped_policy("ppo-raw")
    assert rows == {
        "plain": ("unaided", 128 * 4),
        "aimer": ("aided or scripted", 128 * 14),
        "ppo-raw": ("raw actions", raw.about.origin.steps * raw.settings.frame_skip),
        "hint-follower": ("aided or scripted", None),
        "simplebot": ("aided or scripted", None),
    }


def test_a_model_is_ranked_like_the_bot_that_acts_as_it_does():
    class Idle:
        def predict(self, observation, **_):
            return np.zeros((len(observation), 4), np.float32), None

    (model,) = rank(Idle(), actions="raw", frame_skip=50)
    assert (model.leaderboard, model.frame_skip) == ("raw actions", 50)
    assert model.members == rank(["still"])[0].members


def test_the_command_prints_each_leaderboard():
    text = retro("rank simplebot ppo-raw")
    assert text.index("Leaderboard: raw actions") < text.index("ppo-raw") < text.index("scripted")
    best, worst = json.loads(retro("rank still simplebot --suite Retro_V1 --json"))
    assert best["policy"] == "simplebot" and best["aps_ci"][0] > worst["aps_ci"][1]


def test_bad_choices_are_refused():
    with pytest.raises(ValueError, match="Choose from: retro-v1, retro-v0"):
        rank("still", "retro-v2")
    with pytest.raises(ValueError, match="retro-v1 fixes rounds"):
        rank("still", rounds=3)


def test_the_interval_over_members_covers_the_population_s_mean():
    random, covered = np.random.default_rng(0), 0
    for _ in range(300):
        shares = random.beta(4, 1, 64)
        low, high = score([[BattleResult(35, 0, s, 1 - s, 0, 0, 0, 0)] for s in shares]).aps_ci
        covered += low <= 80 <= high
    assert 0.92 <= covered / 300 <= 0.99


def test_a_member_is_described_by_name():
    member = json.loads(retro("bots Rumble_1234 --json"))
    assert member["seeds"] == "test" and member["traits"]["gun"] in retro("bots rumble-1234")
    assert [row["name"] for row in json.loads(retro("bots SimpleBot --json"))] == ["simplebot"]
    with pytest.raises(ValueError, match="Choose from"):
        retro("bots rumble-x")
