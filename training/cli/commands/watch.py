"""`retro watch`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from retro_env.training.cli import options
from retro_env.training.cli.output import note
from retro_env.training.files import check_file


def watch(
    policy: options.PolicyArgument,
    opponent: Annotated[
        str | None, Option(help="The bot to fight.", show_default="as trained")
    ] = None,
    out: Annotated[
        Path | None, Option(help="Save a GIF here.", metavar="FILE", show_default="open a window")
    ] = None,
    first: Annotated[
        int, Option("--round", help="The first round to show. Bots learn until then.")
    ] = 1,
    rounds: Annotated[int, Option(help="How many rounds to show.")] = 1,
    seed: options.Seed = 0,
    width: options.Width = None,
    height: options.Height = None,
    scale: Annotated[float, Option(min=0.1, max=1, help="Shrink the GIF by this factor.")] = 1.0,
    force: options.Force = False,
) -> None:
    """Watch a policy or a bot fight, with its waves and what it has learned.

    Examples:
      retro watch ppo-league --opponent simplebot
      retro watch runs/first --round 20 --out duel.gif
    """
    from retro_env.render.gif import MAX_FRAMES
    from retro_env.training.evaluation.players import find_player
    from retro_env.training.evaluation.watch import save_replay, show

    player = find_player(policy)
    battle: dict[str, Any] = {"first": first, "rounds": rounds, "seed": seed}
    battle |= {"width": width, "height": height}
    if out is None:
        show(player, opponent, **battle)
        return
    out = check_file(out, force, ".gif")
    count = save_replay(player, opponent, out, scale, **battle)
    note(f"Saved {out}: {count} frames{', the most that a GIF gets' * (count == MAX_FRAMES)}.")
