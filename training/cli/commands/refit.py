"""`retro refit`."""

from enum import StrEnum
from pathlib import Path
from statistics import fmean
from typing import Annotated

from typer import Argument, Option

from retro_env.training.cli import options
from retro_env.training.cli.output import counting, note, print_table
from retro_env.training.files import atomic, check_file


class Network(StrEnum):
    danger = "danger"
    gun = "gun"


def refit(
    network: Annotated[Network, Argument(case_sensitive=False, help="Which one to train.")],
    folders: Annotated[list[Path], Argument(metavar="FOLDER...", help="Of recordings.")],
    out: Annotated[
        Path, Option(metavar="FILE", help="The file to write: .npz for danger, .json for gun.")
    ],
    check: Annotated[
        list[Path] | None,
        Option(metavar="FOLDER", help="Other recordings, to compare new and shipped weights on."),
    ] = None,
    epochs: Annotated[int, Option(min=1, help="Replays of the recordings.")] = 3,
    seed: Annotated[
        int, Option(min=0, max=2**63 - 1, help="Fixes the first weights and the batches.")
    ] = 0,
    force: options.Force = False,
) -> None:
    """Train the grandmaster's danger model or its gun.

    The danger model learns from the shots at tank 0, and the gun from how tank 1 moves.

    Examples:
      retro refit danger recordings --out danger.npz --check others
    """
    from retro_env.training.wavesim.folders import find_battles

    out = check_file(out, force, ".npz" if network == Network.danger else ".json")
    recordings = [battle.load() for folder in folders for battle in find_battles(folder)]
    checks = {str(path): [battle.load() for battle in find_battles(path)] for path in check or []}
    from retro_env.agents.grandmaster.shipped import SETTINGS
    from retro_env.training.grandmaster.networks import TRAINERS

    trainer = TRAINERS[network]
    checks = {name: trainer.usable(others) for name, others in checks.items()}
    with counting("training") as report:
        weights = trainer.train(trainer.usable(recordings), epochs, seed, report)
    with atomic(out) as partial:
        trainer.write(partial, weights)
    note(f"Saved {out}.")

    rows = []
    for name, others in checks.items():
        scores = (
            fmean(trainer.score(recording, each) for recording in others)
            for each in (weights, SETTINGS[network.value])  # type: ignore[index]
        )
        rows.append([name, len(others), *(f"{score:.2f}" for score in scores)])
    if rows:
        print_table(["recordings", "battles", "new", "shipped"], rows, trainer.unit)
