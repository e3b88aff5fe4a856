"""Battles in the engine that Python advances tick by tick, and may cut short."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from retro_env.jit.records import Array
from retro_env.sim.duel import Command
from retro_env.sim.percept import Percept
from retro_env.training.robocode.battle import Battle, answer, turns
from retro_env.training.robocode.cores import one_core
from retro_env.training.robocode.engine import PROXY, launch
from retro_env.training.robocode.install import Install
from retro_env.training.robocode.robots import PackedRobot
from retro_env.training.robocode.wire import BULLET, TANK, Frame


class SteppedEngine:
    """A JVM of its own. Between calls, it waits for the answer to the latest percept.

    `tanks` and `bullets` are the true state of that tick. After an error, only `close` is of use.
    """

    battle: Battle
    tanks: Array
    bullets: Array

    def __init__(self, install: Install) -> None:
        with ExitStack() as stack:
            self._engine = stack.enter_context(launch(install))
            self._rebalance = stack.enter_context(one_core(self._engine.process.pid, caller=False))
            self.close = stack.pop_all().close
        self._turns: Iterator[int] | None = None

    def start_battle(
        self, robot: PackedRobot, percept: Percept, battle: Battle, start: Array
    ) -> None:
        """End any battle, and go to the first tick of a new one."""
        if self._turns is not None:
            frame: int = Frame.PERCEPT
            while frame != Frame.ABORT:
                if frame == Frame.PERCEPT:
                    self._engine.send(Frame.ABORT, b"")
                frame, _ = self._engine.receive()
        self._percept, self.battle = percept, replace(battle, stepped=True, start=_poses(start))
        self._turns = turns(self._engine, (PROXY, robot), [percept], self.battle, self._rebalance)
        self._await_percept()

    def next_round(self, start: Array) -> None:
        """Go to the first tick of the next round. If this one is undecided, our tank gives up."""
        ended = self._percept.round
        self._engine.send(Frame.NEXT_ROUND, _poses(start).encode())
        self._await_percept()
        while self._percept.round == ended:
            self.tick(Command())

    def tick(self, command: Command) -> None:
        answer(self._engine, command)
        self._await_percept()

    def _await_percept(self) -> None:
        assert self._turns is not None
        next(self._turns)
        self.tanks = np.frombuffer(self.battle.state, TANK, 2)
        self.bullets = np.frombuffer(self.battle.state, BULLET, offset=self.tanks.nbytes)


def _poses(start: Array) -> str:
    """Robocode reads digits and a point, but no exponent."""
    poses = () if start is None else start
    return ",".join(f"({x:.14f},{y:.14f},{math.degrees(heading):.14f})" for x, y, heading in poses)
