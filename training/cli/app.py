"""Gathers the commands, and turns bad input into a message instead of a traceback."""

import importlib
import io
import pkgutil
import sys
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from retro_env.training.cli import commands
from retro_env.training.cli.help import Command, help_texts
from retro_env.training.user_modules import import_user_modules

IMPORT = "--import"


class Group(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """`--import` belongs to every command, so it may also follow the command's name."""
        imports, others, words = [], [], iter(args)
        for word in words:
            if word.partition("=")[0] == IMPORT:
                imports += [word] if "=" in word else [word, next(words, "")]
            else:
                others.append(word)
        return super().parse_args(ctx, imports + others)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"retro-env {version('retro-env')}")
        raise typer.Exit


def retro(
    modules: Annotated[
        list[str] | None,
        typer.Option(
            IMPORT,
            metavar="MODULE",
            help="First import this module or .py file, which registers your own bots or "
            "attributes. Repeat it for more.",
        ),
    ] = None,
    _: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    """Train, evaluate and watch tanks that fight Robocode duels.

    Examples:
      retro train --minutes 1 --out runs/first
      retro --import my_bots eval runs/first --opponent my-bot
    """
    import_user_modules(modules or [])


def build() -> typer.Typer:
    app = typer.Typer(
        cls=Group,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(**help_texts(retro))(retro)
    for module in pkgutil.iter_modules(commands.__path__):
        source = importlib.import_module(f"{commands.__name__}.{module.name}")
        function = getattr(source, module.name)
        app.command(cls=Command, **help_texts(function))(function)
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a user's names may not fit a pipe's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build()(prog_name="retro")
    except (ValueError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise SystemExit(1) from None
