"""`retro robocode`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from retro_env.training.cli import options
from retro_env.training.cli.output import counting, note, percent, print_json, print_summaries

if TYPE_CHECKING:
    from retro_env.training.robocode.summary import EngineSummary


def robocode(
    policy: Annotated[
        str, Argument(metavar="POLICY", help=f"The player: a robot's jar, {options.PLAYERS}.")
    ],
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
        list[Path] | None,
        Option(metavar="DIR", help="A folder of robots. Without --robot, all of them are played."),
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
    replay: Annotated[
        Path | None, Option(metavar="FILE", help="A GIF of the first battle's last round.")
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Fight real Robocode robots, in the real engine.

    If it is interrupted, run the same command again to go on.

    Examples:
      retro robocode simplebot --robot sample.Walls sample.Crazy
      retro robocode runs/first --robots ~/rumble --battles 2
    """
    from retro_env.training.evaluation.executor import Executor
    from retro_env.training.robocode.contest import Contest
    from retro_env.training.robocode.referee import RobotError
    from retro_env.training.robocode.summary import overall

    lists = [*(robot or ()), *(more_robots or ())]
    named = [name for names in lists for name in names.split(",") if name.strip()]
    if lists and not named:
        raise ValueError("--robot needs a robot's name, such as sample.Walls")
    contest = Contest(
        policy,
        named,
        opponent or (),
        folders=robots or (),
        home=home,
        rounds=rounds,
        battles=battles,
        seed=seed,
        width=width,
        height=height,
        record=record,
        replay=replay,
        executor=Executor(workers, scheduler),
    )
    if contest.resumed:
        note(f"Resuming, with {contest.resumed} battles already played.")
    failures: list[RobotError] = []
    with counting("rounds") as report:
        rows = contest.play(report, failures.append)
    if rows:
        means, whole_folders = overall(rows), not (named or opponent)
        if as_json and whole_folders:
            print_json({**vars(means), "rows": rows, "left_out": list(map(str, failures))})
        else:
            print_summaries(rows, f"{contest.name} in Robocode", as_json)
        _note_mishaps(contest.name, rows)
        if not as_json and (whole_folders or len(rows) > 1):
            left_out = f", with {len(failures)} left out" if failures else ""
            aps = percent(means.aps, means.aps_ci)
            survival = percent(means.survival, means.survival_ci)
            print(f"APS {aps}, survival {survival}, over {len(rows)} opponents{left_out}")
    if failures:
        raise RobotError("\n".join(map(str, failures)))


def _note_mishaps(name: str, rows: "list[EngineSummary]") -> None:
    ours = sum(row.skipped_turns for row in rows)
    theirs = sum(row.enemy_skipped_turns for row in rows)
    note(f"Skipped turns: {ours} by us, {theirs} by the opponents.")
    for row in rows:
        rounds = row.battles * row.rounds
        if row.enemy_skipped_turns:
            note(f"{row.opponent} skipped {row.enemy_skipped_turns} of {row.ticks} turns.")
        if row.enemy_faults:
            note(
                f"{row.opponent} crashed in {row.enemy_faults} of {rounds} rounds, "
                f"which flatters our score: {row.first_enemy_fault}"
            )
        if row.faults:
            note(
                f"{name} crashed in {row.faults} of {rounds} rounds against {row.opponent}: "
                f"{row.first_fault}"
            )
