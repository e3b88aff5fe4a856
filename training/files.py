"""Writing files so that a crash leaves either the old version or the new one."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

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
    RUNS.mkdir(exist_ok=True)
    while True:
        number += 1
        with suppress(FileExistsError):
            (RUNS / f"{stem}-{number}").mkdir()
            return RUNS / f"{stem}-{number}"
