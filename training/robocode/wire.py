"""The frames that cross the JVM's stdin and stdout.

A frame is its kind and its length in bytes, as int32, then float64 values or UTF-8 text. All of
it is little-endian. The Java sources travel with this file, so the two never differ in version.
"""

import struct
from enum import IntEnum

import numpy as np

HEADER = struct.Struct("<ii")
COMMAND = struct.Struct("<6d")  # distance, max_speed, turn, gun_turn, radar_turn, fire
# A percept is one status, then any number of events, each a `Told` and its values, zero-padded.
STATUS = struct.Struct("<10d")  # seat, tick, x, y, three headings, velocity, energy, gun heat
EVENT = struct.Struct("<9d")


def _doubles(names: str) -> np.dtype:
    return np.dtype([(name, "<f8") for name in names.split()])


TANK = _doubles("x y heading velocity energy alive skipped_turns")
SHOT = _doubles("tick owner power heading hit")


class Frame(IntEnum):
    READY = 0  # whether a security manager is installed
    PERCEPT = 1
    COMMAND = 2  # from Python, one for each percept
    BATTLE = 3  # from Python, as lines: rounds, width, height, seed, then class and version twice
    TANKS = 4  # a round: two of TANK for each tick, from 0 to the first death
    SHOTS = 5  # that round's bullets, each a SHOT
    ROUND = 6  # turns, and the seconds they took
    RESULT = 7  # both scores; ends a battle
    LOG = 8  # text: the engine's messages and errors
    HUNG = 9  # the turns in a row that the other robot has not answered
    FAILED = 10  # text; ends a battle


class Told(IntEnum):
    """Robocode's events. A bullet is its x, y, heading and power."""

    FIRED = 0  # our bullet, as it left the gun in this tick
    SCANNED = 1  # bearing, distance, heading, velocity, energy
    HIT_BY_BULLET = 2  # their bullet
    BULLET_HIT = 3  # our bullet, their energy
    BULLET_MISSED = 4  # our bullet
    BULLET_HIT_BULLET = 5  # our bullet, their bullet
    HIT_WALL = 6  # bearing
    HIT_ROBOT = 7  # bearing, their energy, whether it was our fault
    WON = 8
    DIED = 9
