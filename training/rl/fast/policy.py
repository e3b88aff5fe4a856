"""SB3's MLP actor-critic with the same parameters and gradients, computed faster."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import Tensor, nn

from retro_env.agents.policies.policy import action_heads
from retro_env.jit.lanes import F32_LANES
from retro_env.jit.records import Array
from retro_env.training.rl.fast.layers import Choices, Heads, Network, Pass, Scratch


def _padded(rows: Tensor) -> Tensor:
    count = rows.shape[0]
    rows, missing = rows.float().reshape(count, -1), -count % F32_LANES
    return nn.functional.pad(rows, (0, 0, 0, missing)) if missing else rows


def draw_normal(means: Tensor, log_std: Tensor) -> tuple[Tensor, Tensor]:
    """Actions and their log-probabilities."""
    noise = torch.randn(means.shape, device=means.device)
    log_probs = -0.5 * noise.square().sum(1) - (log_std + np.log(2 * np.pi) / 2).sum()
    return means + noise * log_std.exp(), log_probs


class FastPolicy(ActorCriticPolicy):
    """A faster `"MlpPolicy"` for PPO and A2C, with the same arguments, weights and gradients.

    The speed comes with tanh layers on the CPU, over a flat Box. With anything else, such as
    another activation, gSDE or a features extractor, SB3's own code does the work.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("optimizer_class", torch.optim.Adam) is torch.optim.Adam:
            kwargs.setdefault("optimizer_kwargs", {"eps": 1e-5, "fused": True})
        super().__init__(*args, **kwargs)
        self._plain = (
            self.activation_fn is nn.Tanh
            and not self.use_sde
            and isinstance(self.features_extractor, FlattenExtractor)
            and isinstance(self.observation_space, spaces.Box)
            and len(self.observation_space.shape) == 1
            and not isinstance(self.action_space, spaces.MultiBinary)
        )
        self.actor = [*self.mlp_extractor.policy_net.parameters(), *self.action_net.parameters()]
        self.critic = [*self.mlp_extractor.value_net.parameters(), *self.value_net.parameters()]
        self.edges = np.cumsum([0, *action_heads(self.action_space)])
        self._scratch = Scratch()

    def _is_fast(self, obs: Tensor) -> bool:
        return self._plain and obs.is_cpu

    def _inputs(self, obs: Tensor) -> Tensor:
        return _padded(obs)

    def _heads(self, run: Pass) -> Heads:
        return Heads(run.outputs, self.edges, self._scratch)

    def _anchor(self, inputs: Tensor) -> Array | None:
        """Logits from which the entropy is measured, in place of uniform ones."""
        return None

    def relevant_heads(self, inputs: Array) -> Array:
        """How many of the first heads count in each sample."""
        return np.full(len(inputs), len(self.edges) - 1, np.int16)

    def _relevance(self, inputs: Tensor) -> Array:
        heads = np.arange(len(self.edges) - 1)[:, None]
        return (heads < self.relevant_heads(inputs.numpy())).astype(np.float32)

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        if deterministic or torch.is_grad_enabled() or not self._is_fast(obs):
            return super().forward(obs, deterministic)
        actions, log_probs = self._draw(obs)
        return actions, self.predict_values(obs), log_probs

    def _draw(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        count, run = len(obs), Pass(self._inputs(obs), self.actor, self._scratch)
        run.finish()
        if isinstance(self.action_space, spaces.Box):
            return draw_normal(run.outputs.T[:count], self.log_std)
        heads = self._heads(run)
        actions = heads.sample()
        chosen = (heads.log_probs(actions) * self._relevance(run.inputs)).sum(0)[:count]
        heads.finish()
        rows = actions.T[:count].astype(np.int64, "C").reshape(-1, *self.action_space.shape or ())
        return torch.from_numpy(rows), torch.from_numpy(chosen)

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        if not self._is_fast(obs):
            return super().evaluate_actions(obs, actions)
        count, inputs = len(obs), self._inputs(obs)
        if isinstance(self.action_space, spaces.Box):
            means = Network.apply(self._scratch, inputs, *self.actor)[:count]
            normal = self.action_dist.proba_distribution(means, self.log_std)
            return self.predict_values(obs), normal.log_prob(actions), normal.entropy()
        with torch.no_grad():
            run = Pass(inputs, self.actor, self._scratch)
            columns = np.ascontiguousarray(_padded(actions).numpy().T)
            actor = run, self._heads(run), columns, self._relevance(inputs), self._anchor(inputs)
        log_prob, entropy = Choices.apply(actor, *self.actor)
        return self.predict_values(obs), log_prob[:count], entropy[:count]

    def predict_values(self, obs: Any) -> Tensor:
        if not self._is_fast(obs):
            return super().predict_values(obs)
        inputs = self._inputs(obs)
        if torch.is_grad_enabled():
            return Network.apply(self._scratch, inputs, *self.critic)[: len(obs)]
        return Pass(inputs, self.critic, self._scratch).finish().T[: len(obs)]
