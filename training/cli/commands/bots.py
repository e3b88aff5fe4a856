"""`retro bots`."""

from typing import Annotated

from typer import Argument

from retro_env.control.names import choose, spelling
from retro_env.control.registry import entries
from retro_env.training.cli import options
from retro_env.training.cli.output import print_json, print_table

COLUMNS = "kind", "name", "description"
MEMBER = "rumble-"


def _describe_member(seed: str, as_json: bool) -> None:
    from retro_env.agents.rumble import TEST_SEEDS, class_of, describe
    from retro_env.agents.rumble.traits import TRAITS

    traits = describe(seed)
    use = "test" if int(seed) in TEST_SEEDS else "training"
    if as_json:
        print_json({"name": MEMBER + seed, "seeds": use, "class": class_of(seed), "traits": traits})
        return
    rows = [
        (name, value if isinstance(value, str) else f"{round(value, 2):g}", TRAITS[name].meaning)
        for name, value in traits.items()
    ]
    title = f"{MEMBER}{seed}: of the class {class_of(seed)}, from the {use} seeds"
    print_table(("trait", "value", "meaning"), rows, title, text_columns=3)


def bots(
    name: Annotated[
        str | None,
        Argument(metavar="NAME", help="Describe only this one.", show_default="list them all"),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List the named bots, and the movements and guns that mix as "movement+gun".

    Examples:
      retro bots
      retro bots rumble-1234
      retro --import my_bots bots --json
    """
    rows = [
        (kind, f"{key}-N" if kind == "family" else key, entry.description)
        for kind in ("bot", "family", "movement", "gun")
        for key, entry in entries(kind).items()
    ]
    if name is not None:
        seed = spelling(name).removeprefix(MEMBER)
        if spelling(name).startswith(MEMBER) and seed.isdecimal():
            _describe_member(seed, as_json)
            return
        chosen = choose("name", name, [row[1] for row in rows])
        rows = [row for row in rows if row[1] == chosen]
    if as_json:
        print_json([dict(zip(COLUMNS, row, strict=True)) for row in rows])
    else:
        print_table(COLUMNS, rows, text_columns=len(COLUMNS))
