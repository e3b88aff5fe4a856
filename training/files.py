"""Output files: checked before the work, and written so that a crash leaves the old or the new."""

import json
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from retro_env.control.names import spelling
from retro_env.control.registry import SELF, registered

PARTIAL_PREFIX = ".partial-"
RUNS = Path("runs")


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` once the block succeeds.

    The temporary name keeps the suffix, because many writers choose their format by it.
    """
    path = Path(path)
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the name of a file")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: str | Path, value: Any) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(value, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def check_folder(path: str | Path) -> Path:
    """Return `path` with `~` expanded, if files can be written in it. Nothing is left behind."""
    path = Path(path).expanduser()
    parent = next(place for place in (path, *path.parents) if os.path.lexists(place))
    if not parent.is_dir():
        raise NotADirectoryError(f"Cannot write in {path}: {parent} is not a folder.")
    try:  # only trying shows a read-only disk, or a name that this disk does not allow
        with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=parent) as trial:
            for part in path.relative_to(parent).parts:
                Path(trial, part).mkdir(exist_ok=True)
    except OSError as error:
        raise type(error)(f"Cannot write in {path}: {error.strerror}.") from None
    return path


def check_file(path: str | Path, force: bool = False, suffix: str | None = None) -> Path:
    """Return `path` with `~` expanded, if it can be written. Only `force` may replace a file."""
    path = Path(path).expanduser()
    if suffix and path.suffix.casefold() != suffix:
        raise ValueError(f"The name of this file must end in {suffix}; got {path}.")
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises if the name is too long)
        raise IsADirectoryError(f"{path} is a folder; give the name of a file.")
    check_folder(path.parent)
    if not os.path.lexists(path):
        check_folder(path)  # which tries the file's own name
    elif not force:
        raise FileExistsError(f"{path} already exists: choose another --out, or add --force.")
    return path


def is_bot_name(name: str) -> bool:
    """Whether this stands for a player without the help of any file."""
    first, plus, second = name.partition("+")
    if plus:
        return bool(registered("movement", first) and registered("gun", second))
    kinds = ("bot", "movement", "gun")
    return spelling(name) == SELF or any(registered(kind, name) for kind in kinds)


def check_run_folder(path: str | Path) -> Path:
    """As `check_folder`, for a new run. Its path will name a bot or a gun, so it must be free."""
    path = check_folder(path)
    if path.absolute().parent == Path.cwd() and is_bot_name(path.name):
        raise ValueError(
            f"{path.name} already names a bot, so a folder of that name would be ambiguous. "
            f"Choose another --out, such as {RUNS / path.name}."
        )
    return path


def require_new(path: str | Path, advice: str = "choose another name") -> Path:
    """Return `path`, unless writing there would replace something. An empty folder is fine."""
    path = Path(path)
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise FileExistsError(f"{path} already exists: {advice}")
    return path


def new_folder(stem: str) -> Path:
    """The next runs/STEM-N, made at once so that two commands never pick the same."""
    numbers = (path.name.removeprefix(f"{stem}-") for path in RUNS.glob(f"{stem}-*"))
    number = max((int(text) for text in numbers if text.isdecimal()), default=0)
    check_folder(RUNS).mkdir(exist_ok=True)
    while True:
        number += 1
        with suppress(FileExistsError):
            (RUNS / f"{stem}-{number}").mkdir()
            return RUNS / f"{stem}-{number}"
