"""`retro bots`."""

from retro_env.control.registry import entries
from retro_env.training.cli import options
from retro_env.training.cli.output import print_json, print_table

COLUMNS = "kind", "name", "description"


def bots(as_json: options.Json = False) -> None:
    """List the named bots, and the movements and guns that mix as "movement+gun".

    Examples:
      retro bots
      retro --import my_bots bots --json
    """
    rows = [
        (kind, name, entry.description)
        for kind in ("bot", "movement", "gun")
        for name, entry in entries(kind).items()
    ]
    if as_json:
        print_json([dict(zip(COLUMNS, row, strict=True)) for row in rows])
    else:
        print_table(COLUMNS, rows, text_columns=len(COLUMNS))
