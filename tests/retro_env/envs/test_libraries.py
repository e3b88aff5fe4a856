"""We behave as the libraries around us expect, tried on the real ones."""

import gymnasium as gym
import numpy as np
import pytest
import supersuit
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor
from torchrl.envs import GymEnv, GymWrapper

import retro_env
from retro_env.agents.policies.policy import read_policy
from retro_env.sb3 import RetroVecEnv, make_vec_env
from retro_env.training import export

SHORT = {"max_ticks": 40}
TORCHRL = {
    "GymEnv": lambda: GymEnv("RetroDuel-v0", **SHORT),
    "GymEnv, aiming": lambda: GymEnv("RetroAim-v0", **SHORT),
    "GymWrapper": lambda: GymWrapper(gym.make("RetroDuel-v0", actions="raw", **SHORT)),
    "GymWrapper, vector": lambda: GymWrapper(
        gym.make_vec("RetroDuel-v0", 3, actions="raw", autoreset_mode="SameStep", **SHORT)
    ),
}


@pytest.mark.parametrize("name", TORCHRL)
def test_torchrl_rolls_out(name):
    env = TORCHRL[name]()
    env.set_seed(0)
    rollout = env.rollout(90, break_when_any_done=False)
    assert rollout["observation"].shape[-2:] == (90, 48)
    assert rollout["next", "truncated"].sum() >= 2


def concatenated(reset=False, **settings):
    env = retro_env.parallel_env(**settings)
    if reset:
        env.reset()
    vector = supersuit.pettingzoo_env_to_vec_env_v1(env)
    return supersuit.concat_vec_envs_v1(vector, 4, base_class="stable_baselines3")


@pytest.mark.parametrize("reset", [False, True])
def test_supersuits_copies_of_an_unseeded_env_play_different_games(reset):
    assert len(np.unique(concatenated(reset).reset(), axis=0)) == 8


def test_a_model_on_supersuits_env_is_exported_with_its_settings(tmp_path):
    model = PPO("MlpPolicy", VecMonitor(concatenated(frame_skip=4)))
    assert read_policy(export(model, tmp_path / "policy.npz")).settings.frame_skip == 4


def test_make_vec_env_takes_the_arguments_of_sb3s(tmp_path):
    native = make_vec_env("RetroDuel-v0", 2, 3, 1, env_kwargs={"frame_skip": 2})
    monitored = make_vec_env("RetroDuel-v0", 2, 3, 1, str(tmp_path), frame_skip=2)
    assert isinstance(native, RetroVecEnv) and native.frame_skip == 2
    np.testing.assert_array_equal(native.reset(), monitored.reset())
    assert len(list(tmp_path.iterdir())) == 2
    assert isinstance(make_vec_env("CartPole-v1", 2), DummyVecEnv)
    assert make_vec_env(lambda: gym.make("RetroAim-v0")).action_space.n == 21


def test_a_video_runs_at_the_speed_of_the_game():
    envs = [
        gym.make("RetroDuel-v0", frame_skip=3),
        gym.make_vec("RetroDuel-v0", 2, frame_skip=3),
        make_vec_env(frame_skip=3),
        retro_env.parallel_env(frame_skip=3),
    ]
    assert [env.metadata["render_fps"] for env in envs] == [10] * 4
    assert gym.make("RetroDuel-v0").metadata["render_fps"] == 30
