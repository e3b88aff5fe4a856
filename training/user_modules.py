"""The user's modules that `retro --import` loads, for the bots and attributes they register."""

import importlib
import sys
from pathlib import Path

_imported: list[str] = []


def import_user_modules(names: list[str]) -> None:
    """Each is a module's name, which may lie in the current folder, or the path of a .py file."""
    _imported[:] = names
    for name in names:
        path = Path(name.strip()).expanduser()
        is_file = path.suffix.casefold() == ".py"
        folder, module = (path.parent, path.stem) if is_file else (Path(), name.strip())
        if str(folder.absolute()) not in sys.path:  # a console script leaves out the current one
            sys.path.insert(0, str(folder.absolute()))
        try:
            found = importlib.import_module(module)
        except ImportError as error:
            raise ValueError(f"Cannot import {name!r}: {error}.") from None
        if is_file and Path(found.__file__ or "").resolve() != path.resolve():
            raise ValueError(f"Cannot import {name!r}: {module} already names another module.")


def retro_command() -> list[str]:
    """The first words of a command that needs the same modules as this one."""
    return ["retro", *(word for name in _imported for word in ("--import", name))]
