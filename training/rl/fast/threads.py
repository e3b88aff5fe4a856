"""Doing one job beside another. The result is the same on one thread as on two."""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

# It is given a function and its arguments, and returns a function that waits for the result.
Beside = Callable[..., Callable[[], Any]]
same_thread: Beside = functools.partial


def torch_pool(threads: int) -> ThreadPoolExecutor:
    """A new thread forgets torch's limit on threads, and its products would fight for the cores."""
    limit = torch.get_num_threads()
    return ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(limit,))


def second_thread() -> Beside:
    """Its jobs record no gradients. The thread ends once nothing refers to it."""
    pool = torch_pool(1)
    pool.submit(torch.set_grad_enabled, False)
    return lambda *job: pool.submit(*job).result
