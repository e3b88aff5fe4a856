"""What a run will be, worked out and checked before anything is written."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retro_env.agents.policies.policy import HERE
from retro_env.arena.arena import MAX_DUELS, check_memory
from retro_env.arena.settings import whole_number
from retro_env.control.resolver import GENOME_FILE, POLICY_FILE, find_bot
from retro_env.training.files import atomic, is_bot_name
from retro_env.training.rl.choices import continued, make_config, started_from
from retro_env.training.rl.config import RunConfig
from retro_env.training.rl.run import Run

OPPONENTS = "opponents"  # the folder of a run's copies
MAX_NAME = 40  # characters of a copy's name
Files = dict[str, bytes]  # by their path in the run folder


@dataclass(frozen=True)
class Plan:
    """A run's config, and the files to copy into its folder so that it needs nothing outside."""

    config: RunConfig
    files: Files
    resuming: bool = False

    def write(self, run: Run) -> None:
        with run.claimed():
            if not self.resuming and not run.is_blank:
                raise FileExistsError(f"Another run has begun in {run}.")
            write_files(self.files, run.folder)
            run.write_config(self.config)


def write_files(files: Files, folder: Path) -> None:
    for name, content in files.items():
        with atomic(folder / name) as partial:
            partial.write_bytes(content)


def _file_in(opponent: str) -> tuple[str, Path | None]:
    """An opponent's name up to the file that it plays from, and that file, if it has one."""
    first, plus, second = opponent.partition("+")
    readings = [
        ("", opponent, POLICY_FILE),
        ("", opponent, GENOME_FILE),
        (first + plus, second, GENOME_FILE),
    ]
    for prefix, text, inside in [] if is_bot_name(opponent) else readings:
        for path in (Path(text).expanduser(), Path(text.strip()).expanduser()):
            if text and (file := path / inside if path.is_dir() else path).is_file():
                return prefix, file
    return opponent, None


def _with_copies(config: RunConfig, opponents: list[str]) -> tuple[RunConfig, Files]:
    """`opponents` says where each of the config's opponents is to be found now."""
    copies: dict[str, str] = {}
    files: Files = {}
    for name, opponent in zip(config.env_settings.opponent_names, opponents, strict=True):
        prefix, file = _file_in(opponent)
        if file and name not in copies:
            label = re.sub(r"\W+", "-", Path(name).stem).strip("-")[:MAX_NAME]
            place = f"{OPPONENTS}/{len(copies) + 1}-{label}{file.suffix}"
            copies[name], files[place] = f"{prefix}{HERE}/{place}", file.read_bytes()
    return config.model_copy(update={"copies": copies, "version": 2}), files


def _check_opponents(config: RunConfig, opponents: list[str]) -> None:
    seats = [
        [config.env_settings.agent()],
        [] if config.env_settings.self_play else [find_bot(o) for o in opponents],
    ]
    check_memory(whole_number("envs", config.hyperparameters.envs, 1, MAX_DUELS), seats)


def _source(start: str) -> Run:
    """The run that `--start` names, by its folder or by a file of its weights."""
    path = Path(start).expanduser()
    inside = Run(path.parent)
    source = inside if path in (inside.policy, inside.checkpoint) else Run(path)
    if not source.checkpoint.is_file():
        raise ValueError(f"{start} is not a run folder with a checkpoint.")
    return source


def plan_new(command: str, **choices: Any) -> Plan:
    weights = {}
    if "start" not in choices:
        config = make_config(**choices, command=command)
        opponents = config.env_settings.opponent_names
    else:
        source = _source(choices["start"])
        theirs = source.read_config()
        config = started_from(theirs, **choices, command=command)
        copies = {} if "opponent" in choices else theirs.copies
        inherited = config.model_copy(update={"copies": copies})
        opponents = inherited.settings_in(source.folder)["opponent"]
        weights[source.start.name] = source.checkpoint.read_bytes()
    _check_opponents(config, opponents)
    config, files = _with_copies(config, opponents)
    return Plan(config, files | weights)


def plan_resume(run: Run, **choices: Any) -> Plan:
    if run.is_blank:
        raise FileNotFoundError(f"There is no run to resume in {run}. A new one needs no --resume.")
    config, progress = continued(run.read_config(), **choices), run.read_progress()
    run.check_policy(progress)
    run.read_snapshots(progress)
    opponents = config.settings_in(run.folder)["opponent"]
    _check_opponents(config, opponents)
    files: Files = {}
    if config.version == 1:  # it still refers to files outside
        config, files = _with_copies(config, opponents)
    if config.start and not (run.checkpoint.exists() or run.start.exists()):
        files[run.start.name] = _source(config.start).checkpoint.read_bytes()
    return Plan(config, files, resuming=True)
