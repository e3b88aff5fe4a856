"""A torch network as a chain of layers: from an SB3 policy's parts, or by watching it run."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.distributions import DiagGaussianDistribution
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.dqn.policies import DQNPolicy
from stable_baselines3.sac.policies import SACPolicy
from stable_baselines3.td3.policies import TD3Policy
from torch import Tensor, nn

from retro_env.jit.records import Array

WEIGHTED = (nn.Linear, nn.GRU, nn.LSTM, nn.GRUCell, nn.LSTMCell)
GAPS: tuple[nn.Module, ...] = (nn.Identity(), nn.Tanh(), nn.ReLU())
PROBES = 64


class CannotCompileError(ValueError):
    """A policy file cannot express this model, though Python could play it."""


def sb3_chain(policy: BasePolicy) -> list[nn.Module]:
    """The modules from the observation to the deterministic action."""
    extractor: Any
    if hasattr(policy, "actor_layers"):
        return policy.actor_layers()  # type: ignore[operator]
    if isinstance(policy, ActorCriticPolicy) and not hasattr(policy.action_dist, "apply_masking"):
        extractor = policy.pi_features_extractor
        if not hasattr(policy.mlp_extractor, "policy_net"):
            raise CannotCompileError("it has its own mlp_extractor")
        chain = [*policy.mlp_extractor.policy_net, policy.action_net]
        chain = [policy.lstm_actor, *chain] if hasattr(policy, "lstm_actor") else chain
        chain += [nn.Tanh()] if policy.squash_output else []
    elif isinstance(policy, DQNPolicy):
        extractor, chain = policy.q_net.features_extractor, list(policy.q_net.q_net)
    elif isinstance(policy, SACPolicy):
        actor = policy.actor
        extractor, chain = actor.features_extractor, [*actor.latent_pi, actor.mu, nn.Tanh()]
    elif isinstance(policy, TD3Policy):
        extractor, chain = policy.actor.features_extractor, list(policy.actor.mu)
    else:
        raise CannotCompileError(
            f"{type(policy).__name__} is no policy of PPO, RecurrentPPO, A2C, DQN, SAC, TD3 or DDPG"
        )
    if not isinstance(extractor, FlattenExtractor):
        raise CannotCompileError(f"it has its own features extractor, {type(extractor).__name__}")
    return chain


def deviations_of(network: nn.Module) -> Array:
    """Of the noise that it adds to raw actions."""
    policy: Any = network
    if hasattr(policy, "deviations"):
        return policy.deviations().numpy(force=True)
    if not isinstance(getattr(policy, "action_dist", None), DiagGaussianDistribution):
        raise CannotCompileError("of raw actions, only those of PPO and A2C can be sampled")
    return policy.log_std.exp().numpy(force=True)


def _first(value: Any) -> Tensor:
    return _first(value[0]) if isinstance(value, tuple | list) else value


def _run(
    network: nn.Module, inputs: Array
) -> tuple[list[tuple[nn.Module, Tensor, Tensor]], Tensor]:
    """Each weighted module that is called, with its input and output; and the network's output."""
    calls: list[tuple[nn.Module, Tensor, Tensor]] = []

    def note(module: nn.Module, arguments: Any, output: Any) -> None:
        given, made = (
            _first(each).clone().reshape(len(inputs), -1) for each in (arguments, output)
        )
        calls.append((module, given, made))

    hooks = [m.register_forward_hook(note) for m in network.modules() if isinstance(m, WEIGHTED)]
    parameters = list(inspect.signature(network.forward).parameters.values())[1:]
    states = [None for each in parameters if each.default is each.empty]
    try:
        with torch.no_grad():
            output = _first(network(torch.tensor(inputs, dtype=torch.float32), *states))
            return calls, output.reshape(len(inputs), -1)
    except Exception as error:
        raise CannotCompileError(
            f"it fails on a batch of {inputs.shape[1]} inputs, with None as any state ({error})"
        ) from error
    finally:
        for hook in hooks:
            hook.remove()


def _gap(output: Tensor, following: Tensor) -> nn.Module:
    for gap in GAPS:
        if output.shape == following.shape and torch.allclose(gap(output), following, atol=1e-6):
            return gap
    raise CannotCompileError(
        "it needs one chain of Linear, GRU or LSTM layers, with Tanh, ReLU or nothing after each. "
        "Of an actor and a critic, pass the actor alone"
    )


def traced_chain(network: nn.Module, size: int) -> tuple[list[nn.Module], Callable[[Array], Array]]:
    """The modules that `size` inputs pass through, and what is done to them before the first."""
    network = copy.deepcopy(network).cpu().float().eval()
    calls, output = _run(network, np.random.default_rng(0).uniform(-1, 1, (PROBES, size)))
    if not calls:
        raise CannotCompileError("it calls no Linear, GRU or LSTM layer")
    following = [given for _, given, _ in calls[1:]] + [output]
    chain = [
        step
        for (module, _, made), after in zip(calls, following, strict=True)
        for step in (module, _gap(made, after))
    ]
    return chain, lambda inputs: _run(network, inputs)[0][0][1].numpy()
