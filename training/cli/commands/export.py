"""`retro export`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from retro_env.training.cli import options
from retro_env.training.cli.output import note
from retro_env.training.files import check_file


def _setting(text: str) -> Any:
    panel = "Settings that the model was trained with, if it does not carry them"
    return Option(help=text, rich_help_panel=panel, show_default="the model's")


def export(
    model: Annotated[Path, Argument(metavar="MODEL", help="A Stable-Baselines3 .zip.")],
    out: Annotated[
        Path | None, Option(help="The policy file to write.", show_default="MODEL, ending in .npz")
    ] = None,
    sample: Annotated[
        bool, Option("--sample/--greedy", help="Draw discrete actions, or take the likeliest.")
    ] = False,
    force: options.Force = False,
    frame_skip: Annotated[int | None, _setting("Ticks in a step.")] = None,
    episode: Annotated[str | None, _setting("round or battle.")] = None,
    attributes: Annotated[str | None, _setting("A set's name, or names with commas.")] = None,
    movement: Annotated[str | None, _setting("What drove in RetroAim-v0.")] = None,
    power: Annotated[float | None, _setting("Of the bullets in RetroAim-v0.")] = None,
) -> None:
    """Turn an SB3 model into a policy file, without running any pickle in it.

    Examples:
      retro export model.zip --out policy.npz
    """
    from retro_env.training import export as write

    path = check_file(out or model.with_suffix(".npz"), force)
    given = {"frame_skip": frame_skip, "episode": episode, "movement": movement, "power": power}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if attributes:
        settings["attributes"] = attributes.strip(" ,").split(",")
    note(f"Saved {write(model.expanduser(), path, sample=sample, **settings)}.")
