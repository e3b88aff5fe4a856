"""`retro record`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from retro_env.training.cli import options
from retro_env.training.cli.output import note
from retro_env.training.files import require_new

BOT = "a bot's name, 'movement+gun', a policy.npz or a run folder"


def record(
    shooter: Annotated[str, Argument(help=f"Tank 0, whose shots WaveSim scores: {BOT}.")],
    target: Annotated[str, Argument(help="Tank 1, likewise.")],
    out: Annotated[Path, Option(help="An .npz file, or a folder to hold TARGET.npz.")] = Path(
        "recordings"
    ),
    rounds: options.Rounds = 35,
    seed: options.Seed = 0,
    width: Annotated[float, Option(help="Of the field.")] = 800,
    height: Annotated[float, Option(help="Of the field.")] = 600,
    force: options.Force = False,
) -> None:
    """Record a battle for `retro wavesim` and `retro evolve`."""
    from retro_env.training.wavesim.recorder import record_battle
    from retro_env.training.wavesim.recording import write_recording

    path = out.expanduser()
    if path.suffix.casefold() != ".npz":
        name = re.sub(r"[^\w+-]+", "-", target.strip().removesuffix(".npz")).strip("-")
        path /= f"{name or 'target'}.npz"
    if not force:
        require_new(path, options.FORCE_ADVICE)
    recording = record_battle(shooter, target, seed, rounds=rounds, width=width, height=height)
    write_recording(path, recording)
    shots = int((recording.shot[:, 0, 0] > 0).sum())
    note(f"Saved {path}: {len(recording.tick):,} ticks, and {shots:,} shots by {shooter}.")
