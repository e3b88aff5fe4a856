"""A rollout buffer that gathers minibatches without first transposing the whole rollout."""

from collections.abc import Generator

import numpy as np
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.type_aliases import RolloutBufferSamples


class FastBuffer(RolloutBuffer):
    """A faster `rollout_buffer_class` for PPO and A2C, which gives the same samples."""

    def get(self, batch_size: int | None = None) -> Generator[RolloutBufferSamples, None, None]:
        size = self.buffer_size * self.n_envs
        scalars = self.values, self.log_probs, self.advantages, self.returns
        columns = [
            self.observations.reshape(size, *self.observations.shape[2:]),
            self.actions.reshape(size, -1),
            *(array.reshape(size) for array in scalars),
        ]
        order = np.random.permutation(size)
        for start in range(0, size, batch_size or size):
            rows = order[start : start + (batch_size or size)]
            tensors = (torch.from_numpy(column.take(rows, 0)) for column in columns)
            yield RolloutBufferSamples(*(tensor.to(self.device) for tensor in tensors))
