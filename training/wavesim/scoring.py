"""Which bullets would have hit a recorded tank.

A bullet fired from row i meets, on its k-th step, the target's box of row i + k - 1. Walls are
tested first, and other bullets are ignored.
"""

import math

import numpy as np

from retro_env.jit.arithmetic import maximum, minimum
from retro_env.jit.decorators import entry, kernel
from retro_env.jit.records import Array, Record, zeros
from retro_env.jit.trig import sincos
from retro_env.sim import rules
from retro_env.sim.geometry import segment_touches_tank
from retro_env.training.wavesim.recording import AIM, POWER, Recording, X, Y

HALF_DIAGONAL = rules.HALF_TANK * math.sqrt(2.0)
MISS = -1
MAX_HEADING = 1e6  # radians; a gun that gives more, or NaN, misses


class Flight(Record):
    """A recorded shot."""

    row: int
    owner: int
    x: float
    y: float
    power: float
    heading: float
    width: float
    height: float
    first_step: int  # in which its wave touches the target; 0 if the round ends before that
    last_step: int


@entry
def _find_contacts(flights: Array, tanks: Array, ticks: Array) -> None:
    for index in range(len(flights)):
        flight = flights[index]
        speed = rules.bullet_speed(flight.power)
        for row in range(flight.row, len(ticks)):
            step, target = row - flight.row + 1, tanks[row, 1 - flight.owner]
            x, y = abs(target[X] - flight.x), abs(target[Y] - flight.y)
            if ticks[row] == 0 or speed * (step - 1) > math.hypot(x, y) + HALF_DIAGONAL:
                break
            x, y = maximum(x - rules.HALF_TANK, 0.0), maximum(y - rules.HALF_TANK, 0.0)
            if x * x + y * y <= (speed * step) ** 2:
                flight.first_step, flight.last_step = flight.first_step or step, step


def flights_of(recording: Recording, owner: int = 0) -> Array:
    """A tank's shots that count: those whose wave touched the target within the round."""
    rows = np.flatnonzero(recording.shot[:, owner, POWER] > 0)
    flights = zeros(Flight, len(rows))
    flights["row"], flights["owner"] = rows, owner
    flights["x"], flights["y"] = recording.tanks[rows, owner, X], recording.tanks[rows, owner, Y]
    flights["power"] = recording.shot[rows, owner, POWER]
    flights["heading"] = recording.shot[rows, owner, AIM]
    flights["width"], flights["height"] = recording.field
    _find_contacts(flights, recording.tanks, recording.tick)
    return flights[flights["first_step"] > 0]


@kernel
def landing_step(flight: Flight, tanks: Array, heading: float) -> int:
    """The step in which a bullet with this heading hits, or MISS."""
    if not abs(heading) < MAX_HEADING:
        return MISS
    dx, dy = sincos(heading)
    speed = rules.bullet_speed(flight.power)
    for step in range(flight.first_step, flight.last_step + 1):
        x, y = flight.x + step * speed * dx, flight.y + step * speed * dy
        room = minimum(minimum(x, flight.width - x), minimum(y, flight.height - y))
        if room <= rules.BULLET_RADIUS:
            break
        target = tanks[flight.row + step - 1, 1 - flight.owner]
        if segment_touches_tank(x - target[X], y - target[Y], -speed * dx, -speed * dy):
            return step
    return MISS


@entry
def _land(flights: Array, tanks: Array, headings: Array, steps: Array) -> None:
    for index in range(len(flights)):
        for choice in range(headings.shape[1]):
            steps[index, choice] = landing_step(flights[index], tanks, headings[index, choice])


def landing_steps(recording: Recording, flights: Array, headings: Array) -> Array:
    """For one heading a flight, or a row of them."""
    if len(headings) != len(flights):
        raise ValueError(f"Expected headings for {len(flights)} shots; got {len(headings)}.")
    table = np.array(headings[:, None] if headings.ndim == 1 else headings, float, order="C")
    steps = np.empty(table.shape, np.int32)
    _land(flights, recording.tanks, table, steps)
    return steps.reshape(headings.shape)


def would_hit(recording: Recording, flights: Array, headings: Array) -> Array:
    return landing_steps(recording, flights, headings) != MISS
