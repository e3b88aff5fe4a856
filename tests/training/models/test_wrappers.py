"""A model plays the same battle in its wrapped env, from Python, compiled, and from its zip."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecNormalize

from retro_env.sb3 import make_vec_env
from retro_env.training import evaluate, export

FIELD = {"rounds": 3, "max_ticks": 150}
QUICK = {"n_steps": 64, "batch_size": 64, "n_epochs": 1, "seed": 0}


def native(**settings):
    return make_vec_env(**FIELD, **settings)


def wrapped(wrapper, **settings):
    return make_vec_env(wrapper_class=wrapper, **FIELD, **settings)


def transformed(function):
    return wrapped(lambda env: wrappers.TransformObservation(env, function, env.observation_space))


class Shaped(gym.Wrapper):
    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, reward + 1, *rest


class Repeated(gym.Wrapper):
    def step(self, action):
        step = self.env.step(action)
        return step if step[2] or step[3] else self.env.step(action)


class Squared(gym.ObservationWrapper):
    def observation(self, observation):
        return observation**2


ENVS = {
    "frame skip": lambda: native(frame_skip=4),
    "normalised": lambda: VecNormalize(native(), clip_obs=2),
    "stacked": lambda: VecFrameStack(native(frame_skip=2), 3),
    "stacked battles": lambda: VecFrameStack(native(episode="battle", frame_skip=4), 3),
    "normalised, then stacked": lambda: VecFrameStack(VecNormalize(native()), 2),
    "stacked, then normalised": lambda: VecNormalize(VecFrameStack(native(), 2)),
    "gymnasium's stack": lambda: wrapped(lambda env: wrappers.FrameStackObservation(env, 3)),
    "flattened stack": lambda: wrapped(
        lambda env: wrappers.FlattenObservation(
            wrappers.FrameStackObservation(env, 2, padding_type="zero")
        )
    ),
    "scaled": lambda: transformed(lambda x: np.clip(-3 * x, -1, 1) * (np.arange(48) % 5 > 0)),
    "reward shaping": lambda: wrapped(Shaped, frame_skip=3),
}


@pytest.mark.parametrize("name", ENVS)
def test_wrappers_are_reproduced(name, scrambled, battle, battle_in_env, tmp_path):
    env = ENVS[name]()
    model = scrambled(PPO("MlpPolicy", env, **QUICK).learn(1))
    if normaliser := model.get_vec_normalize_env():
        normaliser.training = False
    expected = battle_in_env(model, env)
    assert battle(model) == expected
    assert battle(export(model, tmp_path / "policy.npz")) == expected
    model.save(tmp_path / "model.zip")
    assert battle(tmp_path / "model.zip", env=env) == expected


@pytest.mark.parametrize("name", ["frame skip", "stacked", "stacked battles", "reward shaping"])
def test_settings_travel_with_a_saved_model(name, scrambled, battle, battle_in_env, tmp_path):
    env, path = ENVS[name](), tmp_path / "model.zip"
    model = scrambled(PPO("MlpPolicy", env, **QUICK).learn(1))
    model.save(path)
    expected = battle_in_env(model, env)
    assert battle(path) == expected
    assert battle(PPO.load(path)) == expected
    assert battle(export(PPO.load(path), tmp_path / "policy.npz")) == expected


@pytest.mark.parametrize(
    "name", ["normalised", "normalised, then stacked", "scaled", "gymnasium's stack"]
)
def test_a_saved_model_that_lost_its_wrappers_is_refused(name, tmp_path):
    PPO("MlpPolicy", ENVS[name](), **QUICK).learn(1).save(path := tmp_path / "model.zip")
    for saved in (path, PPO.load(path)):
        with pytest.raises(ValueError, match="Pass env="):
            evaluate(saved)
        with pytest.raises(ValueError, match="Pass env="):
            export(saved, tmp_path / "policy.npz")


def test_a_wrapper_that_cannot_be_compiled_still_plays(scrambled, battle, battle_in_env, tmp_path):
    for env in (wrapped(Squared), transformed(lambda x: x[::-1])):
        model = scrambled(PPO("MlpPolicy", env))
        assert battle(model) == battle_in_env(model, env)
        with pytest.raises(ValueError, match="more than scale, shift and clip"):
            export(model, tmp_path / "policy.npz")


def test_a_wrapper_that_changes_play_is_refused():
    with pytest.raises(ValueError, match="wrapper Repeated"):
        evaluate(PPO("MlpPolicy", wrapped(Repeated)))


@pytest.mark.parametrize("episode", ["round", "battle"])
def test_an_lstm_keeps_its_memory_for_an_episode(
    episode, scrambled, battle, battle_in_env, tmp_path
):
    env, network = (
        native(episode=episode, frame_skip=3),
        {"lstm_hidden_size": 21, "n_lstm_layers": 2},
    )
    model = scrambled(RecurrentPPO("MlpLstmPolicy", env, policy_kwargs=network, seed=0))
    model.save(path := tmp_path / "model.zip")
    expected = battle_in_env(model, env)
    for player in (model, RecurrentPPO.load(path), path, export(model, tmp_path / "policy.npz")):
        assert battle(player) == expected


def test_a_model_that_went_on_in_another_env_is_not_taken_for_its_old_self(tmp_path):
    PPO("MlpPolicy", native(frame_skip=4), **QUICK).learn(1).save(path := tmp_path / "model.zip")
    model = PPO.load(path, env=native(frame_skip=2))
    with pytest.raises(ValueError, match="trained with frame_skip=4, and its env now has 2"):
        evaluate(model)
    model.learn(1).save(path)
    for saved in (path, PPO.load(path)):
        with pytest.raises(ValueError, match="frame_skip="):
            evaluate(saved)
    assert evaluate(model, battles=1, rounds=1) == evaluate(path, battles=1, rounds=1, frame_skip=2)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_settings_of_envs_in_other_processes(scrambled, battle, battle_in_env):
    remote = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": "fork"}}
    env = native(frame_skip=4, **remote)
    model = scrambled(PPO("MlpPolicy", env))
    assert battle(model) == battle_in_env(model, env)
    env.close()
    env = wrapped(Squared, **remote)
    with pytest.raises(ValueError, match="Squared in another process"):
        battle(PPO("MlpPolicy", env))
    env.close()
