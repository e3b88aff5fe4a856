"""PPO that also fits its policy's forecasters to the outcomes of the latest shots."""

import math
from typing import Any

import numpy as np
from torch import nn

from retro_env.agents.policies.waves.outlook import FORECASTERS, install_forecasters
from retro_env.training.rl.fast.threads import ThreadedPPO
from retro_env.training.rl.waves.base_policy import ForecastingPolicy
from retro_env.training.rl.waves.env import VecOutlook
from retro_env.training.rl.waves.forecaster import Batch
from retro_env.training.rl.waves.hindsight import hitting_turns
from retro_env.training.rl.waves.raw_policy import RawWavePolicy

BATTLES = 8  # in a forecaster's minibatch
TICKS_PER_FIT = 8192  # of experience, for each gradient step of the forecasters
GUN_BATCH = 512
MAX_GRADIENT_NORM = 1.0


class WavePPO(ThreadedPPO):
    """PPO for a `WavePolicy` or a `RawWavePolicy`, in a `VecOutlook`. It takes PPO's arguments.

    The number of `threads` changes its speed, but not its results.
    """

    policy: ForecastingPolicy  # type: ignore[assignment]
    env: VecOutlook

    def _setup_learn(self, *args: Any, **kwargs: Any) -> Any:
        install_forecasters(self.env.weights, self.policy.forecaster_arrays())
        return super()._setup_learn(*args, **kwargs)

    def train(self) -> None:
        super().train()
        if isinstance(self.policy, RawWavePolicy):
            self._fit_gun(self.policy)
        ticks = self.n_envs * self.n_steps * self.env.weights.frame_skip
        for _ in range(math.ceil(ticks / TICKS_PER_FIT)):
            self._fit()
        install_forecasters(self.env.weights, self.policy.forecaster_arrays())

    def _fit(self) -> None:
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
        for name, loss in zip(FORECASTERS, self.map(differentiate, [*FORECASTERS]), strict=True):
            self.logger.record_mean(f"train/{name}_loss", loss)
        self.policy.optimizer.step()

    def _fit_gun(self, policy: RawWavePolicy) -> None:
        """One pass over the rollout, towards the turns that would have hit."""
        buffer = self.rollout_buffer
        starts = buffer.episode_starts
        turns, widths = hitting_turns(buffer.observations, policy.names, starts, policy.frame_skip)
        for rows in buffer.shuffled(GUN_BATCH):
            if len(rows := rows[widths.take(rows) > 0]):
                labels = (buffer.to_torch(array.take(rows)) for array in (turns, widths))
                loss = policy.gun_loss(buffer.take(rows).observations, *labels)
                policy.optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(policy.gun.parameters(), MAX_GRADIENT_NORM)
                policy.optimizer.step()
                self.logger.record_mean("train/gun_loss", loss.item())
