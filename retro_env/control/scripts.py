"""Bots in plain Python, called back from the compiled step."""

import ctypes
from collections.abc import Callable

from retro_env.control.bot import Bot
from retro_env.control.mind import Mind
from retro_env.control.names import choose
from retro_env.jit.block_records import woven_at
from retro_env.jit.records import Record
from retro_env.sight.state import Sight
from retro_env.sim.duel import Command, check_command

Script = Callable[[Sight], Command]


class ScriptMemory(Record):
    started: bool


def python_bot(factory: Callable[[], Script], radar: str = "lock") -> Bot:
    """A bot from a class, or any `factory()`, whose instances map a Sight to a Command each tick.

    Every battle gets a new instance. The sight is read-only and changes with the next tick.
    """
    return Bot(actions="raw", radar=choose("radar", radar, ("lock", "manual")), script=factory)


class ScriptHost:
    """Holds one instance of a script for each duel, and whatever it raises."""

    def __init__(self, factory: Callable[[], Script], errors: list[BaseException]) -> None:
        instances: dict[int, Script] = {}

        def run(sight: int, mind: int, memory: int) -> None:
            try:
                state, started = woven_at(mind, Mind), ctypes.c_bool.from_address(memory)
                if not started.value:
                    instances[int(state.serial)], started.value = factory(), True
                command = instances[int(state.serial)](woven_at(sight, Sight, writeable=False))
                state.intent["command"] = check_command(command)
            except BaseException as error:  # it cannot cross compiled code, so it is raised after
                errors[:] = errors[:1] or [error]

        self.instances = instances
        self._callback = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 3)(run)
        self.address = ctypes.cast(self._callback, ctypes.c_void_p).value
