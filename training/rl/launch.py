"""Training runs whose folders are ready: one in this process, or several through an executor."""

import functools
import os
import random
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from retro_env.training.evaluation.executor import Executor
from retro_env.training.rl.hardware import Hardware
from retro_env.training.rl.plan import Files, write_files
from retro_env.training.rl.run import LOCK, SAVE_SECONDS, Run

_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def _deferred_interrupt(on_interrupt: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C calls `on_interrupt` and is raised at the end; a second, at once."""
    caught = False

    def interrupted(*_: Any) -> None:
        nonlocal caught
        caught = True
        signal.signal(signal.SIGINT, signal.default_int_handler)
        on_interrupt()

    if threading.current_thread() is not threading.main_thread():  # which alone gets signals
        yield
        return
    before = signal.signal(signal.SIGINT, interrupted)
    try:
        yield
    except ChildProcessError:  # Ctrl-C kills a worker that is still starting
        if not caught:
            raise
    finally:
        signal.signal(signal.SIGINT, before)
    if caught:
        raise KeyboardInterrupt


@contextmanager
def _borrowed_globals() -> Iterator[None]:
    """SB3 seeds the global generators, after which a random search would repeat its draws."""
    import torch

    with _ONE_AT_A_TIME, torch.random.fork_rng(devices=[]):
        python, numpy, threads = random.getstate(), np.random.get_state(), torch.get_num_threads()
        torch.set_num_threads(1)  # more gain nothing at this size, and would change the sums
        try:
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)
            torch.set_num_threads(threads)


def train_run(
    run: Run, hardware: Hardware, stop: Callable[[], bool] = lambda: False, **options: Any
) -> None:
    """Train to the run's end, or until `stop()` is true. Ctrl-C is raised once the run is saved."""
    from retro_env.training.rl.trainer import Trainer

    interrupt = threading.Event()
    with _borrowed_globals(), run.claimed(), _deferred_interrupt(interrupt.set):
        Trainer(run, lambda: interrupt.is_set() or stop(), hardware, **options).train()


class LocalJob(NamedTuple):
    run: Run
    hardware: Hardware
    save_seconds: float
    stop_file: Path  # training stops once this exists
    launcher: int  # or once this process is gone


def _train_locally(job: LocalJob) -> None:
    def stop() -> bool:
        return job.stop_file.exists() or job.launcher not in (os.getpid(), os.getppid())

    try:
        if not stop():
            train_run(job.run, job.hardware, stop, save_seconds=job.save_seconds)
    except KeyboardInterrupt:  # raised from here, it would kill the other workers as they save
        job.stop_file.touch()


def _read_files(run: Run) -> Files:
    """In an order that is safe to write: the checkpoint refers to others, and leads the policy."""
    paths = [path for path in run.folder.rglob("*") if path.is_file() and path.name != LOCK]
    paths.sort(key=lambda path: (path == run.policy, path == run.checkpoint))
    return {path.relative_to(run.folder).as_posix(): path.read_bytes() for path in paths}


def _train_remotely(hardware: Hardware, files: Files) -> Files:
    """A worker needs no shared disk, and a job that runs again starts from the same files."""
    with tempfile.TemporaryDirectory() as folder:
        write_files(files, Path(folder))
        train_run(Run(folder), hardware)
        return _read_files(Run(folder))


def _train_on_cluster(runs: Sequence[Run], executor: Executor, hardware: Hardware) -> Iterator[Run]:
    with ExitStack() as locks:
        for run in runs:
            locks.enter_context(run.claimed())
        sent = [_read_files(run) for run in runs]
        returned = executor.map(functools.partial(_train_remotely, hardware), sent)
        for run, before, after in zip(runs, sent, returned, strict=True):
            write_files(after, run.folder)
            for outdated in before.keys() - after.keys():
                (run.folder / outdated).unlink(missing_ok=True)
            yield run


def train_all(
    runs: Sequence[Run], executor: Executor, hardware: Hardware, save_seconds: float = SAVE_SECONDS
) -> Iterator[Run]:
    """Yield each run once it has ended."""
    if executor.scheduler is not None:
        yield from _train_on_cluster(runs, executor, hardware)
        return
    with tempfile.TemporaryDirectory() as folder:
        stop_file = Path(folder, "stop")
        jobs = [LocalJob(run, hardware, save_seconds, stop_file, os.getpid()) for run in runs]
        with _deferred_interrupt(stop_file.touch):
            for run, _ in zip(runs, executor.map(_train_locally, jobs, long=True), strict=True):
                yield run
        if stop_file.exists():
            raise KeyboardInterrupt
