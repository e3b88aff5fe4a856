"""An actor-critic that learns how much to make of its own forecasts."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from retro_env.agents.policies.waves.outlook import (
    ASPECTS,
    MOVES,
    OUTPUTS,
    SIGNED,
)
from retro_env.jit.lanes import F32_LANES
from retro_env.spaces.actions import ATTACKS
from retro_env.training.rl.waves.base_policy import ForecastingPolicy
from retro_env.training.rl.waves.forecaster import PacedLinear


class WavePolicy(ForecastingPolicy):
    """The policy of `WavePPO` for tactical actions.

    The `actor` gives a logit for each move and each power, and a gain for each aspect of a move
    in the outlook. A move's aspects, times those gains, are added to its logit. The aim is the
    forecast's best: every wave shows how all aims would have done, so none needs exploring.
    """

    def _build_networks(self) -> None:
        last = PacedLinear(self.net_arch[-1], sum(OUTPUTS[:2]), ASPECTS)
        self.actor = self._network(self.net_arch, last)
        self.critic = self._network(self.net_arch, nn.Linear(self.net_arch[-1], 1))

    def actor_layers(self) -> list[nn.Module]:
        *hidden, last = self.actor
        return [*hidden, last.plain()]  # type: ignore[operator]

    def _split(self, obs: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The networks' inputs, and the outlook's `aim`, `can_fire` and `moves`."""
        _, aim, can_fire, moves = obs.split(
            [len(self.centre) + SIGNED, 1, 1, ASPECTS * F32_LANES], 1
        )
        return self.inputs(obs), aim[:, 0], can_fire[:, 0], moves

    def _log_probs(self, inputs: Tensor, moves: Tensor) -> tuple[Tensor, Tensor]:
        """Of the moves and the powers, with a column for each sample: softmax is faster so."""
        by_move, by_power, gains = self.actor(inputs).T.contiguous().split(OUTPUTS)
        aspects = moves.T.unflatten(0, (ASPECTS, F32_LANES))[:, :MOVES].contiguous()
        return (by_move + (gains[:, None] * aspects).sum(0)).log_softmax(0), by_power.log_softmax(0)

    def draw(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor]:
        inputs, aim, can_fire, moves = self._split(obs)
        heads = self._log_probs(inputs, moves)
        move, power = (head.argmax(0) if deterministic else _drawn(head) for head in heads)
        actions = torch.stack([move // ATTACKS, move % ATTACKS, aim.long(), power], 1)
        return actions, _log_prob(heads, move, power, can_fire)

    def evaluate_actions(self, obs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        inputs, _, can_fire, moves = self._split(obs)
        heads, (way, attack, _, power) = self._log_probs(inputs, moves), actions.long().T
        of_move, of_power = (-(head.exp() * head).sum(0) for head in heads)
        log_prob = _log_prob(heads, way * ATTACKS + attack, power, can_fire)
        return self.critic(inputs), log_prob, of_move + of_power * can_fire


def _drawn(log_probs: Tensor) -> Tensor:
    return (log_probs[:-1].exp().cumsum(0) < torch.rand_like(log_probs[0])).sum(0)


def _log_prob(heads: Sequence[Tensor], move: Tensor, power: Tensor, can_fire: Tensor) -> Tensor:
    """The power counts only in a step where the gun can fire; in any other it is pure noise."""
    return heads[0].gather(0, move[None])[0] + heads[1].gather(0, power[None])[0] * can_fire
