"""`train`, which is `retro train` as a function."""

import dataclasses
import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from retro_env.arena.settings import whole_number
from retro_env.training.evaluation.battles import MAX_BATTLES, evaluate
from retro_env.training.evaluation.executor import Executor
from retro_env.training.evaluation.players import find_player
from retro_env.training.files import check_folder, check_run_folder, new_folder, write_json
from retro_env.training.rl.choices import clean_choices
from retro_env.training.rl.config import MAX_SEED
from retro_env.training.rl.hardware import hardware_for
from retro_env.training.rl.launch import train_all, train_run
from retro_env.training.rl.plan import plan_new, plan_resume
from retro_env.training.rl.run import SAVE_SECONDS, Progress, Run
from retro_env.training.user_modules import retro_command

SEED_PREFIX = "seed-"  # of each run's folder, when there are several


class Listener:
    """What `train` tells its caller along the way. `retro train` shows it on the screen."""

    def planned(self, folder: Path, runs: list[Run]) -> None:
        """The runs' folders are ready, and training begins."""

    def stepped(self, done: float, progress: Progress) -> None:
        """A single run in this process has come this far; `done` is a fraction."""

    def trained(self, run: Run) -> None:
        """A run has ended."""

    def played(self, done: int, total: int) -> None:
        """This many battles of a run's evaluation are over."""

    def evaluated(self, run: Run) -> None:
        """A run has its evaluation and its replay."""


def train(
    out: str | os.PathLike[str] | None = None,
    *,
    seed: int | Iterable[int] | None = None,
    resume: bool = False,
    greedy: bool | None = None,
    battles: int = 0,
    save_every: float = SAVE_SECONDS,
    threads: int | None = None,
    device: str = "cpu",
    workers: int | None = None,
    scheduler: str | None = None,
    listener: Listener | None = None,
    **choices: Any,
) -> Any:
    """Train a policy in the folder `out`, and return its Run, which works wherever a path does.

    The keywords are the flags of `retro train`, with underscores for hyphens: a length (`steps`
    or `minutes`), `algo`, `start`, `league`, `hints`, any env setting and any hyperparameter.
    `threads` defaults to all the cores, and `device` is where torch trains the networks.

        run = train(steps=2_000_000, opponent="walls+linear", learning_rate=1e-3)
        (row,) = evaluate(run)

    Without `out`, the folder is the next runs/run-N. A list of seeds trains one run for each, on
    all cores or on the Dask cluster at `scheduler`, and returns a list of Runs. With `battles`,
    each run is then evaluated into `run.evaluation`, and gets a replay. Every keyword is checked
    before anything is written, and Ctrl-C saves before it is raised.
    """
    listener, executor = listener or Listener(), Executor(workers, scheduler)
    whole_number("battles", battles, 0, MAX_BATTLES)
    if not save_every >= 0:
        raise ValueError(f"save_every must be a number of seconds; got {save_every!r}.")
    if greedy is not None and choices.setdefault("sample", not greedy) == greedy:
        raise ValueError("Give greedy or sample, not both.")
    choices, seeds = clean_choices(choices), _seeds(seed)

    if resume:
        if out is None:
            raise ValueError("Name the run to resume with --out.")
        folder = check_folder(Path(out))
        places = _places(seeds or _seeds_in(folder), several=bool(_seeds_in(folder)))
        plans = [plan_resume(Run(folder / place), **choices, **own) for place, own in places]
    else:
        if out is not None and not Run(check_run_folder(Path(out))).is_blank:
            raise FileExistsError(f"{out} already exists: add --resume, or choose another --out.")
        places = _places(seeds, several=len(seeds) > 1)
        plans = [plan_new(_command(choices | own), **choices, **own) for _, own in places]
    hardware = hardware_for([plan.config for plan in plans], executor, threads, device)
    executor.check()

    folder = new_folder("run") if out is None else Path(out).expanduser()
    runs = [Run(folder / place) for place, _ in places]
    for plan, run in zip(plans, runs, strict=True):
        plan.write(run)
    listener.planned(folder, runs)
    if len(runs) == 1 and scheduler is None:
        train_run(runs[0], hardware, report=listener.stepped, save_seconds=save_every)
        listener.trained(runs[0])
    else:
        for run in train_all(runs, executor, hardware, save_every):
            listener.trained(run)
    for run in runs if battles else ():
        _evaluate(run, battles, executor, listener)
    return runs if isinstance(seed, Iterable) or len(runs) > 1 else runs[0]


def _seeds(seed: int | Iterable[int] | None) -> list[int]:
    given = [] if seed is None else seed if isinstance(seed, Iterable) else [seed]
    return list(dict.fromkeys(whole_number("seed", each, 0, MAX_SEED) for each in given))


def _seeds_in(folder: Path) -> list[int]:
    numbers = (path.name.removeprefix(SEED_PREFIX) for path in folder.glob(f"{SEED_PREFIX}*"))
    return sorted(int(number) for number in numbers if number.isdecimal())


def _places(seeds: list[int], several: bool) -> list[tuple[str, dict[str, int]]]:
    """Each run's place within the folder, and its own choices."""
    places = [(f"{SEED_PREFIX}{seed}" if several else "", {"seed": seed}) for seed in seeds]
    return places or [("", {})]


def _command(choices: dict[str, Any]) -> str:
    """The shell command that makes the same run."""
    words = [*retro_command(), "train"]
    for name, value in choices.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(
                f"--{flag}" if value else "--greedy" if flag == "sample" else f"--no-{flag}"
            )
        elif name == "opponent":
            words += [word for opponent in value for word in ("--opponent", opponent)]
        elif isinstance(value, dict):
            words += [f"--{flag}", ",".join(f"{term}={weight}" for term, weight in value.items())]
        elif isinstance(value, list | tuple):
            words += [f"--{flag}", ",".join(map(str, value))]
        else:
            words += [f"--{flag}", str(value)]
    return shlex.join(words)


def _evaluate(run: Run, battles: int, executor: Executor, listener: Listener) -> None:
    from retro_env.training.evaluation.watch import save_replay

    player, settings = find_player(run.policy), run.read_config().env_settings
    rows = evaluate(player, battles=battles, executor=executor, report=listener.played)
    # As the user gave them, rather than by the run's copies. Self-play is scored against a bot.
    names = [row.opponent for row in rows] if settings.self_play else settings.opponent_names
    named = [dataclasses.asdict(row) | {"opponent": n} for row, n in zip(rows, names, strict=True)]
    write_json(run.scores, named)
    save_replay(player, rows[-1].opponent, run.replay)
    listener.evaluated(run)
