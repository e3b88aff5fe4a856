"""`retro bench`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from retro_env.training.cli import options
from retro_env.training.cli.output import counting, note, print_json, print_table


def bench(
    names: Annotated[
        list[str] | None, Argument(metavar="ROW", help="Rows to time.", show_default="all")
    ] = None,
    seconds: Annotated[float, Option(min=0.01, max=600, help="How long to time each row.")] = 1.5,
    rounds: options.Rounds = 35,
    home: Annotated[
        Path | None,
        Option(metavar="DIR", help="An upstream Robocode install.", show_default="Debian's"),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Time every interface on one core, beside CartPole and real Robocode.

    Examples:
      retro bench
      retro bench --seconds 5 --json
    """
    from retro_env.training.bench.rows import measure, rows, with_peers

    table, timings = rows(seconds, rounds, home), []
    chosen = with_peers(table, names or [])
    with counting("rows") as report:
        for timing in measure(table, chosen, optional=home is None):
            timings.append(timing)
            report(len(timings), len(chosen))
    if missing := [timing.name for timing in timings if timing.per_second is None]:
        note(f"These rows need Robocode with Java, or SBX, and are left out: {', '.join(missing)}.")
    if as_json:
        print_json(timings)
        return
    cells = [
        [
            t.name,
            t.what,
            f"{t.per_second:,.0f} {t.unit}",
            f"{t.ratio:.2f} x {t.against}" if t.ratio else "",
        ]
        for t in timings
        if t.per_second
    ]
    print_table(["row", "what", "a second", "ratio"], cells, text_columns=2)
