import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from numpy.testing import assert_array_equal, assert_equal
from pettingzoo.test import parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec

from retro_env import parallel_env

pytestmark = pytest.mark.filterwarnings("error")
IDLE, SNIPE = [1, 2, 10, 0], [1, 2, 10, 6]


def both(first, second):
    return {"tank_0": first, "tank_1": second}


@pytest.mark.parametrize(
    "settings", [{}, {"actions": "raw", "radar": "manual"}, {"episode": "battle", "rounds": 2}]
)
def test_pettingzoos_own_tests(settings):
    parallel_api_test(parallel_env(frame_skip=8, **settings), num_cycles=1000)
    parallel_seed_test(lambda: parallel_env(**settings), num_cycles=50)


def test_it_converts_to_turns():
    env = parallel_to_aec(parallel_env(frame_skip=20))
    env.reset(seed=0)
    outcomes = {}
    for agent in env.agent_iter():
        _, _, terminated, truncated, info = env.last()
        outcomes[agent] = info.get("outcome")
        env.step(None if terminated or truncated else both(SNIPE, IDLE)[agent])
    assert outcomes == both(1, -1)


@pytest.mark.parametrize("winner", [0, 1])
def test_each_seat_sees_the_round_from_its_own_side(winner):
    env = parallel_env()
    env.reset(seed=0)
    strong, weak = env.agents[winner], env.agents[1 - winner]
    returns, dealt = both(0, 0), both(0, 0)
    while env.agents:
        seen, rewards, terminated, truncated, infos = env.step({strong: SNIPE, weak: IDLE})
        for agent in returns:
            returns[agent] += rewards[agent]
            dealt[agent] += infos[agent]["damage_dealt"]
    assert (returns[strong], returns[weak]) == pytest.approx((1.8, -1.8))
    assert (dealt[strong], dealt[weak]) == (100, 0)
    assert (terminated, truncated) == (both(True, True), both(False, False))
    assert [infos[strong][key] for key in ("outcome", "score", "hits", "wins")] == [1, 180, 7, 1]
    assert [infos[weak][key] for key in ("outcome", "enemy_score", "hits")] == [-1, 180, 0]
    energy = env.attribute_names.index("own_energy")
    assert seen[weak][energy] == 0 < seen[strong][energy]
    with pytest.raises(ResetNeeded):
        env.step({})


def test_a_seed_gives_the_trajectory_of_the_single_env(script):
    env, single = (
        parallel_env(actions="raw"),
        gym.make("RetroDuel-v0", actions="raw", opponent="still"),
    )
    assert_array_equal(env.reset(seed=6)[0]["tank_0"], single.reset(seed=6)[0])
    for action in script(single.action_space, 200):
        step = [part["tank_0"] for part in env.step(both(action, np.zeros(4)))]
        assert_equal(step, list(single.step(action)))


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"tank_0": IDLE}, "an action for each"),
        ({**both(IDLE, IDLE), "tank_2": IDLE}, "an action for each"),
        ([IDLE, IDLE], "an action for each"),
        (None, "an action for each"),
        (both(SNIPE, [9, 0, 0, 0]), "out of range"),
        (both(SNIPE, [0]), "shape"),
    ],
)
def test_bad_actions_move_neither_tank(actions, message):
    env, twin = parallel_env(), parallel_env()
    assert_equal(env.reset(seed=0), twin.reset(seed=0))
    with pytest.raises(ValueError, match=message):
        env.step(actions)
    assert_equal(env.step(both(IDLE, IDLE)), twin.step(both(IDLE, IDLE)))


@pytest.mark.parametrize("settings", [{"opponent": "still"}, {"actions": "aim"}])
def test_settings_that_need_a_bot_are_refused(settings):
    with pytest.raises(ValueError, match=r"[Bb]oth seats"):
        parallel_env(**settings)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alike(clone, script):
    env = parallel_env()
    env.reset(seed=0)
    moves = [both(*pair) for pair in script(env.action_space("tank_0"), 200).reshape(-1, 2, 4)]
    for move in moves:
        env.step(move)
    twin = clone(env)
    assert_equal([env.step(move) for move in moves], [twin.step(move) for move in moves])
