"""`retro rank`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from retro_env.training.cli import options
from retro_env.training.cli.output import counting, percent, print_json, print_table

if TYPE_CHECKING:
    from retro_env.training.evaluation.scores import Score
    from retro_env.training.evaluation.suite import Standing

FIGURES = ("APS", "survival", "hit rate", "enemy hit rate")


def _aps(score: "Score") -> str:
    spread = " ({:.1f}-{:.1f})".format(*score.aps_ci) if score.aps_ci else ""
    return f"{score.aps:.1f}{spread}"


def _figures(score: "Score") -> list[str]:
    names = ("survival", "hit_rate", "enemy_hit_rate")
    rates = [percent(getattr(score, name), getattr(score, f"{name}_ci")) for name in names]
    return [_aps(score), *rates]


def _print_leaderboard(name: str, rows: list["Standing"]) -> None:
    print_table(
        ["policy", "actions", "attributes", "frame skip", "training ticks", *FIGURES],
        [
            [
                *(row.policy, row.actions, row.attributes, row.frame_skip or "-"),
                "-" if row.training_ticks is None else f"{row.training_ticks:,}",
                *_figures(row),
            ]
            for row in rows
        ],
        f"Leaderboard: {name}",
        text_columns=3,
    )


def _print_details(rows: list["Standing"]) -> None:
    tiers = [[row.policy, *map(_aps, row.tiers.values())] for row in rows]
    print_table(["policy", *rows[0].tiers], tiers, "APS by kind of opponent")
    if held_out := [[row.policy, *_figures(row.held_out)] for row in rows if row.held_out]:
        title = "Held out: no shipped agent trains against these"
        print_table(["policy", *FIGURES], held_out, title)
        return
    print_table(
        ["policy", *(bot.opponent for bot in rows[0].opponents[1:]), "hardest member"],
        [
            [
                row.policy,
                *(percent(bot.score_share, bot.score_share_ci) for bot in row.opponents[1:]),
                "{} {:.1%}".format(*next(iter(row.members.items()))),
            ]
            for row in rows
        ],
        "Score share against strong opponents",
    )


def rank(
    policies: Annotated[list[str], Argument(metavar="POLICY", help=f"Each {options.PLAYERS}.")],
    suite: Annotated[str, Option(help="retro-v1, or the older retro-v0.")] = "retro-v1",
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Score policies and bots on a fixed benchmark.

    Examples:
      retro rank runs/first simplebot
      retro rank runs/first --suite retro-v0 --json
    """
    from retro_env.training.evaluation import suite as suites
    from retro_env.training.evaluation.executor import Executor
    from retro_env.training.evaluation.leaderboards import LEADERBOARDS

    executor = Executor(workers, scheduler)
    with counting("battles") as report:
        rows = suites.rank(policies, suite, executor=executor, report=report)
    if as_json:
        print_json(rows)
        return
    for name in LEADERBOARDS:
        if listed := [row for row in rows if row.leaderboard == name]:
            _print_leaderboard(name, listed)
    _print_details(rows)
    versions = sorted({pair for row in rows for pair in row.versions.items()})
    print("Intervals are 95%. Versions:", ", ".join(" ".join(pair) for pair in versions))
