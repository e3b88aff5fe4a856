"""The step's entry point, and the threads that share its work.

Waking a thread takes as long as a whole step, so helpers spin for a moment after each one. Work is
claimed in shares, and the caller claims any that are left: a step never waits for a sleeping
helper, nor for one that a fork has lost.
"""

import threading
from typing import Any

import numpy as np

from retro_env.arena.state import DISABLED, BatchState, batch_at, env_of
from retro_env.arena.step import step_chunk
from retro_env.jit.arithmetic import rint
from retro_env.jit.decorators import entry, kernel
from retro_env.jit.memory import array_at, atomic_load, atomic_swap
from retro_env.jit.records import CACHE_LINE, Array

SPINS = 600_000  # about a quarter of a millisecond
GOING_ON, SOME_ENDED, BAD_ACTION, NEEDS_RESET = range(4)  # what a step returns
WAITING, CLAIMED = 4, 5  # a share's state, until it holds its own GOING_ON or SOME_ENDED


@kernel
def fault(batch: BatchState) -> int:
    """Checked before anything moves, so that a refused step changes nothing."""
    count = batch.open_seats * batch.duels
    actions, valid = array_at(batch.actions, count * batch.action_size, np.float64), True
    limits = array_at(batch.action_limits, len(actions), np.float64)
    for index in range(len(actions)):
        value, limit = actions[index], limits[index]
        whole = (value >= 0.0) & (value < limit) & (rint(value) == value)
        valid &= whole | ((limit == 0.0) & (value == value))
    for duel in range(batch.duels * (batch.autoreset == DISABLED)):
        if env_of(batch, duel).over:
            return NEEDS_RESET
    return GOING_ON if valid else BAD_ACTION


@kernel
def work(batch: BatchState, home: int) -> None:
    """A thread starts at its own shares, whose duels its core has in cache."""
    for offset in range(batch.chunk_count):
        chunk = (home + offset) % batch.chunk_count
        state = batch.chunks + chunk * CACHE_LINE
        if atomic_load(state) == WAITING and atomic_swap(state, WAITING, CLAIMED):
            ended = step_chunk(batch, chunk)
            atomic_swap(state, CLAIMED, SOME_ENDED if ended else GOING_ON)


@entry
def run(location: int, observations: Array, helper: int) -> int:
    """Step or reset the batch, into `observations`; or, as helper 1 and up, serve such calls."""
    batch = batch_at(location)
    if helper:
        home, spins = helper * batch.chunk_count // batch.threads, 0
        while spins < SPINS:
            spins += 1
            if atomic_load(batch.chunks + home * CACHE_LINE) == WAITING:
                work(batch, home)
                spins = 0
        return GOING_ON

    status = GOING_ON if batch.resetting else fault(batch)
    if status != GOING_ON:
        return status
    batch.observations = observations.ctypes.data
    if batch.threads == 1:
        for chunk in range(batch.chunk_count):
            status |= step_chunk(batch, chunk)
        return status
    for chunk in range(batch.chunk_count - 1, -1, -1):
        state = batch.chunks + chunk * CACHE_LINE
        atomic_swap(state, atomic_load(state), WAITING)
    work(batch, 0)
    for chunk in range(batch.chunk_count):
        while atomic_load(batch.chunks + chunk * CACHE_LINE) >= WAITING:
            pass
        status |= atomic_load(batch.chunks + chunk * CACHE_LINE)
    return status


class Helpers:
    """Threads that join in the steps of one BatchState. `keep` is whatever holds its memory."""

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
