"""From a Stable-Baselines3 model to a policy that runs compiled."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.dqn.policies import DQNPolicy
from stable_baselines3.sac.policies import SACPolicy
from stable_baselines3.td3.policies import TD3Policy
from torch import nn

from retro_env.agents.policies.policy import About, Origin, Policy, stored_settings
from retro_env.arena.settings import Settings
from retro_env.jit.records import Array
from retro_env.training.evaluation.models import env_id_of, normaliser_of, settings_of
from retro_env.training.files import atomic
from retro_env.training.rl.duel_policy import DuelPolicy

ACTIVATIONS: dict[type, Literal["tanh", "relu"]] = {nn.Tanh: "tanh", nn.ReLU: "relu"}


def _actor(policy: Any) -> tuple[Any, list[Any]]:
    """The features extractor, and the modules from there to the deterministic action."""
    if isinstance(policy, ActorCriticPolicy) and not hasattr(policy, "lstm_actor"):
        modules = [*policy.mlp_extractor.policy_net, policy.action_net]
        return policy.pi_features_extractor, modules + [nn.Tanh()] * policy.squash_output
    if isinstance(policy, DQNPolicy):
        return policy.q_net.features_extractor, list(policy.q_net.q_net)
    if isinstance(policy, SACPolicy):
        actor = policy.actor
        return actor.features_extractor, [*actor.latent_pi, actor.mu, nn.Tanh()]
    if isinstance(policy, TD3Policy):
        return policy.actor.features_extractor, list(policy.actor.mu)
    raise ValueError(f"{type(policy).__name__} is no MLP of PPO, A2C, DQN, SAC, TD3 or DDPG")


def policy_of(
    model: Any, settings: Settings, sample: bool = False, origin: Origin | None = None
) -> Policy:
    network = getattr(model, "policy", model)
    extractor, modules = _actor(network)
    if not isinstance(extractor, FlattenExtractor):
        raise ValueError(f"it has its own features extractor, {type(extractor).__name__}")
    linear, squash = modules[::2], len(modules) % 2 == 0
    kinds = {type(module) for module in modules[1 : len(modules) - squash : 2]}
    if {type(module) for module in linear} != {nn.Linear} or not (
        len(kinds) <= 1
        and kinds <= set(ACTIVATIONS)
        and (not squash or type(modules[-1]) is nn.Tanh)
    ):
        found = ", ".join(type(module).__name__ for module in modules)
        raise ValueError(f"it needs Linear layers with Tanh or ReLU between them, and has {found}")
    weights = [np.array(layer.weight.numpy(force=True), float) for layer in linear]
    biases = [np.array(layer.bias.numpy(force=True), float) for layer in linear]

    def standardise(mean: Array, scale: Array) -> None:
        weights[0] /= scale
        biases[0] -= weights[0] @ mean

    shortcut = limits = None
    if isinstance(network, DuelPolicy) and network.shortcut is not None:
        shortcut = network.shortcut.numpy()
        standardise(network.centre.numpy(), network.spread.numpy())
    if normaliser := normaliser_of(model):
        if shortcut is not None:
            raise ValueError("hints cannot be followed through VecNormalize")
        mean, scale = normaliser.obs_rms.mean, np.sqrt(normaliser.obs_rms.var + normaliser.epsilon)
        standardise(mean, scale)
        limits = np.clip(mean + np.outer([-1, 1], normaliser.clip_obs * scale), -1, 1)
    about = About(
        env=env_id_of(settings),
        settings=stored_settings(settings),
        layers=len(linear),
        activation=ACTIVATIONS[kinds.pop()] if kinds else "tanh",
        squash=squash,
        sample=sample,
        origin=origin,
    )
    return Policy(about, weights, biases, shortcut, limits)


def write_policy(policy: Policy, path: str | Path) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        policy.write(file)


def export(model: Any, path: str | Path, *, sample: bool = False, **settings: Any) -> Path:
    """Write an SB3 model with an MLP policy as a policy file, or say why it cannot be.

    The env's settings, and any VecNormalize, come from the model's env. A model loaded without one
    needs those that differ from the defaults, as keywords. With `sample`, discrete actions are
    drawn as in training. Like `model.save`, this replaces any file at `path`.
    """
    try:
        policy = policy_of(model, settings_of(model, settings), sample)
    except ValueError as fault:
        raise ValueError(f"This model cannot be exported: {str(fault).rstrip('.')}.") from None
    write_policy(policy, path)
    return Path(path)
