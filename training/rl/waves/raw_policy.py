"""A policy for raw actions, with a network of its own for the gun."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Independent, Normal

from retro_env.spaces.actions import GUN_REACH
from retro_env.training.rl.config import GUN_UNITS
from retro_env.training.rl.duel_policy import MAGNIFIED
from retro_env.training.rl.fast.policy import draw_normal
from retro_env.training.rl.waves.base_policy import ForecastingPolicy
from retro_env.training.rl.waves.forecaster import linear_of

EXPLORED, IN_ORDER = [0, 1, 3], [0, 1, 3, 2]  # of an action, and of the outputs with the gun's last
FIRST_LOG_STDS = (-0.5, -1.0, -1.0)
FIRST_FIRE = 0.5  # so that it shoots from the start
TURN_SCALE = 0.3  # radians for a unit of the gun's output, which is about a usual lead


class RawWavePolicy(ForecastingPolicy):
    """The policy of `WavePPO` for raw actions.

    The `actor` drives and fires, and explores as usual. The `gun` has nothing to explore, since
    every wave shows how all its turns would have done.
    """

    magnified = MAGNIFIED | {"gun_bearing": (0.0, 0.2)}

    def _build_networks(self) -> None:
        self.critic = self._network(self.net_arch, nn.Linear(self.net_arch[-1], 1))
        layers, last = self.net_arch, nn.Linear(self.net_arch[-1], len(EXPLORED))
        self.actor = self._network(layers, last)
        self.gun = self._network([GUN_UNITS] * len(layers), nn.Linear(GUN_UNITS, 1))
        self.log_std = nn.Parameter(torch.tensor(FIRST_LOG_STDS))
        last.bias.data[-1] = FIRST_FIRE
        self._reach = self.frame_skip * GUN_REACH

    def gun_turns(self, inputs: Tensor) -> Tensor:
        """In radians, over a whole step."""
        return TURN_SCALE * self.gun(inputs)[:, 0]

    def gun_loss(self, obs: Tensor, turns: Tensor, widths: Tensor) -> Tensor:
        """A squared error would aim between the enemy's likely places. This picks one of them."""
        return ((self.gun_turns(self.inputs(obs)) - turns) / widths).square().log1p().mean()

    def draw(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor]:
        inputs = self.inputs(obs)
        means = self.actor(inputs)
        drawn, log_probs = draw_normal(means, self.log_std)
        if deterministic:
            drawn, log_probs = means, self._distribution(means).log_prob(means)
        turns = self.gun_turns(inputs)[:, None] / self._reach
        return torch.cat([drawn, turns], 1)[:, IN_ORDER], log_probs

    def _distribution(self, means: Tensor) -> Independent:
        """Unchecked, since a check would wait for the device."""
        normal = Normal(means, self.log_std.exp(), validate_args=False)
        return Independent(normal, 1, validate_args=False)

    def evaluate_actions(self, obs: Tensor, actions: Tensor) -> tuple[Tensor, ...]:
        inputs = self.inputs(obs)
        normal = self._distribution(self.actor(inputs))
        return self.critic(inputs), normal.log_prob(actions[:, EXPLORED]), normal.entropy()

    def deviations(self) -> Tensor:
        """Of the noise on each value of an action."""
        return nn.functional.pad(self.log_std.exp(), (0, 1))[IN_ORDER]

    @torch.no_grad()
    def actor_layers(self) -> list[nn.Module]:
        """The actor and the gun side by side as one network, for a policy file."""
        layers: list[nn.Module] = []
        pairs: Any = zip([*self.actor][::2], [*self.gun][::2], strict=True)
        for actor, gun in pairs:
            last = actor is self.actor[-1]
            scale, rows = (TURN_SCALE / self._reach, IN_ORDER) if last else (1.0, slice(None))
            weights = actor.weight, scale * gun.weight
            weight = torch.block_diag(*weights) if layers else torch.cat(weights)
            bias = torch.cat([actor.bias, scale * gun.bias])
            layers += [linear_of(weight[rows], bias[rows]), nn.ReLU()]
        return layers[:-1]
