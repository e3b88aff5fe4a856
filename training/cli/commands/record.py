"""`retro record`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from retro_env.training.cli import options
from retro_env.training.cli.output import note
from retro_env.training.files import check_file


def record(
    shooter: Annotated[
        str,
        Argument(metavar="SHOOTER", help=f"Tank 0, whose shots WaveSim scores: {options.PLAYERS}."),
    ],
    target: Annotated[
        str, Argument(metavar="TARGET", help="Tank 1, which is shot at: any of the same.")
    ],
    out: Annotated[Path, Option(help="An .npz file, or a folder to hold TARGET.npz.")] = Path(
        "recordings"
    ),
    rounds: options.Rounds = 35,
    seed: options.Seed = 0,
    width: Annotated[float, Option(help="The field's width.")] = 800,
    height: Annotated[float, Option(help="The field's height.")] = 600,
    force: options.Force = False,
) -> None:
    """Record a battle for `retro wavesim` and `retro evolve`.

    Examples:
      retro record orbiter+circular walls
      retro record ppo-league simplebot --rounds 10 --out duel.npz
    """
    from retro_env.training.wavesim.recorder import record_battle
    from retro_env.training.wavesim.recording import write_recording

    path = out.expanduser()
    if path.suffix.casefold() != ".npz":
        name = re.sub(r"[^\w+-]+", "-", target.strip().removesuffix(".npz")).strip("-")
        path /= f"{name or 'target'}.npz"
    check_file(path, force)
    recording = record_battle(shooter, target, seed, rounds=rounds, width=width, height=height)
    write_recording(path, recording)
    shots = int((recording.shot[:, 0, 0] > 0).sum())
    note(f"Saved {path}: {len(recording.tick):,} ticks, and {shots:,} shots by {shooter}.")
