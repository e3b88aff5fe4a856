"""What a bot is made of."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numba

from retro_env.control.mind import Mind
from retro_env.jit.cache import layer_of
from retro_env.jit.decorators import callback
from retro_env.jit.records import Record
from retro_env.sight.state import Sight


class NoMemory(Record):
    """For a part that has parameters but remembers nothing."""

    unused: bool


@functools.cache
def record_kinds(function: Callable[..., None]) -> tuple[type[Record], ...]:
    source = getattr(function, "py_func", function)
    parameters = inspect.signature(source, eval_str=True).parameters.values()
    extra = [parameter.annotation for parameter in parameters][2:]
    records = all(isinstance(kind, type) and issubclass(kind, Record) for kind in extra)
    if not 2 <= len(parameters) <= 4 or not records:
        raise TypeError(
            f"{source.__name__} must take (sight, mind[, memory[, parameters]]), with memory and "
            "parameters annotated as Record classes."
        )
    return (Sight, Mind, *extra)


@functools.cache
def compiled(function: Callable[..., None]) -> Any:
    """A user's function may allocate, has its indices checked, and sets `mind.failed` if it raises.

    It is not cached, since its callees could be anywhere.
    """
    arguments = tuple(numba.from_dtype(kind.dtype) for kind in record_kinds(function))
    source = getattr(function, "py_func", function)
    if layer_of(source):
        return callback(source, arguments)
    part, count = numba.njit(source, error_model="numpy", boundscheck=True), len(arguments)
    part.compile(arguments)

    def guarded(sight: Sight, mind: Mind, memory: Any, parameters: Any) -> None:
        try:
            part(*(sight, mind, memory, parameters)[:count])
        except Exception:
            mind.failed = True

    return numba.cfunc(numba.void(*(*arguments, numba.int64, numba.int64)[:4]))(guarded)


@dataclass(frozen=True, eq=False)
class Part:
    """A function `(sight, mind[, memory[, parameters]])`, compiled and run every tick.

    `memory` is zeroed before each battle and `parameters` is shared by all duels; the function's
    annotations give their Record classes. `waves=False` spares the work of following waves, for a
    part that reads none.
    """

    function: Callable[..., None]
    parameters: Any = None
    waves: bool = True

    def __post_init__(self) -> None:
        wanted = [kind.dtype for kind in record_kinds(self.function)[3:]]
        if wanted != ([] if self.parameters is None else [self.parameters.dtype]):
            raise TypeError("A part's parameters must be one record of the class it annotates.")

    @property
    def memory(self) -> type[Record]:
        return (*record_kinds(self.function), NoMemory)[2]


@dataclass(frozen=True, eq=False)
class Gun:
    """`aim` sets `mind.shot.heading`. `power` is fixed, or a part that sets `mind.shot.power`.

    With `watchful=False`, `aim` runs only while `mind.shot.soon`.
    """

    aim: Part | None = None
    power: Part | float = 2.0
    watchful: bool = True


NO_GUN = Gun(power=0.0)


@dataclass(frozen=True, eq=False)
class Bot:
    """`movement` sets the driving fields of `mind.command`; gun and radar are worked for it.

    A `pilot` runs last and fills in `mind.intent`, which overrules the other parts as the action
    mode `actions` says. With `script`, the pilot is Python: see `retro_env.python_bot`.
    """

    movement: Part | None = None
    gun: Gun = NO_GUN
    pilot: Part | None = None
    actions: str | None = None
    radar: str = "lock"
    wants_hints: bool = False  # the pilot reads `mind.advice`
    script: Callable[[], Callable[[Sight], Any]] | None = field(default=None, kw_only=True)
