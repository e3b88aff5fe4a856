"""Observations: a selection of attributes, each clipped to its range and brought within [-1, 1]."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces

from retro_env.control.mind import Hints, Mind
from retro_env.jit.arithmetic import clamp
from retro_env.jit.blocks import row_bytes
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, load, store
from retro_env.jit.memory import address_of, assign, call, scratch, viewer
from retro_env.jit.records import Array, Record, array, f32, i32, new
from retro_env.sight.attributes import (
    Controls,
    Extras,
    Targeting,
    measure,
    measure_controls,
    measure_extras,
)
from retro_env.sight.state import Sight
from retro_env.spaces.attributes import (
    CONTROLS,
    MAX_ATTRIBUTES,
    NAMES,
    TARGETING,
    Attribute,
    compiled_attribute,
)


class Attributes(Record):
    """Every built-in attribute, in the order of NAMES."""

    targeting: Targeting
    extras: Extras
    hints: Hints
    controls: Controls


class Selection(Record):
    scales: list[float] = array(f32, MAX_ATTRIBUTES)
    lows: list[float] = array(f32, MAX_ATTRIBUTES)
    highs: list[float] = array(f32, MAX_ATTRIBUTES)
    columns: list[int] = array(i32, MAX_ATTRIBUTES)  # among the built-in attributes
    functions: list[int] = array(int, MAX_ATTRIBUTES)  # or the address of a user's
    count: int
    # How many of the first are the targeting set's first, in whole vectors, and need no gathering.
    in_order: int
    needs_more: bool  # than the targeting set
    needs_controls: bool


VALUES = row_bytes(Attributes.dtype.itemsize) // 4  # the float32 room for them all
attributes_at, targeting_at = viewer(Attributes), viewer(Targeting)
attribute_space = scratch(np.float32, VALUES)


def observation_space(attributes: Sequence[Attribute]) -> spaces.Box:
    ends = [(each.low / each.size, each.high / each.size) for each in attributes]
    low, high = np.array(ends, np.float32).T
    return spaces.Box(low, high, dtype=np.float32)


def select(attributes: Sequence[Attribute]) -> Selection:
    count, space = len(attributes), observation_space(attributes)
    selection = new(Selection, count=count)
    selection.scales[:count] = [1 / each.size for each in attributes]
    selection.lows[:count], selection.highs[:count] = space.low, space.high
    for index, each in enumerate(attributes):
        if each.function:
            selection.functions[index] = compiled_attribute(each.function).address
        else:
            selection.columns[index] = NAMES.index(each.name)
    selection.needs_more = max(selection.columns) >= len(TARGETING)
    selection.needs_controls = any(each.name in CONTROLS for each in attributes)
    same = [each.name == name for each, name in zip(attributes, TARGETING, strict=False)]
    selection.in_order = [*same, False].index(False) // F32_LANES * F32_LANES
    return selection


@routine
def gather(sight: Sight, mind: Mind, selection: Selection, values: Array, out: Array) -> None:
    if selection.needs_more:
        attributes = attributes_at(values.ctypes.data)
        measure_extras(sight, attributes.extras)
        assign(attributes.hints, mind.hints)
        if selection.needs_controls:
            measure_controls(sight, attributes.controls)
    for index in range(selection.in_order, selection.count):
        value = values[selection.columns[index]]
        if selection.functions[index]:
            place = address_of(out[index:])
            call(selection.functions[index], (address_of(sight), address_of(mind), place))
            value = out[index]
        value *= selection.scales[index]
        out[index] = clamp(value, selection.lows[index], selection.highs[index])


@kernel
def normalise(sight: Sight, mind: Mind, selection: Selection, values: Array, out: Array) -> None:
    """`values` is an `attribute_space` that starts with the measured targeting attributes."""
    for start in range(0, selection.in_order, F32_LANES):
        scaled = load(values, start) * load(selection.scales, start)
        store(out, start, clamp(scaled, load(selection.lows, start), load(selection.highs, start)))
    if selection.in_order < selection.count:
        gather(sight, mind, selection, values, out)


@kernel
def observe(sight: Sight, mind: Mind, selection: Selection, out: Array) -> None:
    """Fill the first `selection.count` items of a contiguous float32 array."""
    values = attribute_space()
    measure(sight, targeting_at(values.ctypes.data))
    normalise(sight, mind, selection, values, out)
