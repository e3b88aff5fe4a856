"""Whatever a user names as the player: a bot, a policy file, or an object with `predict`."""

import os
import pkgutil
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retro_env.agents.policies.pilot import PolicyBot
from retro_env.agents.policies.policy import stored_settings
from retro_env.agents.reference import ReferencePolicy
from retro_env.arena.settings import Settings
from retro_env.control.bot import Bot
from retro_env.control.registry import find_bot
from retro_env.control.scripts import python_bot
from retro_env.spaces.observation import SETS
from retro_env.training.evaluation.models import settings_of

FIELD = ("opponent", "rounds", "width", "height", "max_ticks")  # all that is open to a bot
IMPORT_PATH = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")


@dataclass(frozen=True)
class Player:
    """A `bot`, which plays compiled, or a `model`, which plays through an env with `settings`."""

    name: str
    bot: Bot | None = None
    model: Any = None
    settings: Settings | None = None  # a scripted bot has none

    @property
    def actions(self) -> str:
        return self.settings.actions if self.settings else "scripted"

    @property
    def attributes(self) -> str:
        if self.settings is None:
            return "scripted"
        sets = {names: name for name, names in SETS.items()}
        return sets.get(self.settings.attribute_names, "custom")

    def env_settings(self, **changes: Any) -> dict[str, Any]:
        """The keywords of its own env, with those `changes` that are not None."""
        own = stored_settings(self.settings or Settings())
        changes = {name: value for name, value in changes.items() if value is not None}
        if self.bot and (fixed := [name for name in changes if name not in FIELD]):
            raise ValueError(f"{self.name} has its own {fixed[0]}; it takes {', '.join(FIELD)}.")
        return own | changes


def _imported(name: str) -> Any:
    sys.path.append(str(Path.cwd()))  # as `python -m` would; a console script does not
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"Cannot import {name!r}: {error}.") from None


def find_player(spec: Any, **settings: Any) -> Player:
    """`settings` are for an object with `predict` whose env is not known from it."""
    named = isinstance(spec, str | os.PathLike)
    name = os.fspath(spec) if named else type(spec).__name__
    if named and IMPORT_PATH.fullmatch(name.strip()) and not Path(name).exists():
        spec = _imported(name.strip())
    elif named:
        spec = find_bot(name)
    if isinstance(spec, type) and hasattr(spec, "predict"):
        spec = spec()
    if isinstance(spec, PolicyBot):
        return Player(name, spec, settings=spec.settings)
    if isinstance(spec, ReferencePolicy):
        seat = getattr(spec._env, "settings", Settings())
        own = Settings.from_keywords(stored_settings(seat) | settings)
        return Player(name, model=spec.name, settings=own)
    if hasattr(spec, "predict"):
        try:
            return Player(name, model=spec, settings=settings_of(spec, settings))
        except ValueError as fault:
            raise ValueError(f"{name} cannot play: {fault}") from None
    if isinstance(spec, Bot | type):
        return Player(name, spec if isinstance(spec, Bot) else python_bot(spec))
    raise ValueError(
        f"{name} is no bot: give a Bot, a Python bot's class or an object with a predict method, "
        f"not a {type(spec).__name__}."
    )
