"""`retro verify`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from retro_env.training.cli import options
from retro_env.training.cli.output import counting, print_json


def verify(
    rounds: Annotated[int, Option(help="Scripted rounds to play and replay.")] = 30,
    seed: Annotated[int, Option(help="Round i takes seed + i.")] = 0,
    home: Annotated[
        Path | None,
        Option(metavar="DIR", help="An upstream Robocode install, in place of Debian's package."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check the simulator against your own Robocode, tick by tick.

    The exit status is 1 if they differ.

    Examples:
      retro verify --home ~/robocode --rounds 100
    """
    from collections import Counter

    from retro_env.training.robocode import verify as checker

    with counting("rounds") as report:
        result = checker.verify(rounds, seed, home, report)
    different = [check for check in result.rounds if check.difference]
    faults = Counter(check.known_fault for check in result.rounds if check.known_fault)
    if as_json:
        print_json(result)
    else:
        exact, ticks = rounds - len(different) - faults.total(), sum(c.ticks for c in result.rounds)
        print(f"Robocode {result.robocode}: {exact} of {rounds} rounds agree from start to end.")
        for fault, count in faults.items():
            print(f"{count} more agree until a known fault of this old Robocode shows: {fault}.")
        for check in different:
            print(f"Different: {check.round}, {check.difference}.")
        print(f"In all, {ticks:,} ticks agree to {checker.TOLERANCE}, and {len(different)} differ.")
    if different:
        raise Exit(1)
