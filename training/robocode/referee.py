"""Telling a robot's passing faults, which the engine plays through, from fatal ones."""

import re
from dataclasses import dataclass, field

import numpy as np

from retro_env.training.robocode.engine import PROXY, EngineError
from retro_env.training.robocode.roster import JavaRobot
from retro_env.training.robocode.wire import Frame

# The engine's log is its only account of them.
_CRASHED = re.compile(r"(?:: Exception: |: Throwable: |Robot disabled:? ?)(.*)")
_STUMBLED = re.compile(r"\S+ occurred on \S+|skipped too many turns")
_EXPELLED = re.compile(r"could not be started or loaded|security violation|cannot be stopped")
_CAUSE = re.compile(r"Preventing .*|\bjava[\w.]*(?:Exception|Error)\b.*")
_QUOTED = 300  # characters of a robot's own message


class RobotError(EngineError):
    """The other robot did not put up a fight that is worth a score."""


@dataclass
class Referee:
    robot: JavaRobot
    round: int = 0
    live: bool = True  # both robots are
    cause: str = ""  # the latest exception or refusal in the log
    faults: dict[int, str] = field(default_factory=dict)  # by round
    crashes: set[int] = field(default_factory=set)  # the rounds in which the engine disabled it

    def hear(self, frame: int, payload: bytes) -> None:
        if frame == Frame.HUNG:
            _, turns = np.frombuffer(payload)
            raise RobotError(f"{self.robot} hangs: it took no action in {turns:.0f} turns")
        text = payload.decode(errors="replace")
        if frame == Frame.FAILED:
            raise RobotError(f"{self.robot} cannot fight: {text}{self._because()}")
        for line in text.splitlines():
            self._read(line.strip("."))

    def _read(self, text: str) -> None:
        crashed, expelled = _CRASHED.search(text), _EXPELLED.search(text)
        if (crashed or expelled) and text.startswith(PROXY.name):
            raise EngineError(f"the link does not work in this Robocode: {text!r}")
        if expelled and not crashed:
            raise RobotError(f"Robocode expelled {self.robot}: {expelled[0]}{self._because()}")
        if cause := _CAUSE.search(text):
            self.cause = cause[0][:_QUOTED]
        if self.live and crashed:
            self.faults[self.round] = crashed[1][:_QUOTED]
            self.crashes.add(self.round)
        elif self.live and (stumbled := _STUMBLED.search(text)):
            self.faults.setdefault(self.round, stumbled[0][:_QUOTED])

    def verdict(self) -> dict[int, str]:
        """The faults of a finished battle."""
        if len(self.crashes) == self.round:
            raise RobotError(f"{self.robot} crashed in every round: {self.faults[0]!r}")
        return self.faults

    def _because(self) -> str:
        return f" ({self.cause!r})" if self.cause else ""
