"""The policies that a protocol evaluates: training them, or finding a user's own."""

import math
import re
from pathlib import Path
from typing import Any

from retro_env.agents.rumble import TEST_SEEDS
from retro_env.arena.settings import whole_number
from retro_env.control.names import spelling
from retro_env.training.evaluation.leaderboards import ticks_per_step
from retro_env.training.evaluation.suite import POPULATION
from retro_env.training.rl.choices import clean_choices, make_config
from retro_env.training.rl.config import MAX_CHECKPOINTS
from retro_env.training.rl.run import Run
from retro_env.training.rl.train import train

MIN_SEEDS, SEEDS, MAX_SEEDS, EVALUATIONS = 3, 5, 1000, 5
# Such as 50000.npz, or rl_model_50000_steps.zip as SB3's CheckpointCallback writes it.
CHECKPOINT = re.compile(r"(?:.*[^0-9])?([0-9]{1,18})(?:[_-]steps)?\.(?:npz|zip)", re.IGNORECASE)
# The protocol decides these, or they would bring in ticks that its budget does not count.
NOT_OPEN = ("out", "steps", "minutes", "seed", "checkpoints", "start")


def _is_for_testing(opponent: str) -> bool:
    name = spelling(opponent).rpartition(":")[2]
    member = re.fullmatch(r"rumble-([0-9]{1,9})", name)
    return name == POPULATION or bool(member and int(member[1]) in TEST_SEEDS)


def train_seeds(
    folder: Path,
    ticks: int,
    seeds: int = SEEDS,
    evaluations: int = EVALUATIONS,
    choices: dict[str, Any] | None = None,
    **running: Any,
) -> None:
    """Train seeds 0, 1, ... for `ticks` each, and keep `evaluations` evenly spaced checkpoints.

    `choices` are the keywords of `train` that decide what is learned; the opponent is `rumble`
    unless they name another. `running` are its others, such as `resume` and `workers`.
    """
    whole_number("ticks", ticks, 1, 2**60)
    whole_number("seeds", seeds, MIN_SEEDS, MAX_SEEDS)
    whole_number("evaluations", evaluations, 1, MAX_CHECKPOINTS)
    given = {name: value for name, value in (choices or {}).items() if value is not None}
    if taken := [name for name in NOT_OPEN if name in given]:
        raise ValueError(f"The protocol leaves no choice of {taken[0]}: leave it out.")
    given = clean_choices(given if given.get("league") else {"opponent": "rumble"} | given)
    settings = make_config(**given).env_settings
    if seen := [name for name in settings.opponent_names if _is_for_testing(name)]:
        raise ValueError(f"{seen[0]} is what the protocol evaluates against: train on 'rumble'.")
    steps = math.ceil(ticks / ticks_per_step(settings))
    train(folder, seed=range(seeds), steps=steps, checkpoints=evaluations, **given, **running)


def _checkpoints_of_seed(folder: Path) -> dict[int, Path]:
    run = Run(folder)
    found: dict[int, Path] = {}
    for path in sorted((run.checkpoints if run.checkpoints.is_dir() else folder).iterdir()):
        if not path.name.startswith(".") and (match := CHECKPOINT.fullmatch(path.name)):
            if (steps := int(match[1])) in found:
                raise ValueError(f"{found[steps]} and {path} are both of step {steps}: keep one.")
            found[steps] = path
    return found


def find_checkpoints(folder: Path) -> dict[str, dict[int, Path]]:
    """For each seed's folder within `folder`, its checkpoints by their number of env steps."""
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder. To train in it, give --ticks.")
    seeds = {
        path.name: _checkpoints_of_seed(path) for path in sorted(folder.iterdir()) if path.is_dir()
    }
    # A run that has yet to save a checkpoint is a seed all the same, and must not drop out unseen.
    seeds = {
        name: found
        for name, found in seeds.items()
        if found or Run(folder / name).settings.exists()
    }
    if not any(seeds.values()):
        raise ValueError(
            f"{folder} holds no checkpoints. It needs a folder for each seed, with files named by "
            "their env steps, such as seed-0/50000.npz or seed-0/model_50000_steps.zip."
        )
    return seeds
