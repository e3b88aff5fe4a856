"""The finished battles of unfinished contests, kept so that the same contest can go on later.

A battle is filed under a digest of everything that decides it, so a result is never taken for that
of another policy, robot or setting. Where that cannot be known, the battle is played again.
"""

import hashlib
import importlib
import inspect
import io
import json
import pickle
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs
from numba.core import config

from retro_env.arena.robot import Robot
from retro_env.control.bot import Bot, Part
from retro_env.jit.cache import LAYERS
from retro_env.sim.duel import Duel
from retro_env.training.files import check_folder, write_json

KEPT_SECONDS = 30 * 24 * 3600
TRIAL_OPPONENT, TRIAL_TICKS = "orbiter+linear", 500


class Journal:
    """One small JSON file for each battle, in the user's cache folder."""

    @staticmethod
    def root() -> Path:
        return Path(config.CACHE_DIR or platformdirs.user_cache_dir(), "retro-env-contests")

    def __init__(self) -> None:
        self.folder = check_folder(self.root())
        self.folder.mkdir(parents=True, exist_ok=True)
        for file in self.folder.iterdir():
            with suppress(FileNotFoundError):  # another contest may be ending
                if file.stat().st_mtime < time.time() - KEPT_SECONDS:
                    file.unlink()

    def read(self, key: str) -> Any:
        try:
            return json.loads(self._file(key).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def write(self, key: str, entry: Any) -> None:
        write_json(self._file(key), entry)

    def forget(self, key: str) -> None:
        self._file(key).unlink(missing_ok=True)

    def _file(self, key: str) -> Path:
        return self.folder / f"{key}.json"


def digest(*parts: Any) -> str:
    """Of plain values."""
    pickler = pickle.Pickler(buffer := io.BytesIO())
    pickler.fast = True  # so that it does not matter which equal values are one object
    pickler.dump(parts)
    return hashlib.sha256(buffer.getvalue()).hexdigest()


def package_digest() -> str:
    """Of this package's code, which also stands for the version of the journal's entries."""
    folders = [Path(importlib.import_module(f"retro_env.{name}").__path__[0]) for name in LAYERS]
    files = sorted(file for folder in folders for file in folder.rglob("*"))
    return digest([file.read_bytes() for file in files if file.suffix in (".py", ".java", ".npz")])


class _BotPickler(pickle.Pickler):
    """Writes a function or class as its name and what it has captured, and notes its package."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.packages: set[str] = set()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, set | frozenset):  # whose order differs from process to process
            return sorted(value, key=repr)
        if isinstance(value, Part) and value.link and "interface" in value.parameters.dtype.names:
            # That field holds this process's addresses, and `link` the settings that it stands for.
            own = {name: value.parameters[name] for name in value.parameters.dtype.names}
            return vars(value) | {"parameters": own | {"interface": None}}
        value = getattr(value, "py_func", value)
        if not (inspect.isfunction(value) or inspect.isclass(value)):
            return None
        self.packages.add(value.__module__.partition(".")[0])
        captured = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
        return value.__module__, value.__qualname__, captured, getattr(value, "__defaults__", None)


def bot_digest(bot: Bot) -> str:
    """Of a bot's parameters. For a user's own code, also of its sources and of how it plays."""
    pickler = _BotPickler(buffer := io.BytesIO())
    try:
        pickler.dump(bot)
    except Exception:  # a user's object may raise anything
        return uuid.uuid4().hex
    foreign = pickler.packages - {"retro_env", "numpy", *sys.stdlib_module_names}
    if not foreign:
        return digest(buffer.getvalue())
    if "__main__" in foreign and not _source_of(sys.modules["__main__"]):  # typed into a console
        return uuid.uuid4().hex
    sources = [
        source.read_bytes()
        for name, module in sorted(sys.modules.copy().items())
        if (source := _source_of(module)) and not name.startswith("retro_env")
        if name.partition(".")[0] in foreign or not _is_installed(source)
    ]
    return digest(buffer.getvalue(), sources, _trial_commands(bot))


def _source_of(module: Any) -> Path | None:
    name = getattr(module, "__dict__", {}).get("__file__")
    return Path(name) if isinstance(name, str) and Path(name).is_file() else None


def _is_installed(source: Path) -> bool:
    return "site-packages" in source.parts or source.is_relative_to(Path(inspect.__file__).parent)


def _trial_commands(bot: Bot) -> list[tuple[float, ...]]:
    """What it does in one simulated round, which shows weights that it reads from elsewhere."""
    duel, robots, commands = Duel(seed=0), (Robot(bot, 0), Robot(TRIAL_OPPONENT, 1)), []
    while duel.tick < TRIAL_TICKS and not duel.done:
        for robot, percept in zip(robots, duel.percepts, strict=True):
            robot.percept = percept
        own, enemy = (robot.act() for robot in robots)
        duel.step(own, enemy)
        commands.append(tuple(own))
    return commands
