"""The policy that `retro train` gives PPO: the fast one, with two things known about duels."""

from typing import Any

import torch
from stable_baselines3.common.distributions import Distribution
from torch import Tensor

from retro_env.agents.policies.hints import hint_logits
from retro_env.arena.settings import Settings
from retro_env.jit.records import Array
from retro_env.sim.rules import COOLING
from retro_env.spaces.attributes import RANGES
from retro_env.training.rl.fast.layers import Heads, Pass
from retro_env.training.rl.fast.policy import FastPolicy

MOVEMENT_HEADS = 2  # which the shot's follow
# A usual value and spread of the inputs on which strategy turns. They fill little of their ranges.
MAGNIFIED = {
    "hit_rate": (0.15, 0.1),
    "enemy_hit_rate": (0.06, 0.04),
    "own_energy": (0.25, 0.15),
    "enemy_energy": (0.25, 0.15),
    "distance": (0.4, 0.12),
}


class DuelPolicy(FastPolicy):
    """For tactical actions, in an env with these `settings`.

    The choice of a shot counts only in a step where the gun can cool, since in any other its
    gradient is pure noise. With `hints`, the network learns corrections to following the hints,
    and PPO's entropy bonus draws it back to them wherever straying does not pay.
    """

    shortcut: Tensor | None

    def __init__(self, *args: Any, settings: dict[str, Any], hints: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._arguments = {"settings": settings, "hints": hints}
        env = Settings.from_keywords(settings)
        names = env.attribute_names
        self._heat_column = names.index("gun_heat") if "gun_heat" in names else None
        self._heat_limit = (env.frame_skip * COOLING + 1e-6) / RANGES["gun_heat"][1]
        self.shortcut = None
        if hints:
            self.shortcut, self._hint_bias = (torch.tensor(a).float() for a in hint_logits(env))
            self._first_hint = int(self.shortcut.any(0).int().argmax())
            self.get_parameter("action_net.bias").data.add_(self._hint_bias)
            usual = torch.tensor([MAGNIFIED.get(name, (0.0, 1.0)) for name in names])
            self.centre, self.spread = usual.T.contiguous()

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self._arguments

    def _inputs(self, obs: Tensor) -> Tensor:
        inputs = super()._inputs(obs)
        return inputs if self.shortcut is None else (inputs - self.centre).div_(self.spread)

    def _add_hints(self, logits: Tensor, inputs: Tensor) -> Tensor:
        if self.shortcut is None:
            return logits
        return logits.addmm_(self.shortcut[:, self._first_hint :], inputs[:, self._first_hint :].T)

    def _heads(self, run: Pass) -> Heads:
        self._add_hints(run.outputs, run.inputs)
        return super()._heads(run)

    def _anchor(self, inputs: Tensor) -> Array | None:
        if self.shortcut is None:
            return None
        return self._add_hints(self._hint_bias[:, None].repeat(1, len(inputs)), inputs).numpy()

    def relevant_heads(self, inputs: Array) -> Array:
        heads = super().relevant_heads(inputs)
        if self._heat_column is not None:
            heads[inputs[:, self._heat_column] > self._heat_limit] = MOVEMENT_HEADS
        return heads

    def get_distribution(self, obs: Any) -> Distribution:
        inputs = obs.float()
        if self.shortcut is not None:
            inputs = (inputs - self.centre.to(obs)) / self.spread.to(obs)
        logits = self.action_net(self.mlp_extractor.forward_actor(inputs))
        if self.shortcut is not None:
            logits = logits + inputs @ self.shortcut.to(obs).T
        return self.action_dist.proba_distribution(logits)

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        if self._is_fast(obs) and not (deterministic or torch.is_grad_enabled()):
            return super().forward(obs)
        actions = self.get_distribution(obs).get_actions(deterministic)
        return actions, *self.evaluate_actions(obs, actions)[:2]

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        if not self._is_fast(obs):
            raise ValueError("This policy trains on the CPU: load it with device='cpu'.")
        return super().evaluate_actions(obs, actions)
