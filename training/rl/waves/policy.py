"""An actor-critic that learns how much to make of its own forecasts."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from retro_env.agents.policies.waves.outlook import ASPECTS, FORECASTERS, MOVES, OUTPUTS, SUMMARY
from retro_env.arena.settings import Settings
from retro_env.jit.lanes import F32_LANES
from retro_env.jit.records import Array
from retro_env.spaces.actions import ATTACKS
from retro_env.training.rl.duel_policy import MAGNIFIED
from retro_env.training.rl.waves.forecaster import Forecaster, PacedLinear

HIDDEN_GAIN, OUTPUT_GAIN = math.sqrt(2), 0.01  # of the first weights, as in SB3's own policies


class WavePolicy(BasePolicy):
    """The policy of `WavePPO`, for an env with these `settings` inside a `VecOutlook`.

    The `actor` gives a logit for each move and each power, and a gain for each aspect of a move
    in the outlook. A move's aspects, times those gains, are added to its logit. The aim is the
    forecast's best: every wave shows how all aims would have done, so none needs exploring.
    """

    centre: Tensor
    spread: Tensor

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        settings: dict[str, Any],
        net_arch: Sequence[int] = (64, 64),
        use_sde: bool = False,
    ) -> None:
        super().__init__(observation_space, action_space)
        if use_sde:
            raise ValueError("gSDE is for continuous actions, and a WavePolicy's are discrete.")
        self.settings, self.net_arch = settings, list(net_arch)
        names = Settings.from_keywords(settings).attribute_names
        usual = [MAGNIFIED.get(name, (0.0, 1.0)) for name in names] + [(0.0, 1.0)] * SUMMARY
        for name, values in zip(("centre", "spread"), torch.tensor(usual).T, strict=True):
            self.register_buffer(name, values.clone(), persistent=False)
        self._input_count = len(usual)
        self.actor = self._network(PacedLinear(net_arch[-1], sum(OUTPUTS[:2]), ASPECTS))
        self.critic = self._network(nn.Linear(net_arch[-1], 1))
        self.forecasters = nn.ModuleDict({name: Forecaster() for name in FORECASTERS})
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def _network(self, last: nn.Linear) -> nn.Sequential:
        hidden = create_mlp(self._input_count, -1, self.net_arch, nn.ReLU)
        for layer in hidden:
            self.init_weights(layer, HIDDEN_GAIN)
        self.init_weights(last, OUTPUT_GAIN)
        return nn.Sequential(*hidden, last)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        own = {"settings": self.settings, "net_arch": self.net_arch}
        both = {"observation_space": self.observation_space, "action_space": self.action_space}
        return own | both | {"lr_schedule": self._dummy_schedule}

    def actor_layers(self) -> list[nn.Module]:
        """As plain layers, for a policy file."""
        *hidden, last = self.actor
        return [*hidden, last.plain()]  # type: ignore[operator]

    def forecaster_arrays(self) -> dict[str, Array]:
        """Named as in a policy file."""
        return {
            f"{name}_{field}": values
            for name, forecaster in self.forecasters.items()
            for field, values in forecaster.arrays().items()  # type: ignore[operator]
        }

    def _split(self, obs: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The networks' inputs, and the outlook's `aim`, `can_fire` and `moves`."""
        inputs, aim, can_fire, moves = obs.split([self._input_count, 1, 1, ASPECTS * F32_LANES], 1)
        return (inputs - self.centre) / self.spread, aim[:, 0], can_fire[:, 0], moves

    def _log_probs(self, inputs: Tensor, moves: Tensor) -> tuple[Tensor, Tensor]:
        """Of the moves and the powers, with a column for each sample: softmax is faster so."""
        by_move, by_power, gains = self.actor(inputs).T.contiguous().split(OUTPUTS)
        aspects = moves.T.unflatten(0, (ASPECTS, F32_LANES))[:, :MOVES].contiguous()
        return (by_move + (gains[:, None] * aspects).sum(0)).log_softmax(0), by_power.log_softmax(0)

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        inputs, aim, can_fire, moves = self._split(obs)
        heads = self._log_probs(inputs, moves)
        move, power = (head.argmax(0) if deterministic else _drawn(head) for head in heads)
        actions = torch.stack([move // ATTACKS, move % ATTACKS, aim.long(), power], 1)
        return actions, self.critic(inputs), _log_prob(heads, move, power, can_fire)

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return self(observation, deterministic)[0]

    def evaluate_actions(self, obs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        inputs, _, can_fire, moves = self._split(obs)
        heads, (way, attack, _, power) = self._log_probs(inputs, moves), actions.long().T
        of_move, of_power = (-(head.exp() * head).sum(0) for head in heads)
        log_prob = _log_prob(heads, way * ATTACKS + attack, power, can_fire)
        return self.critic(inputs), log_prob, of_move + of_power * can_fire

    def predict_values(self, obs: Tensor) -> Tensor:
        return self.critic(self._split(obs)[0])


def _drawn(log_probs: Tensor) -> Tensor:
    return (log_probs[:-1].exp().cumsum(0) < torch.rand_like(log_probs[0])).sum(0)


def _log_prob(heads: Sequence[Tensor], move: Tensor, power: Tensor, can_fire: Tensor) -> Tensor:
    """The power counts only in a step where the gun can fire; in any other it is pure noise."""
    return heads[0].gather(0, move[None])[0] + heads[1].gather(0, power[None])[0] * can_fire
