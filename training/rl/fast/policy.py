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
from retro_env.training.rl.fast.layers import ActorCritic, Heads, Network, Pass, Scratch
from retro_env.training.rl.fast.threads import same_thread


def _padded(rows: Tensor) -> Tensor:
    count = rows.shape[0]
    rows, missing = rows.float().reshape(count, -1), -count % F32_LANES
    return nn.functional.pad(rows, (0, 0, 0, missing)) if missing else rows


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
        self._actor = [*self.mlp_extractor.policy_net.parameters(), *self.action_net.parameters()]
        self._critic = [*self.mlp_extractor.value_net.parameters(), *self.value_net.parameters()]
        self._edges = np.cumsum([0, *action_heads(self.action_space)])
        self._scratch, self._critic_scratch = Scratch(), Scratch()
        self.beside = same_thread  # where the critic runs

    def _is_fast(self, obs: Tensor) -> bool:
        return self._plain and obs.is_cpu

    def _inputs(self, obs: Tensor) -> Tensor:
        return _padded(obs)

    def _heads(self, run: Pass) -> Heads:
        return Heads(run.outputs, self._edges, self._scratch)

    def _anchor(self, inputs: Tensor) -> Array | None:
        """Logits from which the entropy is measured, in place of uniform ones."""
        return None

    def _relevance(self, inputs: Tensor) -> Array:
        """How much each head counts in each sample."""
        return np.ones((len(self._edges) - 1, len(inputs)), np.float32)

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        if deterministic or torch.is_grad_enabled() or not self._is_fast(obs):
            return super().forward(obs, deterministic)
        count, values = len(obs), self.beside(self.predict_values, obs)
        run = Pass(self._inputs(obs), self._actor, self._scratch)
        run.finish()
        if isinstance(self.action_space, spaces.Box):
            noise, log_std = torch.randn(count, len(run.outputs)), self.log_std
            log_probs = -0.5 * noise.square().sum(1) - (log_std + np.log(2 * np.pi) / 2).sum()
            return run.outputs.T[:count] + noise * log_std.exp(), values(), log_probs
        heads = self._heads(run)
        actions = heads.sample()
        chosen = (heads.log_probs(actions) * self._relevance(run.inputs)).sum(0)[:count]
        heads.finish()
        rows = actions.T[:count].astype(np.int64, "C").reshape(-1, *self.action_space.shape or ())
        return torch.from_numpy(rows), values(), torch.from_numpy(chosen)

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        if not self._is_fast(obs):
            return super().evaluate_actions(obs, actions)
        count, inputs = len(obs), self._inputs(obs)
        if isinstance(self.action_space, spaces.Box):
            means = Network.apply(self._scratch, inputs, *self._actor)[:count]
            normal = self.action_dist.proba_distribution(means, self.log_std)
            return self.predict_values(obs), normal.log_prob(actions), normal.entropy()
        critic = self.beside(Pass, inputs, self._critic, self._critic_scratch)
        with torch.no_grad():
            run = Pass(inputs, self._actor, self._scratch)
            columns = np.ascontiguousarray(_padded(actions).numpy().T)
            actor = run, self._heads(run), columns, self._relevance(inputs), self._anchor(inputs)
        values, log_prob, entropy = ActorCritic.apply(
            self.beside, critic, actor, *self._actor, *self._critic
        )
        return values[:count], log_prob[:count], entropy[:count]

    def predict_values(self, obs: Any) -> Tensor:
        if not self._is_fast(obs):
            return super().predict_values(obs)
        inputs, scratch = self._inputs(obs), self._critic_scratch
        if torch.is_grad_enabled():
            return Network.apply(scratch, inputs, *self._critic)[: len(obs)]
        return Pass(inputs, self._critic, scratch).finish().T[: len(obs)]
