"""Gathers the commands, and turns bad input into a message instead of a traceback."""

import importlib
import pkgutil

import typer

from retro_env.training.cli import commands


def build() -> typer.Typer:
    app = typer.Typer(
        help="Train, evaluate and watch Robocode duellists.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        source = importlib.import_module(f"{commands.__name__}.{module.name}")
        app.command()(getattr(source, module.name))
    return app


def main() -> None:
    try:
        build()(prog_name="retro")
    except (ValueError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise SystemExit(1) from None
