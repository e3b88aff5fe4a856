"""A rollout buffer that gathers minibatches without first transposing the whole rollout."""

from collections.abc import Generator

import numpy as np
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.type_aliases import RolloutBufferSamples

from retro_env.jit.records import Array


class FastBuffer(RolloutBuffer):
    """A faster `rollout_buffer_class` for PPO and A2C, which gives the same samples."""

    def shuffled(self, batch_size: int | None) -> list[Array]:
        """The rows of each minibatch."""
        size = self.buffer_size * self.n_envs
        return np.split(np.random.permutation(size), range(0, size, batch_size or size)[1:])

    def take(self, rows: Array) -> RolloutBufferSamples:
        """Row i is env `i % n_envs` in step `i // n_envs`."""
        scalars = self.values, self.log_probs, self.advantages, self.returns
        columns = (
            array.reshape(-1, *array.shape[2:]).take(rows, 0)
            for array in (self.observations, self.actions, *scalars)
        )
        return RolloutBufferSamples(*(torch.from_numpy(each).to(self.device) for each in columns))

    def get(self, batch_size: int | None = None) -> Generator[RolloutBufferSamples, None, None]:
        yield from map(self.take, self.shuffled(batch_size))
