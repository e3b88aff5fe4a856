import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common import env_util, vec_env
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy

import retro_env
from retro_env.agents import ReferencePolicy
from retro_env.sb3 import make_vec_env

pytestmark = pytest.mark.filterwarnings("error")
BRISK = {"opponent": ["rammer+head-on", "orbiter+linear"], "rounds": 2, "max_ticks": 250}


def batches(script, env, steps):
    actions = script(env.action_space, steps * env.num_envs)
    return actions.reshape(steps, env.num_envs, *actions.shape[1:])


def stock(name, n_envs, seed, settings, **options):
    """SB3's own VecEnv, over monitored single envs."""
    return env_util.make_vec_env(lambda: gym.make(name, **settings), n_envs, seed, **options)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in retro_env.ENV_SETTINGS),
        ("RetroDuel-v0", {"actions": "raw", "radar": "manual"}),
    ],
)
def test_sb3s_checker(name, settings):
    check_env(gym.make(name, **settings))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("RetroDuel-v0", {"frame_skip": 4}),
        ("RetroDuel-v0", {"frame_skip": 9, "actions": "raw", "episode": "battle"}),
        ("RetroAim-v0", {}),
        ("RetroDodge-v0", {"frame_skip": 4}),
    ],
)
def test_it_equals_sb3s_own_vec_env(name, settings, script):
    native, plain = (
        make_vec_env(name, 3, 5, **BRISK, **settings),
        stock(name, 3, 5, BRISK | settings),
    )
    assert (native.observation_space, native.action_space) == (
        plain.observation_space,
        plain.action_space,
    )
    assert_array_equal(native.reset(), plain.reset())
    steps = [(native.step(each), plain.step(each)) for each in batches(script, native, 200)]
    timeouts = set()
    for (*arrays, infos), (*expected, expected_infos) in steps:  # afterwards: nothing is reused
        assert_equal(arrays, expected)
        assert [array.dtype for array in arrays] == [array.dtype for array in expected]
        for done, info, wanted in zip(arrays[2], infos, expected_infos, strict=True):
            if done:
                assert info.pop("is_success") == (info["outcome"] == 1)
                episode, monitored = info.pop("episode"), wanted.pop("episode")
                assert_allclose([episode[k] for k in "rl"], [monitored[k] for k in "rl"], atol=1e-6)
                timeouts.add(info["TimeLimit.truncated"])
            assert_equal(info, wanted)
    assert timeouts == {True, False}


def test_a_seed_is_used_up_by_the_next_reset():
    env = make_vec_env("RetroDuel-v0", 2, seed=3, attributes=["own_wall_ahead"])
    first = env.reset()
    assert (env.reset() != first).any()
    assert env.seed(3) == [3, 4]
    assert_array_equal(env.reset(), first)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_subprocesses_and_their_reference_policy(script):
    options = {"vec_env_cls": vec_env.SubprocVecEnv, "vec_env_kwargs": {"start_method": "fork"}}
    envs = (
        make_vec_env("RetroDuel-v0", 2, 1, **BRISK),
        stock("RetroDuel-v0", 2, 1, BRISK, **options),
    )
    policies = [ReferencePolicy("orbiter+linear", env) for env in envs]
    assert_array_equal(*(env.reset() for env in envs))
    for _ in range(260):
        actions, remote = (policy.predict()[0] for policy in policies)
        assert_array_equal(actions, remote)
        assert_array_equal(*(env.step(actions)[0] for env in envs))
    envs[1].close()


def test_vec_wrappers_work_as_on_sb3s_own_env(script, tmp_path):
    def run(env):
        env = vec_env.VecNormalize(vec_env.VecFrameStack(vec_env.VecCheckNan(env), 2))
        env.reset()
        steps = [env.step(actions) for actions in batches(script, env, 100)]
        env.save(tmp_path / "statistics")
        assert_equal(
            vec_env.VecNormalize.load(tmp_path / "statistics", env.venv).obs_rms.mean,
            env.obs_rms.mean,
        )
        return [
            (*step[:3], [info.get("terminal_observation") for info in step[3]]) for step in steps
        ]

    settings = {**BRISK, "frame_skip": 4}
    native = make_vec_env("RetroDuel-v0", 3, 0, **settings)
    assert_equal(run(native), run(stock("RetroDuel-v0", 3, 0, settings)))


@pytest.mark.parametrize(
    ("algorithm", "name", "settings", "options"),
    [
        (PPO, "RetroDuel-v0", {}, {"n_steps": 32, "n_epochs": 1}),
        (SAC, "RetroDuel-v0", {"actions": "raw"}, {"buffer_size": 500, "train_freq": 16}),
        (DQN, "RetroAim-v0", {}, {"buffer_size": 500}),
    ],
)
def test_stock_algorithms_learn_on_it_and_log_the_win_rate(algorithm, name, settings, options):
    env = make_vec_env(name, 4, max_ticks=32, **settings)
    model = algorithm("MlpPolicy", env, policy_kwargs={"net_arch": [8]}, device="cpu", **options)
    model.learn(256)
    assert len(model.ep_info_buffer) == len(model.ep_success_buffer) > 0
    assert len(evaluate_policy(model, env, 4, return_episode_rewards=True)[0]) == 4


def test_evaluate_policy_takes_a_reference_policy():
    env = make_vec_env("RetroDuel-v0", 2, 0, opponent="still")
    mean, _ = evaluate_policy(ReferencePolicy("still+head-on", env), env, 2)
    assert mean == pytest.approx(1.8)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alike(clone, script):
    env = make_vec_env("RetroDuel-v0", 3, 0, frame_skip=4, **BRISK)
    env.reset()
    actions = batches(script, env, 80)
    for batch in actions:
        env.step(batch)
    twin = clone(env)
    assert_equal(*([each.step(batch)[:3] for batch in actions] for each in (env, twin)))


def test_attributes_and_methods_answer_for_each_env():
    env = make_vec_env("RetroDuel-v0", 3, 0, opponent=["still", "orbiter"], render_mode="rgb_array")
    assert env.render_mode == "rgb_array" and env.has_attr("settings") and not env.has_attr("x")
    assert env.get_attr("opponent_names", [0, 2]) == [["still", "orbiter"]] * 2
    assert env.env_method("set_opponent_weights", [0, 1]) == [None] * 3
    with pytest.raises(ValueError, match="all at once"):
        env.set_attr("note", 1, indices=0)
    with pytest.raises(ValueError, match="all at once"):
        env.env_method("set_opponent_weights", [1, 0], indices=0)
    env.reset()
    images = env.get_images()
    assert len(images) == 3 and env.render().shape[0] == 2 * images[0].shape[0]


def test_bad_input_is_refused_at_once():
    with pytest.raises(ValueError, match=r"Unknown env id.*RetroDuel-v0"):
        make_vec_env("RetroDuel-v9", 2)
    for seed in (-1, 1.5):
        with pytest.raises(ValueError, match="seed"):
            make_vec_env("RetroDuel-v0", 2, seed)
    env = make_vec_env("RetroDuel-v0", 2, 0)
    env.reset()
    with pytest.raises(ValueError, match="NaN"):
        env.step(np.full((2, 4), np.nan))
