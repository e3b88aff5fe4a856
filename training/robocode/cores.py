"""Keeping each battle on one core, and the battles of one machine on different cores, on Linux.

The engine, its robots and Python take strict turns. Handing over within a core is about three times
as fast as waking another.
"""

import errno
import itertools
import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class Core:
    """A claim on the core that the fewest battles share, among those that this thread may use.

    The claim is the name of an abstract socket that nobody listens on, because the kernel keeps
    such names unique, and frees them however their process ends.
    """

    def __init__(self) -> None:
        self.choices = sorted(os.sched_getaffinity(0))
        self.number, self._rank = -1, sys.maxsize
        self._claim = socket.socket(socket.AF_UNIX)
        self.improve()

    def improve(self) -> bool:
        """Move to a less crowded core, if a battle has left one. Returns whether we moved."""
        claim, before = socket.socket(socket.AF_UNIX), self.number
        for rank in itertools.takewhile(self._rank.__gt__, itertools.count()):
            # Our own core first, so that we take a better rank on it rather than move.
            for number in sorted(self.choices, key=before.__ne__):
                try:
                    claim.bind(f"\0retro-env/core/{number}/{rank}")
                except OSError as error:
                    if error.errno != errno.EADDRINUSE:
                        raise
                else:
                    self.release()
                    self.number, self._rank, self._claim = number, rank, claim
                    return number != before
        claim.close()
        return False

    def release(self) -> None:
        self._claim.close()


@contextmanager
def one_core(jvm: int | None = None, caller: bool = True) -> Iterator[Callable[[], None]]:
    """Keep this thread on one core, with the processes that it starts and the threads of `jvm`.

    With `caller=False`, this thread stays free, for a program that does more than play a battle.
    Yields a function to call now and then, which moves them all if another core has come free.
    """
    if sys.platform != "linux":
        yield lambda: None
        return
    core = Core()

    def pin() -> None:
        if caller:
            os.sched_setaffinity(0, {core.number})
        if jvm:
            _pin_threads(jvm, core.number)

    def rebalance() -> None:
        if core.improve():
            pin()

    try:
        pin()
        yield rebalance
    finally:
        core.release()
        if caller:
            os.sched_setaffinity(0, core.choices)


def _pin_threads(jvm: int, core: int) -> None:
    """The JIT compiler stays free. As batch work, a woken thread lets its waker finish first."""
    for name in Path(f"/proc/{jvm}/task").glob("*/comm"):
        with suppress(OSError):  # threads come and go
            if b"Compiler" not in name.read_bytes():
                thread = int(name.parent.name)
                os.sched_setaffinity(thread, {core})
                os.sched_setscheduler(thread, os.SCHED_BATCH, os.sched_param(0))
