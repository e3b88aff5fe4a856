"""Sets of recordings: a folder with a file for each bot, and perhaps an index of their kinds."""

import csv
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from retro_env.control.names import spelling
from retro_env.training.wavesim.recording import Recording, read_recording

INDEX = "index.csv"
SURFER = "surfer"


class Battle(NamedTuple):
    """A recording of one target. A file is read on each `load`, so a folder of any size fits."""

    bot: str
    kind: str  # empty if not known
    source: Path | Recording

    def load(self) -> Recording:
        return read_recording(self.source) if isinstance(self.source, Path) else self.source


def read_kinds(path: Path) -> dict[str, str]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            table = [[cell.strip() for cell in row] for row in csv.reader(file) if any(row)]
    except (UnicodeError, csv.Error) as fault:
        raise ValueError(f"{path} is not CSV in UTF-8: {fault}.") from None
    header = [spelling(name) for name in table[0]] if table else []
    if "bot" not in header:
        raise ValueError(f"{path} needs a header with the columns bot and kind, split by commas.")
    rows = (dict(zip(header, row, strict=False)) for row in table[1:])
    return {row.get("bot", "").casefold(): spelling(row.get("kind", "")) for row in rows}


def find_battles(path: Path) -> list[Battle]:
    """The recordings in a folder, or a single one. Hidden files are left out."""
    path = path.expanduser()
    folder = path.parent if path.is_file() else path
    if not folder.is_dir():
        raise FileNotFoundError(f"{path} does not exist; give a folder of .npz recordings.")
    files = sorted(file for file in folder.iterdir() if not file.name.startswith("."))
    index = next((file for file in files if file.name.casefold() == INDEX), None)
    kinds = read_kinds(index) if index else {}
    files = [path] if path.is_file() else [f for f in files if f.suffix.casefold() == ".npz"]
    if not files:
        raise ValueError(f"{path} holds no .npz recordings; `retro record` makes them.")
    return [Battle(file.stem, kinds.get(file.stem.casefold(), ""), file) for file in files]


def hold_out(battles: Sequence[Battle], share: float = 0.2) -> tuple[list[Battle], list[Battle]]:
    """Split into training and validation bots by name, kind by kind, alike in every run."""
    if len(battles) < 2:
        raise ValueError("Training needs recordings of 2 bots or more, since some are held out.")
    order = sorted(battles, key=lambda battle: hashlib.sha256(ascii(battle.bot).encode()).digest())
    held = []
    for kind in sorted({battle.kind for battle in order}):
        alike = [battle for battle in order if battle.kind == kind]
        held += alike[: round(share * len(alike))]
    held = held or order[:1]
    return [battle for battle in order if battle not in held], held
