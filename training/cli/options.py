"""Arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

PLAYERS = "a run folder, a policy file, an SB3 .zip, a bot's name, 'movement+gun' or module:attr"

PolicyArgument = Annotated[str, Argument(metavar="POLICY", help=f"The player: {PLAYERS}.")]
Recordings = Annotated[
    Path | None,
    Argument(
        metavar="FOLDER",
        help="A folder of recordings, or one .npz file.",
        show_default="record the built-in bots",
    ),
]
Json = Annotated[bool, Option("--json", help="Print only JSON.")]
Seed = Annotated[int, Option(help="The same seed gives the same battles.")]
Battles = Annotated[int, Option(help="Battles against each opponent.")]
Rounds = Annotated[int, Option(help="Rounds in a battle.")]
Width = Annotated[float | None, Option(help="The field's width.", show_default="as trained")]
Height = Annotated[float | None, Option(help="The field's height.", show_default="as trained")]
Workers = Annotated[int | None, Option(help="Local cores to use.", show_default="all")]
Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="Run on the Dask cluster with this scheduler.",
        show_default="this machine",
    ),
]
Force = Annotated[bool, Option("--force", help="Replace what is at --out.")]
