"""The recording format: one battle in a NumPy archive, with a row for each tick.

Tank 0 is the shooter and tank 1 its target. Rows cover the ticks in which both live.
"""

import dataclasses
import math
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from retro_env.agents.archives import DAMAGE, read_array
from retro_env.jit.records import Array
from retro_env.sim import rules
from retro_env.training.files import atomic

VERSION = 1
MAX_ROWS = 2_000_000  # 35 rounds take about 30,000
MAX_ENERGY = 10_000.0
X, Y, HEADING, VELOCITY, ENERGY = range(5)  # the columns of `tanks`
POWER, AIM = range(2)  # those of `shot`
ROUNDING = 0.01  # by how much a stored value may lie outside its range

# The type of each array with a row a tick, and the shape of that row.
ROWS: dict[str, tuple[type, tuple[int, ...]]] = {
    "round": (np.int32, ()),
    "tick": (np.int32, ()),
    "tanks": (np.float32, (2, 5)),
    "shot": (np.float32, (2, 2)),
    "hit": (np.bool_, (2,)),
}


@dataclass(eq=False)
class Recording:
    """Making one checks its arrays, which may be given as lists, and converts their types."""

    field: Array  # width and height
    round: Array
    tick: Array  # from 0 in each round
    tanks: Array  # x, y, heading, velocity and energy at the end of the tick
    shot: Array  # power and heading of a bullet fired from this row's position; power 0 if none
    hit: Array  # that bullet hit the other tank

    def __post_init__(self) -> None:
        self.field = np.asarray(self.field)
        if self.field.shape != (2,):
            raise ValueError(f"field has shape {self.field.shape}, and should have (2,)")
        rules.check_field(*self.field.tolist())
        count = np.size(self.tick)
        if not 0 < count <= MAX_ROWS:
            raise ValueError(f"it has {count:,} rows, and should have 1 to {MAX_ROWS:,}")
        for name, (kind, row) in ROWS.items():
            given = np.asarray(getattr(self, name))
            if given.shape != (count, *row):
                raise ValueError(f"{name} has shape {given.shape}, and should have {(count, *row)}")
            with np.errstate(all="ignore"):
                converted: Array = np.ascontiguousarray(given, kind)
            if kind is not np.float32:
                _require(converted == given, f"{name} is no {np.dtype(kind)}")
            setattr(self, name, converted)
        self._check_clock()
        self._check_ranges()

    def _check_clock(self) -> None:
        same_round = np.diff(self.round, prepend=-1) == 0
        _require(self.round >= np.r_[0, self.round[:-1]], "round does not count up")
        expected = np.where(same_round, np.roll(self.tick, 1) + 1, 0)
        _require(self.tick == expected, "tick does not count up from 0 in each round")

    def _check_ranges(self) -> None:
        width, height = self.field.tolist()
        for name, values, low, high in (
            ("x", self.tanks[..., X], rules.HALF_TANK, width - rules.HALF_TANK),
            ("y", self.tanks[..., Y], rules.HALF_TANK, height - rules.HALF_TANK),
            ("heading", self.tanks[..., HEADING], -math.tau, math.tau),
            ("velocity", self.tanks[..., VELOCITY], -rules.MAX_SPEED, rules.MAX_SPEED),
            ("energy", self.tanks[..., ENERGY], 0, MAX_ENERGY),
            ("a shot's power", self.shot[..., POWER], 0, rules.MAX_POWER),
            ("a shot's heading", self.shot[..., AIM], -math.tau, math.tau),
        ):
            inside = (values >= low - ROUNDING) & (values <= high + ROUNDING)
            _require(inside, f"{name} is not from {low:g} to {high:g}")


def _require(holds: Array, fault: str) -> None:
    if not holds.all():
        raise ValueError(f"{fault}, in row {np.argwhere(~holds)[0, 0]}")


def read_recording(path: str | Path) -> Recording:
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                version = read_array(archive, "version", 1).item()
                if version != VERSION:
                    raise ValueError(f"its version is {version}, and this release reads {VERSION}")
                rows = {
                    name: read_array(archive, name, MAX_ROWS * math.prod(row))
                    for name, (_, row) in ROWS.items()
                }
                return Recording(read_array(archive, "field", 2), **rows)
        except (ValueError, *DAMAGE) as fault:
            reason = str(fault).rstrip(".") or "it ends early"
            raise ValueError(f"{path} is not a usable recording: {reason}.") from None


def write_recording(path: str | Path, recording: Recording) -> None:
    """Replaces any file at `path`."""
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, version=VERSION, **dataclasses.asdict(recording))
