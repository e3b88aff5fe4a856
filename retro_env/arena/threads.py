"""The threads that share a step's work.

Waking a thread takes as long as a whole step, so helpers spin for a moment after each one. Work is
claimed in chunks, and the caller claims any that are left: a step never waits for a sleeping
helper, nor for one that a fork has lost.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

from retro_env.arena.state import BatchState, chunk_of
from retro_env.arena.step import step_chunk
from retro_env.jit.decorators import kernel
from retro_env.jit.memory import address_of, atomic_load, atomic_swap, pause

SPIN_SECONDS = 250e-6
TIMED_SPINS = 2000  # a pause takes from 1 to 50 ns, by the processor
UNCLAIMED, CLAIMED = -1, -2  # a chunk's status, until it holds what `step_chunk` returned


@kernel
def work(batch: BatchState, home: int) -> None:
    """A thread starts at its own chunks, whose duels its core has in cache."""
    for offset in range(batch.chunk_count):
        number = (home + offset) % batch.chunk_count
        status = address_of(chunk_of(batch, number))
        if atomic_load(status) == UNCLAIMED and atomic_swap(status, UNCLAIMED, CLAIMED):
            atomic_swap(status, CLAIMED, step_chunk(batch, number))


@kernel
def share_out(batch: BatchState) -> int:
    """Step every chunk, with whichever helpers are awake. Returns their bits together."""
    for number in range(batch.chunk_count - 1, -1, -1):
        status = address_of(chunk_of(batch, number))
        atomic_swap(status, atomic_load(status), UNCLAIMED)
    work(batch, 0)
    result = 0
    for number in range(batch.chunk_count):
        status = address_of(chunk_of(batch, number))
        while atomic_load(status) < 0:
            pause()
        result |= atomic_load(status)
    return result


@kernel
def help_out(batch: BatchState, helper: int, patience: int) -> None:
    """Join in steps, until none has come for `patience` spins."""
    home, spins = helper * batch.chunk_count // batch.threads, 0
    while spins < patience:
        spins += 1
        pause()
        if atomic_load(address_of(chunk_of(batch, home))) == UNCLAIMED:
            work(batch, home)
            spins = 0


class Helpers:
    """Threads that each run `serve(number, patience)` when woken. `keep` holds their memory."""

    def __init__(self, serve: Callable[[int, int], Any], count: int, keep: Any) -> None:
        self._serve, self._keep, self._closed = serve, keep, False
        self._patience = round(SPIN_SECONDS * TIMED_SPINS / min(map(self._time, range(3))))
        self._calls = [threading.Event() for _ in range(count)]
        for number, call in enumerate(self._calls, start=1):
            threading.Thread(target=self._loop, args=(number, call), daemon=True).start()

    def _time(self, _: int) -> float:
        start = time.perf_counter()
        self._serve(1, TIMED_SPINS)
        return time.perf_counter() - start

    def _loop(self, number: int, call: threading.Event) -> None:
        while not self._closed and call.wait() and not self._closed:
            self._serve(number, self._patience)
            call.clear()

    def wake(self) -> None:
        for call in self._calls:
            if not call.is_set():
                call.set()

    def close(self) -> None:
        self._closed = True
        self.wake()
