"""Bots, movements and guns by name. An entry is imported only when it is asked for."""

import importlib
import os
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from retro_env.control.bot import NO_GUN, Bot, Gun, Part
from retro_env.control.names import spelling
from retro_env.control.scripts import python_bot

CATALOG = "retro_env.agents.catalog"
POLICY_LOADER = "retro_env.agents.policies.pilot:load_bot"
GUN_LOADER = "retro_env.agents.guns.loading:load_gun"
CARRIER = "orbiter"  # the movement under a gun that is named alone
BotSpec = str | os.PathLike[str] | Bot


class Entry(NamedTuple):
    target: Any  # the thing itself, or "module:attribute"
    description: str


_entries: dict[str, dict[str, Entry]] = {"bot": {}, "movement": {}, "gun": {}}


def entries(kind: str) -> dict[str, Entry]:
    """Everything registered as a "bot", "movement" or "gun"."""
    importlib.import_module(CATALOG)
    return _entries[kind]


def _register(kind: str, name: str, target: Any, wanted: type, description: str) -> None:
    if not isinstance(target, wanted | str):
        raise TypeError(f"A {kind} is a {wanted.__name__} or 'module:attribute'; got {target!r}.")
    key = spelling(name)
    if not key or set(key) & set("+:/\\"):
        raise ValueError(f"A {kind}'s name cannot be empty or hold + : / or \\; got {name!r}.")
    for other in _entries:
        taken = entries(other).get(key)
        if taken and (other != kind or str(taken.target).startswith("retro_env.")):
            raise ValueError(f"{name!r} already names a {other}; choose another name.")
    _entries[kind][key] = Entry(target, description)


def register_bot(name: str, bot: Bot | str | Callable[[], Any], description: str = "") -> None:
    """Register a Bot, or a Python class as `python_bot` takes it."""
    _register("bot", name, python_bot(bot) if callable(bot) else bot, Bot, description)


def register_movement(name: str, movement: Part | str, description: str = "") -> None:
    _register("movement", name, movement, Part, description)


def register_gun(name: str, gun: Gun | str, description: str = "") -> None:
    _register("gun", name, gun, Gun, description)


def _find(kind: str, name: object) -> Any:
    entry = entries(kind).get(spelling(name)) if isinstance(name, str) else None
    if entry is None:
        return None
    return pkgutil.resolve_name(entry.target) if isinstance(entry.target, str) else entry.target


def _unknown(what: str, name: object, hint: str, *kinds: str) -> ValueError:
    lists = (f"{kind.capitalize()}s: {', '.join(entries(kind))}." for kind in kinds)
    return ValueError(f"Unknown {what} {name!r}. {hint} {' '.join(lists)}")


def _existing(name: str) -> Path | None:
    paths = (os.path.expanduser(text) for text in (name, name.strip()))  # noqa: PTH111
    return next((Path(path) for path in paths if os.path.exists(path)), None)  # noqa: PTH110


def find_movement(name: str) -> Part:
    if movement := _find("movement", name):
        return movement
    raise _unknown("movement", name, "Give a movement's name.", "movement")


def find_gun(name: str | os.PathLike[str]) -> Gun:
    """A gun by name, or from a genome file."""
    name = os.fspath(name)
    if gun := _find("gun", name):
        return gun
    if path := _existing(name):
        return pkgutil.resolve_name(GUN_LOADER)(path)
    raise _unknown("gun", name, "Give a gun's name or a genome file.", "gun")


def find_bot(spec: BotSpec) -> Bot:
    """A named bot, "movement+gun", a policy file or a run folder.

    A movement alone holds its fire, and a gun alone rides on the orbiter. A registered name wins
    over a file of that name, which "./name" reaches.
    """
    if isinstance(spec, Bot):
        return spec
    if isinstance(spec, str | os.PathLike):
        name = os.fspath(spec)
        if bot := _find("bot", name):
            return python_bot(bot) if callable(bot) else bot
        if movement := _find("movement", name):
            return Bot(movement, NO_GUN)
        path = _existing(name)
        if spelling(name) in entries("gun") or (path and path.suffix.lower() == ".json"):
            return Bot(find_movement(CARRIER), find_gun(name))
        first, plus, second = name.partition("+")
        if path and not (plus and spelling(first) in entries("movement") and _find("gun", second)):
            return pkgutil.resolve_name(POLICY_LOADER)(path)
        if plus and not Path(first).parent.name:
            return Bot(find_movement(first), find_gun(second))
    hint = "Give a bot's name, 'movement+gun', a policy.npz or a run folder."
    raise _unknown("bot", spec, hint, "bot", "movement", "gun")
