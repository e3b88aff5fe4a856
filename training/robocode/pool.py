"""Engines kept for a moment between battles, since a new JVM takes longer than a short battle."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from retro_env.training.robocode.engine import Engine, launch
from retro_env.training.robocode.install import Install

IDLE_SECONDS = 3  # a worker does not know which of its jobs is the last


@dataclass(eq=False)
class _Idle:
    kind: tuple[Install, str | None]
    engine: Engine
    ending: ExitStack


_idle: list[_Idle] = []
_lock = threading.Lock()


@contextmanager
def borrow_engine(install: Install, scratch: str | None) -> Iterator[Engine]:
    """An engine for one battle. After an error it is ended, and not lent again."""
    with ExitStack() as stack:
        if kept := _take(lambda idle: idle.kind == (install, scratch)):
            stack.push(kept.ending)
        engine = kept.engine if kept else stack.enter_context(launch(install, scratch=scratch))
        yield engine
        mine = _Idle((install, scratch), engine, kept.ending.pop_all() if kept else stack.pop_all())
    with _lock:
        _idle.append(mine)
    timer = threading.Timer(IDLE_SECONDS, end_idle_engines, [lambda idle: idle is mine])
    timer.daemon = True
    timer.start()


def end_idle_engines(chosen: Callable[[_Idle], bool] = lambda idle: True) -> None:
    while idle := _take(chosen):
        idle.ending.close()


def _take(chosen: Callable[[_Idle], bool]) -> _Idle | None:
    with _lock:
        idle = next(filter(chosen, _idle), None)
        if idle:
            _idle.remove(idle)
        return idle
