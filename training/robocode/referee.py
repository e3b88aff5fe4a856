"""Telling a robot's passing faults, which the engine plays through, from fatal ones."""

import re
from collections.abc import Sequence

import numpy as np

from retro_env.training.robocode.engine import PROXY, EngineError
from retro_env.training.robocode.robots import PackedRobot
from retro_env.training.robocode.wire import Frame

# The engine's log is its only account of them.
_CRASHED = re.compile(r"(?:: Exception: |: Throwable: |Robot disabled:? ?)(.*)")
_STUMBLED = re.compile(r"\S+ occurred on \S+|skipped too many turns")
_EXPELLED = re.compile(r"could not be started or loaded|security violation|cannot be stopped")
_CAUSE = re.compile(r"Preventing .*|\bjava[\w.]*(?:Exception|Error)\b.*")
_QUOTED = 300  # characters of a robot's own message


class RobotError(EngineError):
    """A robot did not put up a fight that is worth a score. `seat` is 0 if it was our own."""

    seat = 1


class Referee:
    """Follows the log of one battle between `robots`, on Java `java_version`."""

    def __init__(self, robots: Sequence[PackedRobot], java_version: int) -> None:
        self.robots, self.java_version = robots, java_version
        self.round = 0
        self.live = True  # both robots are
        self.faults: tuple[dict[int, str], ...] = {}, {}  # each robot's, by round
        self._crashes: tuple[set[int], ...] = set(), set()  # the rounds in which it was disabled
        self._cause = ""  # the latest exception or refusal in the log

    def hear(self, frame: int, payload: bytes) -> None:
        if frame == Frame.HUNG:
            seat, turns = np.frombuffer(payload)
            raise self._error(int(seat), f"hangs: it took no action in {turns:.0f} turns")
        text = payload.decode(errors="replace")
        if frame == Frame.FAILED:
            raise self._error(self._seat_in(text), f"cannot fight: {text}{self._because()}")
        for line in text.splitlines():
            self._read(line.strip("."))

    def check_crashes(self, rounds: int) -> None:
        """Call it at the end of the battle."""
        for seat, crashes in enumerate(self._crashes):
            if len(crashes) == rounds:
                raise self._error(seat, f"crashed in every round: {self.faults[seat][0]!r}")

    def _read(self, text: str) -> None:
        crashed, expelled = _CRASHED.search(text), _EXPELLED.search(text)
        seat = self._seat_in(text)
        if (crashed or expelled) and text.startswith(PROXY.name):
            raise EngineError(f"the link does not work in this Robocode: {text!r}")
        if expelled and not crashed:
            raise self._error(seat, f"was expelled by Robocode: {expelled[0]}{self._because()}")
        if cause := _CAUSE.search(text):
            self._cause = cause[0][:_QUOTED]
        if self.live and crashed:
            self.faults[seat][self.round] = crashed[1][:_QUOTED]
            self._crashes[seat].add(self.round)
        elif self.live and (stumbled := _STUMBLED.search(text)):
            self.faults[seat].setdefault(self.round, stumbled[0][:_QUOTED])

    def _seat_in(self, text: str) -> int:
        """The robot that a line names first, or else the second. A star marks loose classes."""
        ours, theirs = map(str, self.robots)
        if PROXY.name in (ours, theirs):
            return int(ours == PROXY.name)
        if ours == theirs:
            return int(" (1)" not in text)
        names = "|".join(map(re.escape, sorted([ours, theirs], key=len, reverse=True)))
        named = re.search(names, text.replace("*", ""))
        return int(not named or named[0] != ours)

    def _because(self) -> str:
        return f" ({self._cause!r})" if self._cause else ""

    def _error(self, seat: int, problem: str) -> RobotError:
        robot = self.robots[seat]
        if (needed := robot.java_version()) > self.java_version:
            problem += (
                f". It was built for Java {needed}, and this is Java {self.java_version}: put a "
                f"newer JDK in JAVA_HOME, or compile it with `javac --release {self.java_version}`"
            )
        error = RobotError(f"{robot} {problem}")
        error.seat = seat
        return error
