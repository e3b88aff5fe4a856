"""Attributes by name: the built-in ones, their named sets, and those that users register."""

import functools
import inspect
import math
import numbers
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from retro_env.control.mind import Hints, Mind
from retro_env.control.names import choose, spelling
from retro_env.jit.records import Record
from retro_env.jit.user_code import compile_checked
from retro_env.sight.attributes import Controls, Extras, Targeting
from retro_env.sight.state import Sight

MAX_ATTRIBUTES = 256  # in one observation
MAX_MAGNITUDE = 1e30  # of a range's ends, which must fit a float32


@dataclass(frozen=True)
class Attribute:
    """One value of an observation. A built-in one has no `function`."""

    name: str
    low: float
    high: float
    function: Callable[[Sight], float] | None = None

    @property
    def size(self) -> float:
        """What it is divided by, to bring it within [-1, 1]."""
        return max(abs(self.low), abs(self.high))


def _ranges(kind: type[Record], prefix: str = "") -> Iterator[tuple[str, tuple[float, float]]]:
    for field, annotation in inspect.get_annotations(kind).items():
        declared = vars(kind).get(field)
        count = declared.shape[0] if declared else 0
        item = declared.item if declared else annotation
        for name in [f"{field}_{index}" for index in range(count)] or [field]:
            if isinstance(item, type):
                yield from _ranges(item, f"{prefix}{name}_")
            else:
                yield prefix + name, annotation.__metadata__[-2:]


RANGES = dict(pair for kind in (Targeting, Extras, Hints, Controls) for pair in _ranges(kind))
NAMES = tuple(RANGES)
TARGETING = tuple(dict(_ranges(Targeting)))
HINTS = tuple(dict(_ranges(Hints)))
CONTROLS = tuple(dict(_ranges(Controls)))
PERCEPTUAL = (
    "distance",
    "gun_heat",
    "gun_bearing",
    "radar_bearing",
    "enemy_flight_time",
    "enemy_mea_ahead",
    "enemy_mea_behind",
    *(
        f"{tank}_{name}"
        for tank in ("enemy", "own")
        for name in (
            *("lateral_velocity", "advancing_velocity", "velocity", "heading_sin", "heading_cos"),
            *("wall_ahead", "wall_behind", "wall_distance", "energy"),
        )
    ),
)
SETS = {
    "targeting": TARGETING,
    "perceptual": PERCEPTUAL,
    "adaptive": (*TARGETING, "hit_rate", "enemy_hit_rate", *HINTS),
    "controls": CONTROLS,
}
HINT_BOT = "champion"  # whose learning the hints show
ATTRIBUTES = {name: Attribute(name, low, high) for name, (low, high) in RANGES.items()}


@functools.cache
def compiled_attribute(function: Callable[[Sight], float]) -> Any:
    """As `(sight, mind, out)`. It sets `mind.failed` if the function raises or gives NaN."""
    measure = compile_checked(function, [Sight])
    result = measure.nopython_signatures[0].return_type
    if not isinstance(result, numba.types.Float | numba.types.Integer | numba.types.Boolean):
        raise TypeError(f"{function.__name__} must return one number; it returns {result}.")

    def guarded(sight: Sight, mind: Mind, out: Any) -> None:
        try:
            out[0] = measure(sight)
        except Exception:
            out[0] = np.nan
        mind.failed |= np.isnan(out[0])

    records = (numba.from_dtype(kind.dtype) for kind in (Sight, Mind))
    return numba.cfunc(numba.void(*records, numba.types.CPointer(numba.float32)))(guarded)


def register_attribute(
    name: str, function: Callable[[Sight], float], low: float, high: float
) -> None:
    """Add an attribute of your own, which `attributes=` can then list by name.

    It is compiled into the step, and observed as the built-in ones are: clipped to its range, and
    divided by whichever end of that is further from 0. Envs made earlier keep what they had.

    Args:
        name: Any name that no built-in attribute or set has.
        function: Takes a `Sight` and returns a number, in Numba's subset of Python.
        low, high: Its range.
    """
    if not isinstance(name, str) or not spelling(name) or "," in name:
        raise ValueError(f"An attribute's name is text without commas; got {name!r}.")
    if spelling(name) in map(spelling, [*NAMES, *SETS]):
        raise ValueError(f"{name!r} already names a built-in attribute or set; choose another.")
    ends = all(isinstance(end, numbers.Real) and abs(end) < MAX_MAGNITUDE for end in (low, high))
    if not ends or not low < high or math.isclose(low, high, abs_tol=1 / MAX_MAGNITUDE):
        raise ValueError(
            f"low and high must be finite, with low below high; got {low!r}, {high!r}."
        )
    source = getattr(function, "py_func", function)
    if not inspect.isfunction(source) or len(inspect.signature(source).parameters) != 1:
        raise TypeError(f"An attribute is a function of one argument, the sight; got {function!r}.")
    compiled_attribute(source)
    name = next((known for known in ATTRIBUTES if spelling(known) == spelling(name)), name.strip())
    ATTRIBUTES[name] = Attribute(name, float(low), float(high), source)


def _attribute(name: str | Attribute) -> Attribute:
    if isinstance(name, Attribute):
        return name
    if isinstance(name, str) and name in ATTRIBUTES:
        return ATTRIBUTES[name]
    try:
        return ATTRIBUTES[choose("attribute", name, ATTRIBUTES)]
    except ValueError as error:
        first, _, choices = str(error).partition(" Choose from")
        advice = "If it is your own, call retro_env.register_attribute first."
        raise ValueError(f"{first} {advice} Choose from{choices}") from None


def find_attributes(names: str | Sequence[str | Attribute]) -> tuple[Attribute, ...]:
    """Those of a named set, or of a list of names."""
    if isinstance(names, str):
        names = SETS[choose("attribute set", names, SETS)]
    if not isinstance(names, Sequence | np.ndarray) or not 0 < len(names) <= MAX_ATTRIBUTES:
        raise ValueError(
            f"attributes must be one of {', '.join(SETS)}, or a list of 1 to {MAX_ATTRIBUTES} "
            f"names; got {names!r:.200}."
        )
    listed = [
        SETS.get(spelling(name), [name]) if isinstance(name, str) else [name] for name in names
    ]
    found = tuple(_attribute(name) for group in listed for name in group)
    if repeated := [name for name, count in Counter(a.name for a in found).items() if count > 1]:
        raise ValueError(f"attributes lists {', '.join(repeated)} more than once.")
    if len(found) > MAX_ATTRIBUTES:
        raise ValueError(f"An observation has at most {MAX_ATTRIBUTES} attributes.")
    return found


def attribute_names(names: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(attribute.name for attribute in find_attributes(names))
