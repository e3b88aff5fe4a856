"""The policy that `retro train` gives PPO: the fast one, with two things known about duels."""

from typing import Any

import torch
from stable_baselines3.common.distributions import Distribution
from torch import Tensor

from retro_env.agents.policies.hints import hint_logits
from retro_env.arena.settings import Settings
from retro_env.control.observation import RANGES
from retro_env.jit.records import Array
from retro_env.sim.rules import COOLING
from retro_env.training.rl.fast.layers import Heads, Pass
from retro_env.training.rl.fast.policy import FastPolicy

SHOT_HEADS = slice(2, 4)  # GuessFactor and power


class DuelPolicy(FastPolicy):
    """For tactical actions, in an env with these `settings`.

    The choice of a shot counts only in a step where the gun can cool, since in any other its
    gradient is pure noise. With `hints`, the network learns corrections to following the hints.
    """

    shortcut: Tensor | None

    def __init__(self, *args: Any, settings: dict[str, Any], hints: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._arguments = {"settings": settings, "hints": hints}
        env = Settings.from_keywords(settings)
        names = env.attribute_names
        self._heat_column = names.index("gun_heat") if "gun_heat" in names else None
        self._heat_limit = (env.frame_skip * COOLING + 1e-6) / RANGES["gun_heat"][1]
        weight, bias = (torch.tensor(a).float() for a in hint_logits(env)) if hints else (None, 0)
        self.register_buffer("shortcut", weight)
        self._first_hint = 0 if weight is None else int(weight.any(0).int().argmax())
        self.get_parameter("action_net.bias").data.add_(bias)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self._arguments

    def _heads(self, run: Pass) -> Heads:
        if self.shortcut is not None:
            first = self._first_hint
            run.outputs.addmm_(self.shortcut[:, first:], run.inputs[:, first:].T)
        return super()._heads(run)

    def _relevance(self, inputs: Tensor) -> Array:
        relevance = super()._relevance(inputs)
        if self._heat_column is not None:
            relevance[SHOT_HEADS] = inputs.numpy()[:, self._heat_column] <= self._heat_limit
        return relevance

    def get_distribution(self, obs: Any) -> Distribution:
        logits = self.action_net(self.mlp_extractor.forward_actor(obs.float()))
        if self.shortcut is not None:
            logits = logits + obs.float() @ self.shortcut.T
        return self.action_dist.proba_distribution(logits)

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        if obs.is_cpu and not (deterministic or torch.is_grad_enabled()):
            return super().forward(obs)
        actions = self.get_distribution(obs).get_actions(deterministic)
        return actions, *self.evaluate_actions(obs, actions)[:2]

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        if not obs.is_cpu:
            raise ValueError("This policy trains on the CPU: load it with device='cpu'.")
        return super().evaluate_actions(obs, actions)
