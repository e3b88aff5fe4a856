"""The frames that cross the JVM's stdin and stdout.

A frame is its kind and its length in bytes, as int32, then float64 values or UTF-8 text. All of
it is little-endian. The Java sources travel with this file, so the two never differ in version.
"""

import struct
from enum import IntEnum

import numpy as np

from retro_env.jit.records import Record

HEADER = struct.Struct("<ii")
COMMAND = struct.Struct("<6d")  # distance, max_speed, turn, gun_turn, radar_turn, fire
SEAT = struct.Struct("<d")  # the start of a percept


class Status(Record):
    """A percept is one of these, then a `WireEvent` for each event."""

    seat: float
    tick: float
    x: float
    y: float
    heading: float
    gun_heading: float
    radar_heading: float
    velocity: float
    energy: float
    gun_heat: float
    won: float
    lost: float
    scanned: float
    bearing: float  # from our heading
    distance: float
    enemy_heading: float
    enemy_velocity: float
    enemy_energy: float


class WireBullet(Record):
    x: float
    y: float
    heading: float
    power: float


class WireEvent(Record):
    """An `Event` of the simulator's, all in floats."""

    kind: float
    bullet: WireBullet
    enemy_bullet: WireBullet
    enemy_energy: float
    bearing: float


def _doubles(names: str) -> np.dtype:
    return np.dtype([(name, "<f8") for name in names.split()])


# `damage` and `bonus` are the round's score so far.
TANK = _doubles(
    "x y heading gun_heading radar_heading velocity energy gun_heat alive damage bonus "
    "hit_wall skipped_turns"
)
# A shot is in flight from `tick + 1` to `last_tick`.
SHOT = _doubles("tick owner power heading hit last_tick")
# A spent bullet lingers for some ticks.
BULLET = _doubles("owner x y heading power number flying hit")


class Frame(IntEnum):
    READY = 0  # text: Robocode's version
    PERCEPT = 1
    COMMAND = 2  # from Python, one for each percept
    # From Python, as lines: rounds, width, height, seed, class and version twice, whether an
    # environment steps the battle, and the first round's start as in NEXT_ROUND.
    BATTLE = 3
    TANKS = 4  # a round: two of TANK for each tick, from 0 to the first death
    SHOTS = 5  # that round's bullets, each a SHOT
    ROUND = 6  # turns, and the seconds they took
    RESULT = 7  # both scores; ends a battle
    LOG = 8  # text: the engine's messages and errors
    HUNG = 9  # a seat, and the turns in a row that its robot has not answered
    FAILED = 10  # text; ends a battle
    # The rest are for a battle that an environment steps.
    STATE = 11  # before each percept: two of TANK, then a BULLET for each bullet
    NEXT_ROUND = (
        12  # from Python, for a percept: "(x,y,degrees),(x,y,degrees)", or "" for any start
    )
    ABORT = 13  # from Python, for a percept; it comes back once the battle has ended
