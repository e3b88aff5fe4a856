"""Tables, JSON and progress bars. Results go to stdout and everything else to stderr.

Our own text is ASCII, which every encoding of a pipe can hold.
"""

import dataclasses
import json
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from retro_env.training.evaluation.results import Interval, Summary
from retro_env.training.user_modules import retro_command

_STDERR = Console(stderr=True)  # shared, so that a note appears above a running bar
INTERRUPTED = 130  # the shell's status for Ctrl-C
_PIPE_WIDTH = 1000  # a file or a pipe has no edge to wrap at


def plain(value: object) -> Text:
    """Names come from users and files: show them as text, never as markup or escape codes."""
    return Text("".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value)))


def percent(value: float, interval: Interval | None = None) -> str:
    spread = f" ({100 * interval[0]:.1f}-{100 * interval[1]:.1f})" if interval else ""
    return f"{100 * value:.1f}%{spread}"


def battles_of(battles: int, rounds: int) -> str:
    """What a table rests on, for its title."""
    length = f"{rounds} round{'s' * (rounds != 1)}"
    return (
        f"{battles} battles of {length}, with 95% intervals"
        if battles > 1
        else f"1 battle of {length}"
    )


def note(message: str) -> None:
    _STDERR.print(plain(message), soft_wrap=True)


def exit_interrupted(command: str, folder: Path) -> NoReturn:
    """End after Ctrl-C, and say how to go on."""
    words = [*retro_command(), command, "--resume", "--out", str(folder)]
    note(f"Stopped. To continue: {shlex.join(words)}")
    raise typer.Exit(INTERRUPTED) from None


def print_table(
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    title: str | None = None,
    text_columns: int = 1,
) -> None:
    """The first `text_columns` columns are aligned left, and the rest, the numbers, right."""
    console = Console()
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    headers = [
        Column(plain(name), justify="left" if i < text_columns else "right", overflow="fold")
        for i, name in enumerate(columns)
    ]
    table = Table(*headers, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row))
    if title:
        console.print(plain(title), style="bold", soft_wrap=True)
    console.print(table)


def print_json(value: Any) -> None:
    """Dataclasses are written as objects."""
    print(json.dumps(value, indent=2, default=dataclasses.asdict, allow_nan=False))


def print_summaries(rows: Sequence[Summary], title: str, as_json: bool = False) -> None:
    """The table of `retro eval`, or its JSON."""
    if as_json:
        print_json(rows)
        return
    print_table(
        ["opponent", "score share", "win rate", "hit rate", "enemy hit rate"],
        [
            [
                row.opponent,
                percent(row.score_share, row.score_share_ci),
                percent(row.win_rate, row.win_rate_ci),
                percent(row.hit_rate, row.hit_rate_ci),
                percent(row.enemy_hit_rate, row.enemy_hit_rate_ci),
            ]
            for row in rows
        ],
        f"{title}: {battles_of(rows[0].battles, rows[0].rounds)}",
    )


def progress_bar(transient: bool = False) -> Progress:
    """A bar on stderr. A task's description is plain text, and may carry live figures."""
    return Progress(
        BarColumn(bar_width=20),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
        console=_STDERR,
        refresh_per_second=2,
        redirect_stdout=False,
        transient=transient,
    )


@contextmanager
def counting(what: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `report(done, total)`, which moves a bar that vanishes at the end."""
    with progress_bar(transient=True) as bar:
        task = bar.add_task(what, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
