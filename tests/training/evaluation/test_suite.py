"""`python tests/training/evaluation/test_suite.py` pins the baselines as they now play."""

import json
from pathlib import Path

import numpy as np
import pytest

from retro_env import play_battles
from retro_env.agents.policies.shipped import FOLDER, shipped_policy
from retro_env.agents.rumble import class_of, member_met
from retro_env.training.evaluation import suite
from retro_env.training.evaluation.results import BattleResult
from retro_env.training.evaluation.scores import score
from retro_env.training.files import write_json

PINS = Path(__file__).with_name("baselines.json")
BASELINES = (*suite.RANKED, *suite.HELD_OUT)
COUNTS = ("ticks", "shots", "hits", "enemy_shots", "enemy_hits")


def behaviour(name, opponent="simplebot"):
    """Any change to a bot, or to the rules, shows in the totals of a few rounds."""
    results = play_battles(name, opponent, [1], rounds=6)[0]
    return [*(int(results[key]) for key in COUNTS), round(float(results["score"]), 3)]


@pytest.mark.parametrize("name", BASELINES)
def test_the_baselines_play_as_they_did_when_the_suite_was_pinned(name):
    pinned = json.loads(PINS.read_text())[suite.V0]
    assert behaviour(name) == pinned[name], "a changed baseline needs a new suite version"


@pytest.mark.parametrize("name", suite.STRONG_BOTS)
def test_the_strong_bots_play_as_they_did_when_the_suite_was_pinned(name):
    pinned = json.loads(PINS.read_text())["strong bots"]
    assert behaviour(name, "champion") == pinned[name], "a changed bot needs a new suite version"


def population_play():
    """The totals of each class, over the first rounds of the benchmark's own battles."""
    seeds = suite.schedule(suite.V1)[suite.POPULATION]
    results = play_battles("retrogirl", suite.POPULATION, seeds, rounds=3)
    classes = np.array([class_of(member_met(seed)) for seed in seeds])
    return {
        name: [int(results[key][classes == name].sum()) for key in COUNTS]
        for name in sorted(set(classes.tolist()))
    }


def test_the_population_plays_as_it_did_when_the_suite_was_pinned():
    pinned = json.loads(PINS.read_text())[suite.V1]
    assert population_play() == pinned, "a changed population needs a new name and suite version"


def test_no_shipped_agent_trained_against_the_held_out_bots():
    met = set()
    for path in FOLDER.glob("*.npz"):
        met |= set(shipped_policy(path.stem).settings.opponent_names)
    parts = {part for name in met for part in name.split("+")}
    assert met and parts.isdisjoint({name.split("+")[1] for name in suite.HELD_OUT})
    assert parts.isdisjoint({"wanderer", "spinner", suite.POPULATION})


def test_opponents_count_alike_and_only_their_battles_vary():
    def battle(share, shots):
        return BattleResult(10, 5, share, 1 - share, shots, shots // 4, 0, 0)

    steady = score([[battle(0.9, 400)] * 10, [battle(0.3, 4)] * 10])
    assert (steady.aps, *steady.aps_ci) == pytest.approx((60, 60, 60), abs=8)
    assert steady.aps == pytest.approx(60)
    assert (steady.survival, steady.hit_rate, steady.enemy_hit_rate) == (0.5, 0.25, 0)
    shares = np.random.default_rng(0).normal(0.5, 0.1, 100)
    low, high = score([[battle(share, 4) for share in shares]]).aps_ci
    assert high - low == pytest.approx(100 * 2 * 1.96 * shares.std() / 10, rel=0.1)


if __name__ == "__main__":
    pins = {suite.V0: {name: behaviour(name) for name in BASELINES}, suite.V1: population_play()}
    pins["strong bots"] = {name: behaviour(name, "champion") for name in suite.STRONG_BOTS}
    write_json(PINS, pins)
