"""Doing one job beside another. The result is the same on one thread as on two."""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

# It is given a function and its arguments, and returns a function that waits for the result.
Beside = Callable[..., Callable[[], Any]]
same_thread: Beside = functools.partial


def second_thread() -> Beside:
    """Its jobs record no gradients. The thread ends once nothing refers to it."""
    pool = ThreadPoolExecutor(1, initializer=torch.set_grad_enabled, initargs=(False,))
    return lambda *job: pool.submit(*job).result
