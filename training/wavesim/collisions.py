"""Which recorded bullets met each other. A recording does not say, so it is worked out."""

import numpy as np

from retro_env.jit.records import Array
from retro_env.sim.geometry import crossing
from retro_env.sim.rules import bullet_speed
from retro_env.training.wavesim.recording import AIM, POWER, Recording, X, Y

NEARBY_SHOTS = 6  # a bullet is tried against this many of the other tank's, before and after it


def _misses(recording: Recording, owner: int) -> tuple[Array, Array, Array]:
    """The row, start and step of each bullet that hit no tank."""
    rows = np.flatnonzero((recording.shot[:, owner, POWER] > 0) & ~recording.hit[:, owner])
    shots = recording.shot[rows, owner].astype(float)
    speeds = np.array([bullet_speed(power) for power in shots[:, POWER]])
    steps = speeds * np.array([np.sin(shots[:, AIM]), np.cos(shots[:, AIM])])
    return rows, recording.tanks[rows, owner][:, [X, Y]].T, steps


def collisions_of(recording: Recording) -> Array:
    """For each in order, the row that reports it, and the rows of tank 0's and tank 1's shots.

    Steps of neighbouring ticks that cross collide half the time, so every other such pair counts.
    """
    (rows, starts, steps), (enemy_rows, enemy_starts, enemy_steps) = (
        _misses(recording, owner) for owner in range(2)
    )
    nearby = np.add.outer(np.searchsorted(enemy_rows, rows), np.arange(-NEARBY_SHOTS, NEARBY_SHOTS))
    exists = (nearby >= 0) & (nearby < len(enemy_rows))
    own, other = np.nonzero(exists)[0], nearby[exists]
    with np.errstate(all="ignore"):
        gaps = enemy_starts[:, other] - starts[:, own]
        flown, enemy_flown = crossing.py_func(*gaps, *steps[:, own], *enemy_steps[:, other])  # type: ignore[attr-defined]
        places = starts[:, own] + flown * steps[:, own]
        ends = rows[own] + np.ceil(flown), enemy_rows[other] + np.ceil(enemy_flown)
        lag, end = abs(ends[0] - ends[1]), np.maximum(*ends)
    met = (flown > 0) & (enemy_flown > 0) & (end < len(recording.tick))
    met &= ((places > 0) & (places < recording.field[:, None])).all(0)
    met &= (lag == 0) | ((lag == 1) & (own % 2 == 0))
    table = np.column_stack([end[met], rows[own[met]], enemy_rows[other[met]]]).astype(np.int64)
    table = table[(recording.round[table] == recording.round[table[:, :1]]).all(1)]
    table = table[np.argsort(table[:, 0], kind="stable")]
    for column in (1, 2):  # a bullet ends at its first
        table = table[np.sort(np.unique(table[:, column], return_index=True)[1])]
    return table
