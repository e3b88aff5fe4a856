"""What a bot is made of."""

import functools
import inspect
import numbers
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numba

from retro_env.control.mind import OVERRIDES, Mind
from retro_env.control.names import choose
from retro_env.jit.cache import layer_of
from retro_env.jit.decorators import callback
from retro_env.jit.records import Array, Record
from retro_env.jit.user_code import compile_checked
from retro_env.sight.state import Sight
from retro_env.sim.rules import MAX_POWER, MIN_POWER

RADARS = ("lock", "manual")


class NoMemory(Record):
    """The memory of a part that has parameters but remembers nothing."""

    unused: bool


@functools.cache
def record_kinds(function: Callable[..., None]) -> tuple[type[Record], ...]:
    source = getattr(function, "py_func", function)
    if inspect.isfunction(source):
        parameters = inspect.signature(source, eval_str=True).parameters.values()
        extra = [parameter.annotation for parameter in parameters][2:]
        records = all(isinstance(kind, type) and issubclass(kind, Record) for kind in extra)
        if 2 <= len(parameters) <= 4 and records:
            return (Sight, Mind, *extra)
    raise TypeError(
        f"{getattr(source, '__name__', source)} must take (sight, mind[, memory[, parameters]]), "
        "as a function with memory and parameters annotated as Record classes."
    )


@functools.cache
def compiled(function: Callable[..., None]) -> Any:
    """A user's function sets `mind.failed` if it raises.

    It is not cached on disk, since its callees could be anywhere.
    """
    kinds, source = record_kinds(function), getattr(function, "py_func", function)
    arguments = tuple(numba.from_dtype(kind.dtype) for kind in kinds)
    if layer_of(source):
        return callback(source, arguments)
    part, count = compile_checked(source, kinds), len(kinds)
    if part.nopython_signatures[0].return_type != numba.none:
        raise TypeError(
            f"{source.__name__} returns a value, which nothing would read. A part writes its "
            "decision into the mind: mind.command, mind.shot.heading or mind.shot.power."
        )

    def guarded(sight: Sight, mind: Mind, memory: Any, parameters: Any) -> None:
        try:
            part(*(sight, mind, memory, parameters)[:count])
        except Exception:
            mind.failed = True

    return numba.cfunc(numba.void(*(*arguments, numba.int64, numba.int64)[:4]))(guarded)


def _require(value: object, kind: Any, what: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{what}; got {value!r}.")


@dataclass(frozen=True, eq=False)
class Part:
    """One piece of a bot: a function that is compiled, and run in every tick.

    Args:
        function: Takes `(sight, mind)`, then optionally `memory`, then optionally `parameters`.
            Those two are annotated with Record classes. Each duel has its own memory, which is
            zeroed before each battle.
        parameters: One record from `new`, which all duels share.
        waves: False spares the work of following waves, for a part that reads none.
        link: For parameters that hold addresses: it is given them to fill in, in each process.
    """

    function: Callable[..., None]
    parameters: Any = None
    waves: bool = True
    link: Callable[[Any], None] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        wanted = [kind.dtype for kind in record_kinds(self.function)[3:]]
        given = [] if self.parameters is None else [getattr(self.parameters, "dtype", None)]
        if wanted != given or getattr(self.parameters, "size", 1) != 1:
            raise TypeError(
                "A part's parameters must be one record of the class it annotates, from new()."
            )

    @property
    def memory(self) -> type[Record]:
        """The Record class of its memory."""
        return (*record_kinds(self.function), NoMemory)[2]


@dataclass(frozen=True, eq=False)
class Gun:
    """How a bot aims, and how hard it fires.

    Args:
        aim: A part that sets `mind.shot.heading`. Without one, the gun fires head-on.
        power: From 0.1 to 3, or 0 to hold fire, or a part that sets `mind.shot.power`.
        watchful: With False, `aim` runs only in the few ticks before a shot, which is faster.
    """

    aim: Part | None = None
    power: Part | float = 2.0
    watchful: bool = True

    def __post_init__(self) -> None:
        _require(self.aim, Part | None, "A gun's aim is a Part, as in Gun(Part(function))")
        _require(self.power, Part | numbers.Real, "A gun's power is a number or a Part")
        power = self.power
        if not (isinstance(power, Part) or power == 0 or MIN_POWER <= power <= MAX_POWER):
            raise ValueError(f"A gun's power is from 0.1 to 3, or 0 to hold fire; got {power!r}.")


NO_GUN = Gun(power=0.0)


class Host(Protocol):
    """The Python side of a pilot, for all the duels of one seat."""

    def serve(self, seat: Any, duels: Array, memories: Array) -> None:
        """Set the intent in these duels. `memories` has the pilot's, for every duel."""


@dataclass(frozen=True, eq=False)
class Bot:
    """A movement and a gun. The gun is turned and fired for it, and the radar is locked.

    Args:
        movement: A part that sets the driving fields of `mind.command`, or calls `keep_orbit`.
        gun: A `Gun`. Without one, the bot holds its fire.
        pilot: A part that runs last and fills in `mind.intent`, as a trained policy does.
        actions: What the intent decides: "tactical" (the orbit and the shot), "aim" (the
            GuessFactor), "dodge" (the orbit) or "raw" (the whole command).
        radar: With "manual", the radar turns by `mind.intent.command.radar_turn`.
        wants_hints: Whether the pilot reads `mind.hints`.
        host: Makes the Python side of a pilot. `python_bot` sets it.
        user_functions: The names of any compiled functions of the user's that the pilot calls.
    """

    movement: Part | None = None
    gun: Gun = NO_GUN
    pilot: Part | None = None
    actions: str | None = None
    radar: str = "lock"
    wants_hints: bool = False
    host: Callable[[], Host] | None = field(default=None, kw_only=True)
    user_functions: tuple[str, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        _require(self.movement, Part | None, "A bot's movement is a Part, as in Part(function)")
        _require(self.gun, Gun, "A bot's gun is a Gun, as in Gun(Part(function))")
        _require(self.pilot, Part | None, "A bot's pilot is a Part, as in Part(function)")
        object.__setattr__(self, "radar", choose("radar", self.radar, RADARS))
        if self.actions is not None:
            object.__setattr__(self, "actions", choose("actions", self.actions, OVERRIDES))
