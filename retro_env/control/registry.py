"""Bots, movements and guns by name. An entry is imported only when it is asked for."""

import importlib
import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

from retro_env.control.bot import Bot, Gun, Part
from retro_env.control.names import spelling
from retro_env.control.scripts import python_bot

CATALOG = "retro_env.agents.catalog"
SELF = "self"  # the opponent that opens both seats


class Entry(NamedTuple):
    target: Any  # the thing itself, or "module:attribute"
    description: str


_entries: dict[str, dict[str, Entry]] = {"bot": {}, "movement": {}, "gun": {}, "family": {}}


def entries(kind: str) -> dict[str, Entry]:
    """Everything registered as a "bot", "movement", "gun" or "family"."""
    importlib.import_module(CATALOG)
    return _entries[kind]


def _register(kind: str, name: str, target: Any, wanted: type, description: str) -> None:
    if not isinstance(target, wanted | str):
        raise TypeError(f"A {kind} is a {wanted.__name__} or 'module:attribute'; got {target!r}.")
    key = spelling(name)
    if key in ("", SELF) or set(key) & set("+:/\\"):
        raise ValueError(
            f"A {kind}'s name cannot be empty or 'self', or hold + : / or \\; got {name!r}."
        )
    for other in ("bot", "movement", "gun"):
        taken = entries(other).get(key)
        if taken and (other != kind or str(taken.target).startswith("retro_env.")):
            raise ValueError(f"{name!r} already names a {other}; choose another name.")
    _entries[kind][key] = Entry(target, description)


def register_bot(name: str, bot: Bot | str | Callable[[], Any], description: str = "") -> None:
    """Give a bot a name, which then works wherever a bot is asked for.

    Args:
        name: Letter case, spaces, hyphens and underscores do not matter. Shipped names are taken.
        bot: A `Bot`, a class as `python_bot` takes it, or "module:attribute" for either.
        description: What `retro bots` prints beside it.
    """
    _register("bot", name, python_bot(bot) if callable(bot) else bot, Bot, description)


def register_movement(name: str, movement: Part | str, description: str = "") -> None:
    """Give a movement's `Part` a name, so that it mixes with every gun as "name+gun"."""
    _register("movement", name, movement, Part, description)


def register_gun(name: str, gun: Gun | str, description: str = "") -> None:
    """Give a `Gun` a name, so that it mixes with every movement as "movement+name"."""
    _register("gun", name, gun, Gun, description)


def register_family(prefix: str, make: str, description: str = "") -> None:
    """Name the bots "prefix-N". `make` is "module:function", which is given N as text."""
    _entries["family"][spelling(prefix)] = Entry(make, description)


def registered(kind: str, name: str) -> Any:
    """The bot, movement or gun of this name, or None."""
    entry = entries(kind).get(spelling(name))
    if entry is not None:
        target = entry.target
        return pkgutil.resolve_name(target) if isinstance(target, str) else target
    prefix, _, number = spelling(name).rpartition("-")
    if kind == "bot" and number.isdecimal() and prefix in entries("family"):
        return pkgutil.resolve_name(entries("family")[prefix].target)(number)
    return None
