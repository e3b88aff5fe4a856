"""Where a stretch of training runs. It is no part of a run, which can go on anywhere else."""

from typing import NamedTuple

import joblib

from retro_env.arena.arena import MAX_THREADS
from retro_env.arena.settings import whole_number
from retro_env.training.evaluation.executor import Executor
from retro_env.training.rl.config import RunConfig


class Hardware(NamedTuple):
    threads: int = 1
    device: str = "cpu"


ONE_CORE = Hardware()


def _check_device(device: str) -> None:
    import torch

    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:  # by the kind of device
        reason = str(error).splitlines()[0].split(". ")[0].rstrip(".")
        raise ValueError(
            f"The device {device!r} cannot be used: {reason}. Choose cpu, or a device that this "
            "torch has, such as cuda, cuda:1 or mps."
        ) from None


def hardware_for(
    configs: list[RunConfig], executor: Executor, threads: int | None, device: str
) -> Hardware:
    """Checked. Without `threads`, the runs share this machine's cores evenly."""
    device = str(device).strip().casefold()
    if device != "cpu":
        if any((each.algo, each.env_settings.actions) == ("ppo", "tactical") for each in configs):
            raise ValueError("With tactical actions, only wave-ppo trains off the CPU.")
        if executor.scheduler is None:
            _check_device(device)
    if threads is None:
        cores = min(executor.workers or MAX_THREADS, joblib.cpu_count())
        threads = 1 if executor.scheduler else max(cores // len(configs), 1)
    return Hardware(whole_number("threads", threads, 1, MAX_THREADS), device)
