"""From whatever a user gives as a player to a Bot. Every place that takes one comes here."""

import os
import pkgutil
import re
import sys
from pathlib import Path
from typing import Any, TypeAlias

from retro_env.control.bot import NO_GUN, Bot, Gun, Part
from retro_env.control.registry import entries, registered
from retro_env.control.scripts import python_bot

# These lie in higher layers, and are imported only when they are needed.
POLICY_LOADER = "retro_env.agents.policies.pilot:load_bot"
GUN_LOADER = "retro_env.agents.guns.loading:load_gun"
SB3_LOADER = "retro_env.training.models.archive:load_bot"
MODEL_LOADER = "retro_env.training.models.bot:model_bot"

CARRIER = "orbiter"  # the movement under a gun that is named alone
REGISTERED = "registered:"  # before a name, so that no file of that name is looked at
IMPORT_PATH = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")
POLICY_FILE, GENOME_FILE = "policy.npz", "genome.json"  # in a run folder
BotSpec: TypeAlias = Any  # see `find_bot`


def _unknown(what: str, name: object, hint: str, *kinds: str) -> ValueError:
    lists = (f"{kind.capitalize()}s: {', '.join(entries(kind))}." for kind in kinds)
    return ValueError(f"Unknown {what} {name!r}. {hint} {' '.join(lists)}")


def _existing(name: str) -> Path | None:
    paths = (os.path.expanduser(text) for text in (name, name.strip()))  # noqa: PTH111
    return next((Path(path) for path in paths if name and os.path.exists(path)), None)  # noqa: PTH110


def _refuse_if_also_a_run(name: str) -> None:
    path = _existing(name)
    if path and (path.is_file() or any((path / f).is_file() for f in (POLICY_FILE, GENOME_FILE))):
        raise ValueError(
            f"{name!r} is ambiguous: it is a registered name, and also lies in this folder. Write "
            f"'./{path}' for what is saved here, or '{REGISTERED}{name.strip()}' for the other."
        )


def _imported(name: str) -> Any:
    here = str(Path.cwd())
    if here not in sys.path:  # `python -m` puts it there, but a console script does not
        sys.path.append(here)
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"Cannot import {name!r}: {error}.") from None


def _checked_import(name: str, kind: type) -> Any:
    if not isinstance(found := _imported(name.strip()), kind):
        raise ValueError(f"{name} is a {type(found).__name__}, and should be a {kind.__name__}.")
    return found


def find_movement(name: str) -> Part:
    """A movement by name, or as "module:attribute"."""
    if isinstance(name, str):
        if movement := registered("movement", name):
            return movement
        if IMPORT_PATH.fullmatch(name.strip()):
            return _checked_import(name, Part)
    raise _unknown("movement", name, "Give a movement's name.", "movement")


def find_gun(spec: str | os.PathLike[str]) -> Gun:
    """A gun by name, from a file or a run folder, or as "module:attribute"."""
    name = os.fspath(spec)
    if isinstance(spec, str) and (gun := registered("gun", name.removeprefix(REGISTERED))):
        _refuse_if_also_a_run(name)
        return gun
    if path := _existing(name):
        return pkgutil.resolve_name(GUN_LOADER)(path)
    if IMPORT_PATH.fullmatch(name.strip()):
        return _checked_import(name, Gun)
    raise _unknown("gun", name, "Give a gun's name or a genome file.", "gun")


def _registered_bot(name: str) -> Bot | None:
    first, plus, second = name.partition("+")
    if plus:
        movement, gun = registered("movement", first), registered("gun", second)
        return Bot(movement, gun) if movement and gun else None
    found = registered("bot", name) or registered("movement", name) or registered("gun", name)
    return found and _bot_from_object(found)


def _bot_from_file(path: Path, **options: Any) -> Bot:
    suffix = path.suffix.casefold()
    if suffix == ".json" or ((path / GENOME_FILE).is_file() and not (path / POLICY_FILE).exists()):
        return _bot_from_object(find_gun(path))
    if suffix == ".zip" and path.is_file():
        return pkgutil.resolve_name(SB3_LOADER)(path, **options)
    return pkgutil.resolve_name(POLICY_LOADER)(path)


def _bot_from_object(spec: Any, **options: Any) -> Bot:
    if isinstance(spec, Bot):
        return spec
    if isinstance(spec, Part):
        return Bot(spec, NO_GUN)
    if isinstance(spec, Gun):
        return Bot(find_movement(CARRIER), spec)
    if hasattr(spec, "predict"):
        model = spec() if isinstance(spec, type) else spec
        return pkgutil.resolve_name(MODEL_LOADER)(model, **options)
    if isinstance(spec, type) and any("__call__" in vars(base) for base in spec.__mro__):
        return python_bot(spec)
    raise ValueError(
        f"Unknown bot {spec!r:.80}: a {type(spec).__name__} is no bot. Give a name, a path, a Bot, "
        "a Python bot's class or an object with a predict method."
    )


def find_bot(spec: BotSpec, **options: Any) -> Bot:
    """The Bot for anything that can play.

    That is a registered name, "movement+gun", a policy file, a run folder, an SB3 `.zip`, a Bot,
    a Python bot's class, an object with SB3's `predict`, or "module:attribute" for one of the last
    three. A movement alone holds its fire, and a gun alone rides on the orbiter. `options` are
    those of `model_bot`, and matter only for a model.
    """
    if not isinstance(spec, str | os.PathLike):
        return _bot_from_object(spec, **options)
    name = os.fspath(spec)
    if isinstance(spec, str) and (bot := _registered_bot(name.removeprefix(REGISTERED))):
        _refuse_if_also_a_run(name)
        return bot
    if path := _existing(name):
        return _bot_from_file(path, **options)
    if IMPORT_PATH.fullmatch(name.strip()) and not name.startswith(REGISTERED):
        return _bot_from_object(_imported(name.strip()), **options)
    first, plus, second = name.partition("+")
    if plus and not Path(first).parent.name:
        return Bot(find_movement(first.removeprefix(REGISTERED)), find_gun(second))
    hint = "Give a bot's name, 'movement+gun', a policy file, a run folder or module:attr."
    raise _unknown("bot", spec, hint, "bot", "movement", "gun")


def shipped_bot(name: str) -> Bot:
    """A bot that the project itself names, whatever lies in the user's folder."""
    return find_bot(REGISTERED + name)


def name_of(spec: BotSpec) -> str:
    """What tables and pictures call it."""
    if isinstance(spec, str | os.PathLike):
        return os.fspath(spec)
    return (spec if isinstance(spec, type) else type(spec)).__name__
