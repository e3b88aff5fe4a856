"""SB3's PPO for a plain network with discrete actions, in compiled code on several threads."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecEnv

from retro_env.jit.records import Array
from retro_env.training.rl.fast.loss import FIGURES, Objective, Samples
from retro_env.training.rl.fast.policy import FastPolicy
from retro_env.training.rl.fast.threads import ThreadedPPO
from retro_env.training.rl.fast.worker import Worker

# The most parts into which samples are split. Threads do not decide that, so they change no sum.
SHARDS, LEAST_SHARD = 8, 256


class CompiledPPO(ThreadedPPO):
    """For a `FastPolicy` on the CPU. It has no `target_kl` and no `clip_range_vf`."""

    policy: FastPolicy

    def _setup_learn(self, *args: Any, **kwargs: Any) -> Any:
        policy = self.policy
        self._workers = [Worker(policy.actor, policy.critic, policy.edges) for _ in range(SHARDS)]
        return super()._setup_learn(*args, **kwargs)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_workers"]

    def _share(self, task: Callable[..., None], rows: Array, *arguments: Any) -> list[Worker]:
        """Deal the rows out to some workers, and return those."""
        workers = self._workers[: max(len(rows) // LEAST_SHARD, 1)]

        def work(number: int) -> None:
            task(workers[number], *arguments, rows[number :: len(workers)].copy())

        self.map(work, range(len(workers)))
        return workers

    def _samples(self, steps: slice) -> Samples:
        buffer = self.rollout_buffer
        arrays = (
            buffer.observations,
            buffer.actions,
            buffer.log_probs,
            buffer.advantages,
            buffer.returns,
        )
        observations, actions, *rest = (each[steps].reshape(-1, *each.shape[2:]) for each in arrays)
        return Samples(observations, actions, self.policy.relevant_heads(observations), *rest)

    def _values(self, observations: Array) -> Array:
        values = np.empty(len(observations), np.float32)
        self._share(Worker.value, np.arange(len(values)), observations, values)
        return values

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: Any, n_rollout_steps: int
    ) -> bool:
        """As PPO's, but the critic waits for the end, and only episodes' last infos are read."""
        buffer, shape = rollout_buffer, (env.num_envs, *(self.action_space.shape or ()))
        callback.on_rollout_start()
        buffer.actions = torch.rand(buffer.actions.shape).numpy()
        for step in range(n_rollout_steps):
            buffer.observations[step] = self._last_obs
            buffer.episode_starts[step] = self._last_episode_starts
            self._share(Worker.draw, np.arange(env.num_envs), self._samples(slice(step, step + 1)))
            new_obs, rewards, dones, infos = env.step(buffer.actions[step].reshape(shape))
            self.num_timesteps += env.num_envs
            callback.update_locals(locals())
            if not callback.on_step():
                return False
            for index in np.flatnonzero(dones):
                if infos[index].get("TimeLimit.truncated"):
                    last = infos[index]["terminal_observation"]
                    rewards[index] += self.gamma * self._values(last[None]).item()
            buffer.rewards[step] = rewards
            self._last_obs, self._last_episode_starts = np.asarray(new_obs), dones
        observations = buffer.observations.reshape(buffer.values.size, -1)
        buffer.values[:] = self._values(observations).reshape(buffer.values.shape)
        buffer.compute_returns_and_advantage(torch.from_numpy(self._values(new_obs)), dones)
        callback.on_rollout_end()
        return True

    def _learn_from(self, samples: Samples, rows: Array) -> Array:
        """One gradient step. Returns the means of FIGURES."""
        mean, std, policy = 0.0, 1.0, self.policy
        if self.normalize_advantage and len(rows) > 1:
            advantages = samples.advantages.take(rows)
            mean, std = advantages.mean(), advantages.std(ddof=1) + 1e-8
        clip_range = self.clip_range(self._current_progress_remaining)  # type: ignore[operator]
        objective = Objective(*map(float, (mean, std, clip_range, self.ent_coef, self.vf_coef)))
        # A tile works out only the heads that count in it, so those that use the same go together.
        rows = rows[samples.heads.take(rows).argsort(kind="stable")]
        first, *others = self._share(Worker.differentiate, rows, samples, objective)
        for other in others:
            first.sums += other.sums
        first.sums /= len(rows)
        norm = np.sqrt(sum(np.square(each).sum() for each in first.gradients))
        scale = np.float32(min(self.max_grad_norm / (norm + 1e-6), 1.0))
        for parameter, gradient in zip(policy.actor + policy.critic, first.gradients, strict=True):
            parameter.grad = torch.from_numpy(gradient * scale)
        policy.optimizer.step()
        return first.figures.copy()

    def train(self) -> None:
        self._update_learning_rate(self.policy.optimizer)
        buffer, samples, figures = self.rollout_buffer, self._samples(slice(None)), []
        for _ in range(self.n_epochs):
            figures += [
                self._learn_from(samples, rows) for rows in buffer.shuffled(self.batch_size)
            ]
            self._n_updates += 1
        for name, value in zip(FIGURES, np.mean(figures, 0), strict=True):
            self.logger.record(f"train/{name}", value)
        explained = explained_variance(buffer.values.ravel(), buffer.returns.ravel())
        self.logger.record("train/explained_variance", explained)
