"""What `WavePPO`'s policies for tactical and for raw actions have in common."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from retro_env.agents.policies.waves.outlook import FORECASTERS, extra_inputs
from retro_env.arena.settings import Settings
from retro_env.jit.records import Array
from retro_env.training.rl.duel_policy import MAGNIFIED
from retro_env.training.rl.waves.forecaster import Forecaster

HIDDEN_GAIN, OUTPUT_GAIN = math.sqrt(2), 0.01  # of the first weights, as in SB3's own policies


class ForecastingPolicy(BasePolicy):
    """Two forecasters and a critic, for an env with these `settings` inside a `VecOutlook`."""

    magnified = MAGNIFIED
    critic: nn.Sequential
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
            raise ValueError(f"A {type(self).__name__} explores in its own way: leave out use_sde.")
        self.settings, self.net_arch = settings, list(net_arch)
        env = Settings.from_keywords(settings)
        self.names, self.frame_skip = env.attribute_names, env.frame_skip
        usual = [self.magnified.get(name, (0.0, 1.0)) for name in self.names]
        usual += [(0.0, 1.0)] * extra_inputs(env)
        for name, values in zip(("centre", "spread"), torch.tensor(usual).T, strict=True):
            self.register_buffer(name, values.clone(), persistent=False)
        self._build_networks()
        self.forecasters = nn.ModuleDict({name: Forecaster() for name in FORECASTERS})
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    @abstractmethod
    def _build_networks(self) -> None: ...

    @abstractmethod
    def draw(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor]:
        """Actions and their log-probabilities."""

    @abstractmethod
    def actor_layers(self) -> list[nn.Module]:
        """As plain layers, for a policy file."""

    def _network(self, layers: list[int], last: nn.Linear) -> nn.Sequential:
        hidden = create_mlp(len(self.centre), -1, layers, nn.ReLU)
        for layer in hidden:
            self.init_weights(layer, HIDDEN_GAIN)
        self.init_weights(last, OUTPUT_GAIN)
        return nn.Sequential(*hidden, last)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        own = {"settings": self.settings, "net_arch": self.net_arch}
        both = {"observation_space": self.observation_space, "action_space": self.action_space}
        return own | both | {"lr_schedule": self._dummy_schedule}

    def forecaster_arrays(self) -> dict[str, Array]:
        """Named as in a policy file."""
        return {
            f"{name}_{field}": values
            for name, forecaster in self.forecasters.items()
            for field, values in forecaster.arrays().items()  # type: ignore[operator]
        }

    def inputs(self, obs: Tensor) -> Tensor:
        return (obs[:, : len(self.centre)] - self.centre) / self.spread

    def predict_values(self, obs: Tensor) -> Tensor:
        return self.critic(self.inputs(obs))

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        actions, log_probs = self.draw(obs, deterministic)
        return actions, self.predict_values(obs), log_probs

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return self.draw(observation, deterministic)[0]
