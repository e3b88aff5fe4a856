"""Observations: a selection of attributes, each divided by the size of its range."""

import inspect
from collections.abc import Iterator, Sequence

import numpy as np
from gymnasium import spaces

from retro_env.control.mind import Hints, Mind
from retro_env.control.names import choose
from retro_env.jit.arithmetic import clamp
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, load, store
from retro_env.jit.memory import assign, scratch, viewer
from retro_env.jit.records import Array, Record, array, i32, new
from retro_env.sight.attributes import Extras, Targeting, measure, measure_extras
from retro_env.sight.state import Sight


class Attributes(Record):
    targeting: Targeting
    extras: Extras
    hints: Hints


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


RANGES = dict(pair for kind in (Targeting, Extras, Hints) for pair in _ranges(kind))
NAMES = tuple(RANGES)
TARGETING = tuple(dict(_ranges(Targeting)))
HINTS = tuple(dict(_ranges(Hints)))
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
}
HINT_BOT = "champion"  # the bot whose learning the advised attributes show

COUNT, TARGETING_COUNT = len(NAMES), len(TARGETING)
SCALES = np.array([1 / high for _, high in RANGES.values()], np.float32)
LOWS = np.array([low / high for low, high in RANGES.values()], np.float32)
attributes_at, targeting_at = viewer(Attributes), viewer(Targeting)
attribute_space = scratch(np.float32, COUNT)


class Selection(Record):
    count: int
    default: bool  # the targeting set, which needs no gathering
    columns: list[int] = array(i32, COUNT)


def attribute_names(attributes: str | Sequence[str]) -> tuple[str, ...]:
    """The names in a named set, or a list of names, checked."""
    if isinstance(attributes, str):
        return SETS[choose("attribute set", attributes, SETS)]
    if not isinstance(attributes, Sequence | np.ndarray) or not len(attributes):
        raise ValueError(
            f"attributes must be one of {', '.join(SETS)}, or a list of names; got {attributes!r}."
        )
    names = tuple(choose("attribute", name, NAMES) for name in attributes)
    if repeated := [name for name in NAMES if names.count(name) > 1]:
        raise ValueError(f"attributes lists {', '.join(repeated)} more than once.")
    return names


def needs_hints(names: Sequence[str]) -> bool:
    return not set(names).isdisjoint(HINTS)


def select(names: Sequence[str]) -> Selection:
    selection = new(Selection, count=len(names), default=tuple(names) == TARGETING)
    selection.columns[: len(names)] = [NAMES.index(name) for name in names]
    return selection


def observation_space(names: Sequence[str]) -> spaces.Box:
    low = LOWS[[NAMES.index(name) for name in names]]
    return spaces.Box(low, np.ones_like(low), dtype=np.float32)


@routine
def gather(sight: Sight, mind: Mind, selection: Selection, values: Array, out: Array) -> None:
    attributes = attributes_at(values.ctypes.data)
    measure_extras(sight, attributes.extras)
    assign(attributes.hints, mind.hints)
    for index in range(selection.count):
        column = selection.columns[index]
        out[index] = clamp(values[column] * SCALES[column], LOWS[column], 1.0)


@kernel
def present(sight: Sight, mind: Mind, selection: Selection, values: Array, out: Array) -> None:
    """`values` is an `attribute_space` that starts with the measured targeting attributes."""
    if selection.default:
        for start in range(0, TARGETING_COUNT, F32_LANES):
            store(
                out, start, clamp(load(values, start) * load(SCALES, start), load(LOWS, start), 1.0)
            )
    else:
        gather(sight, mind, selection, values, out)


@kernel
def observe(sight: Sight, mind: Mind, selection: Selection, out: Array) -> None:
    """Fill the first `selection.count` items of a contiguous float32 array."""
    values = attribute_space()
    measure(sight, targeting_at(values.ctypes.data))
    present(sight, mind, selection, values, out)
