"""The layout of `--help`."""

import inspect
from collections.abc import Callable
from typing import Any

from typer.core import TyperCommand

EXAMPLES = "Examples:"  # starts the last paragraph of each command's docstring
# What stands for an option's value, by the name of its type, unless it has a metavar of its own.
METAVARS = {"int": "N", "float": "NUMBER", "Path": "PATH"}


def help_texts(function: Callable[..., Any]) -> dict[str, Any]:
    """A docstring as `help` and `epilog`. Click does not wrap a paragraph that starts with \\b."""
    text, heading, examples = (inspect.getdoc(function) or "").partition(EXAMPLES)
    summary = " ".join(text.partition("\n\n")[0].split())  # or the list of commands cuts it short
    return {"help": text, "short_help": summary, "epilog": heading and f"\b\n{heading}{examples}"}


def value_name(annotation: Any) -> str:
    """The metavar for a parameter of this type, such as `int | None`."""
    return next((word for kind, word in METAVARS.items() if kind in str(annotation)), "NAME")


class Command(TyperCommand):
    """Lists options under their `rich_help_panel`, and names values rather than Python types."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        types = inspect.get_annotations(inspect.unwrap(self.callback))  # type: ignore[arg-type]
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            is_argument = parameter.param_type_name == "argument"
            if not is_argument and parameter.metavar is None:
                annotation = types.get(parameter.name or "")
                parameter.metavar = value_name(getattr(annotation, "__origin__", annotation))
            if record := parameter.get_help_record(ctx):
                panel = getattr(parameter, "rich_help_panel", None)
                heading = "Arguments" if is_argument else panel or "Options"
                name = parameter.metavar or str(parameter.name).upper()
                sections.setdefault(heading, []).append(
                    (name if is_argument else record[0], record[1])
                )
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)
