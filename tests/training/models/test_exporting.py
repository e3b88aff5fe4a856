import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize

from retro_env.agents.policies.network import VALUES, infer
from retro_env.agents.policies.pilot import load_bot
from retro_env.agents.policies.policy import read_policy
from retro_env.jit.decorators import kernel
from retro_env.sb3 import make_vec_env
from retro_env.training import evaluate, export
from retro_env.training.rl.choices import make_config
from retro_env.training.rl.learners import make_model

SHORT = {"battles": 2, "rounds": 2, "max_ticks": 120}
SMALL = {"buffer_size": 100}


def scrambled(model):
    torch.manual_seed(0)
    for parameter in model.policy.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    return model


def normalised():
    env = VecNormalize(make_vec_env(n_envs=8, seed=0), clip_obs=2)
    return PPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(1)


MODELS = {
    "ppo": lambda: PPO("MlpPolicy", gym.make("RetroDuel-v0", frame_skip=3, radar="manual"), seed=0),
    "a2c": lambda: A2C(
        "MlpPolicy",
        make_vec_env(attributes=["distance", "gun_heat", "hit_rate"]),
        policy_kwargs={"net_arch": [7, 33, 5], "activation_fn": torch.nn.ReLU},
        seed=0,
    ),
    "aim": lambda: DQN("MlpPolicy", make_vec_env("RetroAim-v0"), seed=0, **SMALL),
    "dodge": lambda: DQN("MlpPolicy", make_vec_env("RetroDodge-v0"), seed=0, **SMALL),
    "normalised": normalised,
    "hints": lambda: make_model(make_config(hints=True), make_vec_env(attributes="adaptive"), 0),
}


@pytest.mark.parametrize("name", MODELS)
def test_the_compiled_policy_plays_the_very_battles_that_torch_does(name, tmp_path):
    model = scrambled(MODELS[name]())
    compiled = evaluate(export(model, tmp_path / "policy.npz"), **SHORT)
    assert compiled == evaluate(model, **SHORT)
    assert compiled[0].hit_rate + compiled[0].enemy_hit_rate > 0


@kernel
def outputs_start(decoded, values):
    return infer(decoded.network, values)


@pytest.mark.parametrize("algorithm", [SAC, TD3])
def test_raw_actions_agree_with_torch(algorithm, tmp_path):
    model = algorithm("MlpPolicy", make_vec_env(actions="raw"), seed=0, **SMALL)
    decoded = load_bot(export(model, tmp_path / "policy.npz")).pilot.parameters
    for _ in range(20):
        observation, values = model.observation_space.sample(), np.full(VALUES, np.nan, np.float32)
        values[: len(observation)] = observation
        outputs = values[outputs_start(decoded, values) :][:4]
        np.testing.assert_allclose(
            outputs, model.predict(observation, deterministic=True)[0], atol=1e-5
        )


def test_a_sampling_policy_draws_as_torch_does(tmp_path):
    model = PPO("MlpPolicy", make_vec_env("RetroAim-v0", opponent="still+none"), seed=0)
    model.policy.action_net.bias.data[:] = -30
    model.policy.action_net.bias.data[[0, 10]] = torch.tensor([0.3, 0.7]).log()
    (row,) = evaluate(export(model, tmp_path / "policy.npz", sample=True), battles=4)
    assert row.hit_rate == pytest.approx(0.7, abs=0.06)  # only head-on hits


def test_a_model_without_its_env_is_known_by_its_spaces(tmp_path):
    PPO("MlpPolicy", make_vec_env(actions="raw", attributes="perceptual")).save(tmp_path / "model")
    path = export(PPO.load(tmp_path / "model"), tmp_path / "policy.npz", frame_skip=2)
    settings = read_policy(path).settings
    assert (settings.actions, len(settings.attribute_names), settings.frame_skip) == ("raw", 25, 2)
    with pytest.raises(ValueError, match="it is an SB3 model"):
        read_policy(tmp_path / "model.zip")


class Extractor(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 4)


@pytest.mark.parametrize(
    ("env", "network", "reason"),
    [
        (make_vec_env, {"activation_fn": torch.nn.GELU}, "has Linear, GELU"),
        (make_vec_env, {"features_extractor_class": Extractor}, "own features extractor"),
        (make_vec_env, {"net_arch": [2000]}, "1 to 1024"),
        (lambda: gym.make("CartPole-v1"), {}, "observation_space"),
    ],
)
def test_what_cannot_be_exported_says_why(env, network, reason, tmp_path):
    with pytest.raises(ValueError, match=f"cannot be exported: .*{reason}"):
        export(PPO("MlpPolicy", env(), policy_kwargs=network), tmp_path / "policy.npz")
    assert not any(tmp_path.iterdir())
