"""`retro eval`."""

from typing import Annotated

from typer import Option

from retro_env.training.cli import options
from retro_env.training.cli.output import counting, print_summaries


def eval(
    policy: options.PolicyArgument,
    opponent: Annotated[
        list[str] | None,
        Option(help="A bot to fight. Repeat it for more rows.", show_default="as trained"),
    ] = None,
    battles: options.Battles = 20,
    rounds: options.Rounds = 35,
    seed: options.Seed = 0,
    width: options.Width = None,
    height: options.Height = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Score a policy or a bot in whole battles.

    Examples:
      retro eval runs/first
      retro eval ppo-league --opponent simplebot --opponent walls+linear --battles 40
    """
    from retro_env.training.evaluation.battles import evaluate
    from retro_env.training.evaluation.executor import Executor
    from retro_env.training.evaluation.players import find_player

    player, executor = find_player(policy), Executor(workers, scheduler)
    with counting("battles") as report:
        rows = evaluate(
            player,
            opponent or None,
            battles,
            rounds,
            seed,
            executor=executor,
            report=report,
            width=width,
            height=height,
        )
    print_summaries(rows, policy, as_json)
