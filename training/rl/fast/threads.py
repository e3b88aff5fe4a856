"""An algorithm's own threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import torch
from stable_baselines3 import PPO

from retro_env.training.rl.fast.buffer import FastBuffer

Job = TypeVar("Job")
Result = TypeVar("Result")


class ThreadedPPO(PPO):
    """It takes PPO's arguments, and a number of `threads`, which changes only its speed."""

    rollout_buffer: FastBuffer

    def __init__(self, *args: Any, threads: int = 1, **kwargs: Any) -> None:
        # A new thread forgets torch's limit on threads, and its products would fight for the cores.
        limit = (torch.get_num_threads(),)
        self._pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=limit)
        self._threads = threads
        kwargs.setdefault("rollout_buffer_class", FastBuffer)
        super().__init__(*args, **kwargs)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_pool", "_threads"]

    def map(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
        """This thread does its share too, as it is already awake."""
        results: dict[int, Result] = {}
        waiting = iter([*enumerate(jobs)])

        def work() -> None:
            for number, job in waiting:
                results[number] = function(job)

        helpers = [self._pool.submit(work) for _ in range(min(self._threads, len(jobs)) - 1)]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [results[number] for number in range(len(jobs))]
