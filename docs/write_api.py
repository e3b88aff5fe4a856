"""`python docs/write_api.py` writes api.md from the docstrings. A test checks that it has."""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = Path(__file__).with_name("api.md")
OPENING = """# API reference

This page is written from the docstrings, so `help()` says the same. Terms such as wave and
GuessFactor are explained in [the game](game.md).
"""
# Each module with its public names, or None for those in its `__all__`.
MODULES = {
    "retro_env": None,
    "retro_env.envs.single": ["RetroEnv"],
    "retro_env.envs.vector": ["RetroVectorEnv"],
    "retro_env.envs.parallel": ["RetroParallelEnv"],
    "retro_env.sb3": ["make_vec_env", "RetroVecEnv"],
    "retro_env.bots": None,
    "retro_env.agents": None,
    "retro_env.training": None,
    "retro_env.training.evaluation.executor": ["Executor"],
    "retro_env.training.robocode.contest": ["Contest"],
    "retro_env.training.robocode.env": ["RetroRobocodeEnv"],
    "retro_env.training.rl.fast.policy": ["FastPolicy"],
    "retro_env.training.rl.fast.buffer": ["FastBuffer"],
}
CONSTANTS = {
    "ENV_SETTINGS": "Each simulated env's id, with the settings that are not the defaults.",
    "f32": "The annotation of a Record's field that is a 32-bit float.",
}
EVENT_KIND = "A value of `Event.kind`."
SECTION = re.compile(r"^(Args|Attributes|Returns|Raises):\n((?: {4}.*\n?)+)", re.MULTILINE)


def as_markdown(docstring: str) -> str:
    def section(match: re.Match[str]) -> str:
        items = re.sub(r"\n {8,}", " ", inspect.cleandoc("\n" + match[2]).replace("\n    ", " "))
        if match[1] == "Returns":
            return f"Returns: {items}\n"
        return re.sub(r"^([\w*, ]+):", r"- `\1`:", items, flags=re.MULTILINE) + "\n"

    return SECTION.sub(section, docstring).strip()


def call_of(name: str, value: Any) -> str:
    """Without annotations, which would hold the paths of inner modules."""
    if hasattr(value, "dtype") or name == "Record":
        return name
    shown = []
    for each in inspect.signature(value).parameters.values():
        plain = each.default is each.empty or isinstance(
            each.default, str | float | int | tuple | None
        )
        text = str(each.replace(annotation=each.empty)) if plain else f"{each.name}=..."
        if each.name not in ("self", "cls"):
            shown.append(text)
    return f"{name}({', '.join(shown)})"


def members(kind: type, seen: set[int]) -> Iterator[str]:
    """Our own documented methods and properties."""
    for name, member in inspect.getmembers_static(kind):
        function = getattr(member, "fget", None) or getattr(member, "func", member)
        ours = inspect.isfunction(function) and function.__module__.startswith("retro_env")
        if ours and function.__doc__ and not name.startswith("_") and id(function) not in seen:
            seen.add(id(function))
            title = call_of(name, member) if function is member else name
            yield f"**`{title}`**: {as_markdown(inspect.cleandoc(function.__doc__))}"


def sections() -> Iterator[str]:
    seen: set[int] = set()
    for path, names in MODULES.items():
        module = pkgutil.resolve_name(path)
        yield f"## `{path}`"
        again = []
        for name in names or module.__all__:
            value = getattr(module, name)
            if name in CONSTANTS or isinstance(value, int):
                yield f"`{name}`: {CONSTANTS.get(name, EVENT_KIND)}"
            elif id(value) in seen:
                again.append(f"`{name}`")
            else:
                seen.add(id(value))
                yield f"### {name}\n\n`{call_of(name, value)}`"
                yield as_markdown(inspect.cleandoc(value.__doc__))
                yield from members(value, seen) if isinstance(value, type) else ()
        if again:
            yield f"It also has these, which are described above: {', '.join(again)}."


def page() -> str:
    return "\n".join([OPENING, *(f"{section}\n" for section in sections())])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
