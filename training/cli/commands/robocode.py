"""`retro robocode`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from retro_env.training.cli import options
from retro_env.training.cli.output import counting, note, print_summaries


def robocode(
    policy: options.PolicyArgument,
    more_robots: Annotated[list[str] | None, Argument(hidden=True, metavar="NAME")] = None,
    robot: Annotated[
        list[str] | None,
        Option(metavar="NAME...", help="Robots by class name, with or without the version."),
    ] = None,
    opponent: Annotated[
        list[str] | None,
        Option(metavar="X", help="One of our own bots, to fight in the engine too."),
    ] = None,
    robots: Annotated[
        list[Path] | None, Option(metavar="DIR", help="A folder of robot jars.")
    ] = None,
    home: Annotated[
        Path | None,
        Option(metavar="DIR", help="An upstream Robocode install, in place of Debian's package."),
    ] = None,
    rounds: options.Rounds = 35,
    battles: options.Battles = 5,
    seed: options.Seed = 0,
    width: Annotated[int, Option(help="The field's width.")] = 800,
    height: Annotated[int, Option(help="The field's height.")] = 600,
    record: Annotated[
        Path | None, Option(metavar="DIR", help="A folder for a WaveSim recording of each battle.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Fight real Robocode robots, in the real engine."""
    from retro_env.training.robocode.contest import Contest
    from retro_env.training.robocode.referee import RobotError

    lists = [*(robot or ()), *(more_robots or ())]
    contest = Contest(
        policy,
        [name for names in lists for name in names.split(",") if name.strip()],
        opponent or (),
        folders=robots or (),
        home=home,
        rounds=rounds,
        battles=battles,
        seed=seed,
        width=width,
        height=height,
        record=record,
    )
    failures: list[RobotError] = []
    with counting("rounds") as report:
        rows = contest.play(report, failures.append)
    if rows:
        print_summaries(rows, f"{policy} in Robocode", as_json)
        ours = sum(row.skipped_turns for row in rows)
        theirs = sum(row.enemy_skipped_turns for row in rows)
        note(f"Skipped turns: {ours} by us, {theirs} by the opponents.")
    for row in rows:
        if row.enemy_skipped_turns:
            note(f"{row.opponent} skipped {row.enemy_skipped_turns} of {row.ticks} turns.")
        if row.enemy_faults:
            note(
                f"{row.opponent} crashed in {row.enemy_faults} of {battles * rounds} rounds, "
                f"which flatters our score: {row.first_enemy_fault}"
            )
    if failures:
        raise RobotError("\n".join(map(str, failures)))
