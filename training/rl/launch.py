"""Starting and resuming runs: one here, or one for each seed through an executor."""

import os
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from retro_env.arena.arena import MAX_DUELS, check_memory
from retro_env.arena.settings import whole_number
from retro_env.control.registry import find_bot
from retro_env.training.evaluation.executor import Executor
from retro_env.training.files import atomic
from retro_env.training.rl.config import RunConfig, continued, make_config
from retro_env.training.rl.run import LOCK, SAVE_SECONDS, Run

Files = dict[str, bytes]
_ONE_AT_A_TIME = threading.Lock()  # SB3 draws from global generators, which threads would share


def check(config: RunConfig) -> RunConfig:
    """Refuse at once what would otherwise fail only when training begins."""
    settings = config.env_settings
    seats = [[settings.agent()], [find_bot(opponent) for opponent in settings.opponents]]
    check_memory(whole_number("envs", config.hyperparameters.envs, 1, MAX_DUELS), seats)
    if config.start and not Run(config.start).checkpoint.is_file():
        raise ValueError(f"{config.start} is not a run folder with a checkpoint.")
    return config


def plan(run: Run, resume: bool, command: str, **choices: Any) -> RunConfig:
    """The config for a folder. Nothing is written yet."""
    if run.is_blank:
        return check(make_config(**choices, command=command))
    if not resume:
        raise FileExistsError(
            f"{run.folder} already exists: add --resume, or choose another --out."
        )
    return continued(run.read_config(), **choices)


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
    finally:
        signal.signal(signal.SIGINT, before)
    if caught:
        raise KeyboardInterrupt


def train(config: RunConfig, run: Run, stop: Callable[[], bool] = bool, **options: Any) -> None:
    """Train to the config's end, or until `stop()`. Ctrl-C is raised once the run is saved."""
    from retro_env.training.rl.trainer import Trainer

    interrupt = threading.Event()
    with _ONE_AT_A_TIME, run.claimed(), _deferred_interrupt(interrupt.set):
        if run.settings.exists() and run.read_config().command != config.command:
            raise FileExistsError(f"Another run has begun in {run.folder}.")
        trainer = Trainer(config, run, stop=lambda: interrupt.is_set() or stop(), **options)
        run.write_config(config)
        trainer.train()


def _pack(folder: Path) -> Files:
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != LOCK)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _unpack(files: Files, folder: Path) -> None:
    for name in sorted(files, key=lambda name: name == "checkpoint.zip"):  # it refers to others
        with atomic(folder / name) as partial:
            partial.write_bytes(files[name])


def _train_here(job: tuple[RunConfig, Run, float, Path, int]) -> None:
    """It stops once the `halt` file exists, or the process that launched it is gone."""
    config, run, save_seconds, halt, launcher = job

    def stop() -> bool:
        return halt.exists() or launcher not in (os.getpid(), os.getppid())

    try:
        if not stop():
            train(config, run, stop, save_seconds=save_seconds)
    except KeyboardInterrupt:  # raised from here, it would kill the other workers as they save
        halt.touch()


def _train_away(job: tuple[RunConfig, Files]) -> Files:
    """A worker needs no shared disk, and a job that runs again starts from the same files."""
    with tempfile.TemporaryDirectory() as folder:
        _unpack(job[1], Path(folder))
        train(job[0], Run(folder))
        return _pack(Path(folder))


def train_all(
    jobs: Sequence[tuple[RunConfig, Run]], executor: Executor, save_seconds: float = SAVE_SECONDS
) -> Iterator[Run]:
    """Yield each run once it has ended."""
    for config, run in jobs:  # so that resuming finds those that never got their turn
        with run.claimed():
            run.write_config(config)
    if executor.scheduler is None:
        with tempfile.TemporaryDirectory() as folder:
            halt = Path(folder, "halt")
            orders = [(*job, save_seconds, halt, os.getpid()) for job in jobs]
            with _deferred_interrupt(halt.touch):
                for (_, run), _ in zip(jobs, executor.map(_train_here, orders), strict=True):
                    yield run
            if halt.exists():
                raise KeyboardInterrupt
        return
    parcels = [(config, _pack(run.folder)) for config, run in jobs]
    for (_, run), files in zip(jobs, executor.map(_train_away, parcels), strict=True):
        with run.claimed():
            _unpack(files, run.folder)
        yield run
