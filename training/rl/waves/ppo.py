"""PPO that also fits its policy's forecasters to the outcomes of the latest shots."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from stable_baselines3 import PPO
from torch import nn

from retro_env.agents.policies.waves.outlook import FORECASTERS, install_forecasters
from retro_env.training.rl.fast.threads import torch_pool
from retro_env.training.rl.waves.env import VecOutlook
from retro_env.training.rl.waves.forecaster import Batch
from retro_env.training.rl.waves.policy import WavePolicy

BATTLES = 8  # in a forecaster's minibatch
TICKS_PER_FIT = 8192  # of experience, for each gradient step of the forecasters
MAX_GRADIENT_NORM = 1.0


class WavePPO(PPO):
    """PPO for a `WavePolicy` in a `VecOutlook`. It takes PPO's arguments.

    With `threads` above 1, the two forecasters are fitted at once, with the same result.
    """

    policy: WavePolicy  # type: ignore[assignment]
    env: VecOutlook

    def __init__(self, *args: Any, threads: int = 1, **kwargs: Any) -> None:
        self.threads = threads
        super().__init__(*args, **kwargs)

    def _setup_learn(self, *args: Any, **kwargs: Any) -> Any:
        install_forecasters(self.env.weights, self.policy.forecaster_arrays())
        return super()._setup_learn(*args, **kwargs)

    def train(self) -> None:
        super().train()
        ticks = self.n_envs * self.n_steps * self.env.weights.frame_skip
        with torch_pool(len(FORECASTERS)) as pool:
            for _ in range(math.ceil(ticks / TICKS_PER_FIT)):
                self._fit(pool.map if self.threads > 1 else map)
        install_forecasters(self.env.weights, self.policy.forecaster_arrays())

    def _fit(self, each: Callable[..., Iterable[float]]) -> None:
        """One gradient step. Adam passes over the actor and the critic, which have no gradient."""
        envs = np.random.choice(self.n_envs, min(BATTLES, self.n_envs), replace=False)

        def differentiate(name: str) -> float:
            forecaster: Any = self.policy.forecasters[name]
            targets = self.env.memories[FORECASTERS[name]]
            loss = forecaster.loss(Batch.of(targets, envs, self.device))
            loss.backward()
            nn.utils.clip_grad_norm_(forecaster.parameters(), MAX_GRADIENT_NORM)
            return loss.item()

        self.policy.optimizer.zero_grad()
        for name, loss in zip(FORECASTERS, each(differentiate, FORECASTERS), strict=True):
            self.logger.record_mean(f"train/{name}_loss", loss)
        self.policy.optimizer.step()
