"""Sets of recordings: a folder with a file for each bot, and perhaps an index of their kinds."""

import csv
import hashlib
import io
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from retro_env.control.names import spelling
from retro_env.training.wavesim.recording import Recording, read_recording

INDEX, SUFFIX = "index.csv", ".npz"
OTHER_INDEX = re.compile(r"index(\.csv)?\.(csv|tsv|txt|xlsx?|ods|numbers)", re.IGNORECASE)
HELD_OUT = 0.2  # the fraction of the bots that are kept for validation
SURFER = "surfer"


class Battle(NamedTuple):
    """A recording of one target. A file is read on each `load`, so a folder of any size fits."""

    bot: str
    kind: str  # empty if not known
    source: Path | Recording

    def load(self) -> Recording:
        return read_recording(self.source) if isinstance(self.source, Path) else self.source


def _key(name: str) -> str:
    """A bot's name or its file's, however it was typed. Disks differ in how they store accents."""
    return unicodedata.normalize("NFC", name.strip().casefold()).removesuffix(SUFFIX)


def _read_index(path: Path) -> list[list[str]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        header = text.strip().partition("\n")[0]
        reader = csv.reader(
            io.StringIO(text), delimiter=max(",;\t", key=header.count), skipinitialspace=True
        )
        table = [[cell.strip() for cell in row] for row in reader]
    except (UnicodeError, csv.Error) as fault:
        raise ValueError(f"{path} is not CSV in UTF-8: {fault}.") from None
    return [row for row in table if any(row)]


def read_kinds(path: Path, recordings: Sequence[Path]) -> dict[str, str]:
    """Each listed bot's kind. An index may list more bots than the folder has, or fewer."""
    header, *rows = _read_index(path) or [[]]
    header = [spelling(name) for name in header]
    if header.count("bot") != 1 or header.count("kind") != 1:
        raise ValueError(f"The first row of {path} must name one column bot and one column kind.")
    kinds: dict[str, str] = {}
    for row in rows:
        if len(row) < len(header) or any(row[len(header) :]):
            raise ValueError(f"{path} has {len(header)} columns, but this row differs: {row}.")
        bot, kind = _key(row[header.index("bot")]), spelling(row[header.index("kind")])
        if bot and kinds.setdefault(bot, kind) != kind:
            raise ValueError(f"{path} gives {bot} two kinds: {kinds[bot]!r} and {kind!r}.")
    stems = {_key(file.name) for file in recordings}
    if (unknown := kinds.keys() - stems) and (unlisted := stems - kinds.keys()):
        raise ValueError(  # both at once is what a misspelt name looks like
            f"{path} lists {min(unknown)!r}, which has no recording, and leaves out "
            f"{min(unlisted)!r}, which has one. Name each bot as its file is named."
        )
    return kinds


def _index_in(files: Sequence[Path]) -> Path | None:
    index = next((file for file in files if file.name.casefold() == INDEX), None)
    others = [file for file in files if OTHER_INDEX.fullmatch(file.name)]
    if others and index is None:
        raise ValueError(f"{others[0]} cannot be read: save it as {INDEX}, or move it away.")
    return index


def find_battles(path: Path) -> list[Battle]:
    """The recordings in a folder, or a single one. Hidden files are left out."""
    path = path.expanduser()
    folder = path.parent if path.is_file() else path
    if not folder.is_dir():
        raise FileNotFoundError(f"{path} does not exist; give a folder of .npz recordings.")
    files = sorted(file for file in folder.iterdir() if not file.name.startswith("."))
    recordings = [file for file in files if file.suffix.casefold() == SUFFIX]
    chosen = [path] if path.is_file() else recordings
    if not chosen:
        raise ValueError(f"{path} holds no .npz recordings; `retro record` makes them.")
    index = _index_in(files)
    kinds = read_kinds(index, recordings) if index else {}
    return [Battle(file.stem, kinds.get(_key(file.stem), ""), file) for file in chosen]


def without_surfers(battles: Sequence[Battle]) -> list[Battle]:
    """A recorded surfer was dodging another gun, so it misleads. They stay only if all surf."""
    for kind in {battle.kind for battle in battles} - {SURFER}:
        if "surf" in kind and not kind.startswith("no"):
            raise ValueError(
                f"{INDEX} has the kind {kind!r}. Write {SURFER} to leave those bots out, or "
                f"non-{SURFER} to train on them."
            )
    return [battle for battle in battles if battle.kind != SURFER] or list(battles)


def hold_out(battles: Sequence[Battle]) -> tuple[list[Battle], list[Battle]]:
    """Split into training and validation bots by name, kind by kind, alike in every run."""
    if len(battles) < 2:
        raise ValueError("Training needs recordings of 2 bots or more, since some are held out.")
    order = sorted(battles, key=lambda battle: hashlib.sha256(ascii(battle.bot).encode()).digest())
    held = []
    for kind in sorted({battle.kind for battle in order}):
        alike = [battle for battle in order if battle.kind == kind]
        held += alike[: round(HELD_OUT * len(alike))]
    held = held or order[:1]
    return [battle for battle in order if battle not in held], held
