"""`python -m retro_env.training.rumble`: measure real robots, and fit the mix to them."""

import json
import re
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from typer import Argument, Option

from retro_env.training.cli.output import print_table
from retro_env.training.files import require_new
from retro_env.training.rumble import fit as fitting
from retro_env.training.rumble import probes
from retro_env.training.rumble.prior import PRIOR

FITTED_SHARE = 0.75
CHECKED_MEMBERS = 600
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.command()
def measure(
    folder: Annotated[Path, Argument(help="Of robot jars.")],
    out: Annotated[Path, Argument(help="A new CSV file.")],
) -> None:
    """Play the probes against real robots."""
    probes.measure_robots(folder, out)


@app.command()
def fit(
    out: Annotated[Path, Argument(help="A new JSON file for the mix.")],
    robots: Annotated[Path, Option(help="What `measure` wrote.")] = probes.MEASUREMENTS,
    members: Annotated[int, Option(min=2, help="Played in each generation.")] = 1000,
    generations: Annotated[int, Option(min=1)] = 3,
) -> None:
    """Fit the mix to the first three quarters of the robots, and check it on the rest."""
    require_new(out)
    torch.set_num_threads(1)  # so that sums are taken in one order
    measured = probes.read_robots(robots)
    held_out = np.arange(len(measured)) >= FITTED_SHARE * len(measured)
    mix = fitting.fit(PRIOR, measured[~held_out], members, generations)
    text = json.dumps({"version": 1, "classes": mix}, indent=1)
    out.write_text(re.sub(r"\[[^]]*\]", lambda row: str(json.loads(row[0])), text) + "\n")

    unplayed = members * generations
    fresh = range(unplayed, unplayed + min(members, CHECKED_MEMBERS))
    groups = {
        "members": probes.measure_members(mix, fresh),
        "robots fitted": measured[~held_out],
        "robots held out": measured[held_out],
    }
    rows = [
        [probe, f"{len(figures)} {name}", *map("{:.3f} ({:.3f})".format, each.mean(0), each.std(0))]
        for index, probe in enumerate(probes.PROBES)
        for name, figures in groups.items()
        for each in [figures[:, index]]
    ]
    print_table(["probe", "against", *probes.FIGURES], rows, "Mean (standard deviation)", 2)


if __name__ == "__main__":
    app()
