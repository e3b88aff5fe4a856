"""Keeping threads on one core, on Linux.

The engine, its robots and Python take strict turns. Handing over within a core is about three times
as fast as waking another.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PROCESSOR = 36  # its place in a thread's `stat`, after the name


@contextmanager
def one_core() -> Iterator[None]:
    """Keep this thread, and the processes that it starts, on the core where it now runs."""
    if sys.platform != "linux":
        yield
        return
    cores = os.sched_getaffinity(0)
    fields = Path("/proc/thread-self/stat").read_bytes().rpartition(b")")[2].split()
    os.sched_setaffinity(0, {int(fields[_PROCESSOR])})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@contextmanager
def sharing_a_core(jvm: int) -> Iterator[None]:
    """Keep this thread on one core with a JVM's threads, and so with the battles that it starts.

    The JIT compiler stays free, so that it does not take a robot's time. As batch work, a robot's
    new thread does not get ahead of the engine, which would then wait for it in vain.
    """
    with one_core():
        if sys.platform == "linux":
            for name in Path(f"/proc/{jvm}/task").glob("*/comm"):
                with suppress(OSError):  # threads come and go
                    if b"Compiler" not in name.read_bytes():
                        thread = int(name.parent.name)
                        os.sched_setaffinity(thread, os.sched_getaffinity(0))
                        os.sched_setscheduler(thread, os.SCHED_BATCH, os.sched_param(0))
        yield
