"""`retro tournament`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from retro_env.training.cli import options
from retro_env.training.cli.output import counting, note, print_json, print_table
from retro_env.training.files import new_folder, require_new

FIELD = ["ppo-league", "ppo-duelist", "champion", "simplebot", "retrogirl", "orbiter+linear"]
FILES = ("tournament.csv", "tournament.png")


def tournament(
    policies: Annotated[
        list[str] | None,
        Argument(
            metavar="POLICY...", help=f"Each {options.PLAYERS}.", show_default=" ".join(FIELD)
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(help="The folder for the CSV and the heat map.", show_default="runs/tournament-N"),
    ] = None,
    battles: options.Battles = 16,
    rounds: options.Rounds = 35,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Play everyone against everyone, and rate them."""
    from retro_env.training.evaluation.executor import Executor
    from retro_env.training.evaluation.players import find_player
    from retro_env.training.evaluation.tournament import cross_play

    if out := out and out.expanduser():
        if out.is_file():
            raise NotADirectoryError(f"{out} is a file, and --out names a folder.")
        for name in () if force else FILES:
            require_new(out / name, options.FORCE_ADVICE)
    players = [find_player(name) for name in dict.fromkeys(policies or FIELD)]
    with counting("battles") as report:
        table = cross_play(players, battles, rounds, seed, Executor(workers, scheduler), report)

    rows = list(zip(table.names, table.ratings, table.shares, table.margins, strict=True))
    if as_json:
        print_json([_json_row(table.names, *row[:3]) for row in rows])
    else:
        print_table(
            ["player", "rating", *(str(number) for number in range(1, len(rows) + 1))],
            [
                [f"{number} {name}", f"{rating:.0f}", *map(_cell, shares, margins)]
                for number, (name, rating, shares, margins) in enumerate(rows, start=1)
            ],
            f"Score share of the row against the column, % ± 95%: {battles} × {rounds} rounds",
        )
    folder = out or new_folder("tournament")
    table.write_csv(folder / FILES[0])
    table.draw(folder / FILES[1])
    note(f"Saved {' and '.join(FILES)} in {folder}.")


def _cell(share: float, margin: float) -> str:
    if math.isnan(share):
        return ""
    return f"{100 * share:.1f}" + ("" if math.isnan(margin) else f" ±{100 * margin:.1f}")


def _json_row(names: list[str], name: str, rating: float, shares: list[float]) -> dict[str, object]:
    met = {other: share for other, share in zip(names, shares, strict=True) if other != name}
    return {"player": name, "rating": rating, "score_shares": met}
