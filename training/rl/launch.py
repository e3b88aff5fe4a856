"""Starting and resuming runs: one here, or one for each seed through an executor."""

import signal
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from retro_env.arena.arena import MAX_DUELS, check_memory
from retro_env.arena.settings import whole_number
from retro_env.control.registry import find_bot
from retro_env.training.evaluation.executor import Executor
from retro_env.training.files import atomic
from retro_env.training.rl.recipe import Recipe, continued, make_recipe
from retro_env.training.rl.run import LOCK, Run

Files = dict[str, bytes]
_ONE_AT_A_TIME = threading.Lock()  # SB3 draws from global generators, which threads would share


def check(recipe: Recipe) -> Recipe:
    """Refuse at once what would otherwise fail only when training begins."""
    settings = recipe.env_settings
    crews = [[settings.agent()], [find_bot(opponent) for opponent in settings.opponents]]
    check_memory(whole_number("envs", recipe.hyperparameters.envs, 1, MAX_DUELS), crews)
    if recipe.start and not Run(recipe.start).checkpoint.is_file():
        raise ValueError(f"{recipe.start} is not a run folder with a checkpoint.")
    return recipe


def plan(run: Run, resume: bool, command: str, **choices: Any) -> Recipe:
    """The recipe for a folder. Nothing is written yet."""
    if run.is_blank:
        return check(make_recipe(**choices, command=command))
    if not resume:
        raise FileExistsError(
            f"{run.folder} already exists: add --resume, or choose another --out."
        )
    return continued(run.read_recipe(), **choices)


@contextmanager
def _caught_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event, and a second interrupts as usual."""
    stop = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield stop
        return

    def interrupted(*_: Any) -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    before = signal.signal(signal.SIGINT, interrupted)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, before)


def train(recipe: Recipe, run: Run, **options: Any) -> None:
    """Train to the recipe's end. Ctrl-C is raised once the run is saved."""
    from retro_env.training.rl.session import Session

    with _ONE_AT_A_TIME, run.claimed():
        if run.settings.exists() and run.read_recipe().command != recipe.command:
            raise FileExistsError(f"Another run has begun in {run.folder}.")
        with _caught_interrupt() as stop:
            session = Session(recipe, run, stop=stop, **options)
            run.write_recipe(recipe)
            session.train()
    if stop.is_set():
        raise KeyboardInterrupt


def _pack(folder: Path) -> Files:
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != LOCK)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _unpack(files: Files, folder: Path) -> None:
    for name in sorted(files, key=lambda name: name != "settings.json"):
        with atomic(folder / name) as partial:
            partial.write_bytes(files[name])


def _train_here(job: tuple[Recipe, Run]) -> None:
    train(*job)


def _train_away(job: tuple[Recipe, Files]) -> Files:
    """A worker needs no shared disk, and a job that runs again starts from the same files."""
    with tempfile.TemporaryDirectory() as folder:
        _unpack(job[1], Path(folder))
        train(job[0], Run(folder))
        return _pack(Path(folder))


def train_all(jobs: Sequence[tuple[Recipe, Run]], executor: Executor) -> Iterator[Run]:
    """Yield each run once it is finished."""
    if executor.scheduler is None:
        for (_, run), _ in zip(jobs, executor.map(_train_here, jobs), strict=True):
            yield run
        return
    parcels = [(recipe, _pack(run.folder)) for recipe, run in jobs]
    for (_, run), files in zip(jobs, executor.map(_train_away, parcels), strict=True):
        with run.claimed():
            _unpack(files, run.folder)
        yield run
