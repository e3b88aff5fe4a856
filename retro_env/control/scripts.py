"""Bots in plain Python. The compiled step pauses for them in every tick."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from retro_env.control.bot import Bot, Part
from retro_env.control.mind import AT_ONCE, Mind
from retro_env.jit.block_records import BLOCK_SIZE
from retro_env.jit.records import Array, Record
from retro_env.sight.state import Sight
from retro_env.sim.duel import Command, check_command

Script = Callable[[Sight], Command]


class ScriptMemory(Record):
    started: bool  # this battle has its instance


def wait_for_script(sight: Sight, mind: Mind, memory: ScriptMemory) -> None:
    mind.waiting = AT_ONCE


def python_bot(factory: Callable[[], Script], radar: str = "lock") -> Bot:
    """Make a bot from a class in plain Python, whose instances map a Sight to a Command.

    Every battle gets a new instance, which is called in every tick. The sight is read-only, and
    changes with the next tick. Whatever the instance raises comes out of `step` or `reset`.

    Args:
        factory: The class, or any function that makes an instance without arguments.
        radar: "lock" keeps the radar on the enemy, and "manual" obeys the command's `radar_turn`.
    """
    if not callable(factory):
        raise TypeError(f"A Python bot is a class, or a function that makes one; got {factory!r}.")
    host = functools.partial(ScriptHost, factory)
    return Bot(pilot=Part(wait_for_script), actions="raw", radar=radar, host=host)


class ScriptHost:
    """Holds one instance of a script for each duel."""

    def __init__(self, factory: Callable[[], Script]) -> None:
        self._factory = factory
        self._instances: dict[int, Script] = {}
        self._views: dict[int, Sight] = {}

    def serve(self, seat: Any, duels: Array, memories: Array) -> None:
        for duel in duels[~memories["started"][duels]].tolist():
            self._instances[duel], memories["started"][duel] = self._factory(), True
        commands = []
        for duel in duels.tolist():
            if duel not in self._views:
                self._views[duel] = seat.sights.record(duel, False)
            commands.append(check_command(self._instances[duel](self._views[duel])))
        intended, places = seat.minds.columns["intent"]["command"], np.divmod(duels, BLOCK_SIZE)
        for name, values in zip(Command._fields, zip(*commands, strict=True), strict=False):
            intended[name][places] = values

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_views": {}}
