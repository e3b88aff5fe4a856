"""`retro rank`."""

from typing import Annotated

from typer import Argument

from retro_env.training.cli import options
from retro_env.training.cli.output import counting, percent, print_json, print_table


def rank(
    policies: Annotated[list[str], Argument(metavar="POLICY", help=f"Each {options.PLAYERS}.")],
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Score policies and bots on the fixed benchmark suite.

    Examples:
      retro rank runs/first ppo-league simplebot
    """
    from retro_env.training.evaluation import suite
    from retro_env.training.evaluation.executor import Executor
    from retro_env.training.evaluation.players import find_player

    executor, players = Executor(workers, scheduler), [find_player(name) for name in policies]
    with counting("battles") as report:
        rows = suite.rank(players, executor, report)
    if as_json:
        print_json(rows)
        return

    def aps(score: suite.Score) -> str:
        return f"{score.aps:.1f} ({score.aps_ci[0]:.1f}-{score.aps_ci[1]:.1f})"

    def rates(score: suite.Score) -> list[str]:
        names = ("survival", "hit_rate", "enemy_hit_rate")
        return [percent(getattr(score, name), getattr(score, f"{name}_ci")) for name in names]

    figures = ["APS", "survival", "hit rate", "enemy hit rate"]
    print_table(
        ["policy", "actions", "attributes", *figures],
        [[row.policy, row.actions, row.attributes, aps(row), *rates(row)] for row in rows],
        f"{suite.SUITE}: {len(suite.RANKED)} opponents, {suite.BATTLES} battles of "
        f"{suite.RULES['rounds']} rounds, 95% bootstrap intervals",
        text_columns=3,
    )
    tiers = [[row.policy, *map(aps, row.tiers.values())] for row in rows]
    print_table(["policy", *suite.TIERS], tiers, "APS by tier")
    apart = [[row.policy, aps(row.held_out), *rates(row.held_out)] for row in rows]
    print_table(["policy", *figures], apart, "Held out: no shipped agent trains against these")
    versions = sorted({pair for row in rows for pair in row.versions.items()})
    print("Versions:", ", ".join(" ".join(pair) for pair in versions))
