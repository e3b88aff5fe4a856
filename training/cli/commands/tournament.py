"""`retro tournament`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from retro_env.jit.records import Array
from retro_env.training.cli import options
from retro_env.training.cli.output import battles_of, counting, note, print_json, print_table
from retro_env.training.files import RUNS, check_file, check_folder, new_folder

FIELD = ["ppo-league", "ppo-duelist", "champion", "simplebot", "retrogirl", "orbiter+linear"]
FILES = ("tournament.csv", "tournament.png")


def tournament(
    policies: Annotated[
        list[str] | None,
        Argument(metavar="POLICY", help=f"Each {options.PLAYERS}.", show_default=" ".join(FIELD)),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="The folder for the CSV and the heat map.",
            show_default="runs/tournament-N",
        ),
    ] = None,
    battles: options.Battles = 16,
    rounds: options.Rounds = 35,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Play everyone against everyone, and rate them.

    Examples:
      retro tournament
      retro tournament runs/first champion simplebot --out results
    """
    from retro_env.training.evaluation.executor import Executor
    from retro_env.training.evaluation.players import find_player
    from retro_env.training.evaluation.tournament import cross_play

    if out is None:
        check_folder(RUNS)
    else:
        out = check_folder(out)
        for name in FILES:
            check_file(out / name, force)
    players = [find_player(name) for name in dict.fromkeys(policies or FIELD)]
    with counting("battles") as report:
        table = cross_play(players, battles, rounds, seed, Executor(workers, scheduler), report)

    rows = list(zip(table.names, table.ratings, table.shares, table.intervals, strict=True))
    if as_json:
        print_json([_json_row(table.names, *row) for row in rows])
    else:
        print_table(
            ["player", "rating", *(str(number) for number in range(1, len(rows) + 1))],
            [
                [f"{number} {name}", f"{rating:.0f}", *map(_cell, shares, intervals)]
                for number, (name, rating, shares, intervals) in enumerate(rows, start=1)
            ],
            f"Score share of the row against the column, %: {battles_of(battles, rounds)}",
        )
    folder = out or new_folder("tournament")
    table.write_csv(folder / FILES[0])
    table.draw(folder / FILES[1])
    note(f"Saved {' and '.join(FILES)} in {folder}.")


def _cell(share: float, interval: Sequence[float]) -> str:
    if math.isnan(share):
        return ""
    low, high = (100 * end for end in interval)
    return f"{100 * share:.1f}" + ("" if math.isnan(low) else f" ({low:.1f}-{high:.1f})")


def _json_row(
    names: list[str], name: str, rating: float, shares: Array, intervals: Array
) -> dict[str, object]:
    met = [number for number, other in enumerate(names) if other != name]
    return {
        "player": name,
        "rating": rating,
        "score_shares": {names[n]: shares[n] for n in met},
        "score_shares_ci": {
            names[n]: None if math.isnan(intervals[n, 0]) else intervals[n].tolist() for n in met
        },
    }
