"""The step's entry point, and the threads that share its work.

Waking a thread takes as long as a whole step, so helpers spin for a moment after each one. Work is
claimed in shares, and the caller claims any that are left: a step never waits for a sleeping
helper, nor for one that a fork has lost.
"""

import threading
from typing import Any

import numpy as np

from retro_env.arena.state import DISABLED, Hall, hall_at, match_of
from retro_env.arena.step import step_share
from retro_env.jit.arithmetic import nearest
from retro_env.jit.decorators import entry, kernel
from retro_env.jit.memory import array_at, atomic_load, atomic_swap
from retro_env.jit.records import CACHE_LINE, Array

SPINS = 600_000  # about a quarter of a millisecond
GOING_ON, SOME_ENDED, BAD_ACTION, NEEDS_RESET = range(4)  # what a step returns
WAITING, CLAIMED = 4, 5  # a share's state, until it holds its own GOING_ON or SOME_ENDED


@kernel
def fault(hall: Hall) -> int:
    """Checked before anything moves, so that a refused step changes nothing."""
    count = hall.open_seats * hall.duels
    actions, valid = array_at(hall.actions, count * hall.action_size, np.float64), True
    limits = array_at(hall.action_limits, len(actions), np.float64)
    for index in range(len(actions)):
        value, limit = actions[index], limits[index]
        whole = (value >= 0.0) & (value < limit) & (nearest(value) == value)
        valid &= whole | ((limit == 0.0) & (value == value))
    for duel in range(hall.duels * (hall.autoreset == DISABLED)):
        if match_of(hall, duel).over:
            return NEEDS_RESET
    return GOING_ON if valid else BAD_ACTION


@kernel
def work(hall: Hall, home: int) -> None:
    """A thread starts at its own shares, whose duels its core has in cache."""
    for offset in range(hall.share_count):
        share = (home + offset) % hall.share_count
        state = hall.shares + share * CACHE_LINE
        if atomic_load(state) == WAITING and atomic_swap(state, WAITING, CLAIMED):
            ended = step_share(hall, share)
            atomic_swap(state, CLAIMED, SOME_ENDED if ended else GOING_ON)


@entry
def run(location: int, observations: Array, helper: int) -> int:
    """Step or reset the batch, into `observations`; or, as helper 1 and up, serve such calls."""
    hall = hall_at(location)
    if helper:
        home, spins = helper * hall.share_count // hall.threads, 0
        while spins < SPINS:
            spins += 1
            if atomic_load(hall.shares + home * CACHE_LINE) == WAITING:
                work(hall, home)
                spins = 0
        return GOING_ON

    status = GOING_ON if hall.resetting else fault(hall)
    if status != GOING_ON:
        return status
    hall.observations = observations.ctypes.data
    if hall.threads == 1:
        for share in range(hall.share_count):
            status |= step_share(hall, share)
        return status
    for share in range(hall.share_count - 1, -1, -1):
        state = hall.shares + share * CACHE_LINE
        atomic_swap(state, atomic_load(state), WAITING)
    work(hall, 0)
    for share in range(hall.share_count):
        while atomic_load(hall.shares + share * CACHE_LINE) >= WAITING:
            pass
        status |= atomic_load(hall.shares + share * CACHE_LINE)
    return status


class Helpers:
    """Threads that join in the steps of one Hall. `keep` is whatever holds its memory."""

    def __init__(self, location: int, count: int, keep: Any) -> None:
        self._calls = [threading.Event() for _ in range(count)]
        self._keep, self._closed = keep, False
        for number, call in enumerate(self._calls, start=1):
            threading.Thread(target=self._serve, args=(location, number, call), daemon=True).start()

    def _serve(self, location: int, number: int, call: threading.Event) -> None:
        unused = np.empty((0, 0), np.float32)
        while not self._closed and call.wait() and not self._closed:
            run(location, unused, number)
            call.clear()

    def wake(self) -> None:
        for call in self._calls:
            if not call.is_set():
                call.set()

    def close(self) -> None:
        self._closed = True
        self.wake()
