"""Checking actions, and passing them to and from a mode's kernels, which are called by address."""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from gymnasium import spaces

from retro_env.control.mind import Mind
from retro_env.control.program import minds_at, sights_at
from retro_env.jit.annotations import Block
from retro_env.jit.arithmetic import clamp, rint
from retro_env.jit.block_records import WORD_BYTES
from retro_env.jit.blocks import active_lanes, mask_of, masked, row_viewer
from retro_env.jit.decorators import callback, entry, kernel
from retro_env.jit.lanes import bits
from retro_env.jit.memory import address_of, array_at, call, viewer
from retro_env.jit.records import CACHE_LINE, Array, Record, array, new
from retro_env.sight.state import Sight
from retro_env.spaces.actions import (
    CONTINUOUS,
    MAX_ACTION,
    RADAR_REACH,
    RADAR_TURNS,
    ActionMode,
    choice,
    closest,
)

_RADAR_TURNS = tuple(RADAR_TURNS.tolist())


class Action(Record):
    values: list[float] = array(float, MAX_ACTION)


class Decoder(Record):
    """An ActionMode, as compiled code holds it."""

    function: int  # the address of its `decode`
    length: int  # of an action
    choices: list[int] = array(int, MAX_ACTION)
    manual_radar: bool


actions_at, sight_at, mind_at = row_viewer(Action), viewer(Sight), viewer(Mind)


@functools.cache
def _compiled_decode(decode: Callable[..., None]) -> Any:
    def decode_block(sights: int, minds: int, lanes: int, actions: int, stride: int) -> None:
        intent = masked(minds_at(minds).intent, mask_of(lanes))
        decode(actions_at(actions, stride).values, sights_at(sights), intent)

    return callback(decode_block, (numba.int64,) * 5)


@functools.cache
def compiled_encode(encode: Callable[..., None]) -> Any:
    def encode_one(sight: int, mind: int, action: int) -> None:
        encode(sight_at(sight), mind_at(mind), array_at(action, MAX_ACTION, np.float64))

    return callback(encode_one, (numba.int64,) * 3)


def decoder_for(mode: ActionMode, radar: str) -> Decoder:
    choices, function = mode.choices_with(radar), _compiled_decode(mode.decode).address
    decoder = new(Decoder, function=function, length=len(choices), manual_radar=radar == "manual")
    decoder.choices[: len(choices)] = choices
    return decoder


@kernel
def take_actions(
    decoder: Decoder, actions: int, stride: int, sight: Block[Sight], mind: Block[Mind]
) -> None:
    """Set the active lanes' intents. `actions` is the address of a valid row for every lane."""
    lanes = bits(active_lanes(mind))
    call(decoder.function, (address_of(sight), address_of(mind), lanes, actions, stride))
    if decoder.manual_radar:
        value, command = actions_at(actions, stride).values[decoder.length - 1], mind.intent.command
        if decoder.choices[0] == CONTINUOUS:
            command.radar_turn = clamp(value, -1.0, 1.0) * RADAR_REACH
        else:
            command.radar_turn = choice(_RADAR_TURNS, value)


@kernel
def take_action(decoder: Decoder, action: Array, sight: Sight, mind: Mind) -> None:
    """The same for one duel, as the only active lane of its block."""
    offset = address_of(mind) % CACHE_LINE
    minds = masked(minds_at(address_of(mind) - offset), mask_of(1 << offset // WORD_BYTES))
    take_actions(decoder, address_of(action), 0, sights_at(address_of(sight) - offset), minds)


@kernel
def write_action(decoder: Decoder, encode: int, sight: Sight, mind: Mind, action: Array) -> None:
    """The action nearest to `mind.command`. `encode` is an address from `compiled_encode`."""
    call(encode, (address_of(sight), address_of(mind), address_of(action)))
    continuous, turn = decoder.choices[0] == CONTINUOUS, mind.command.radar_turn
    if decoder.manual_radar:
        action[decoder.length - 1] = (
            turn / RADAR_REACH if continuous else closest(RADAR_TURNS, turn)
        )
    if continuous:
        for index in range(decoder.length):
            action[index] = clamp(action[index], -1.0, 1.0)


@kernel
def all_valid(values: Array, choices: Array) -> bool:
    """Whether each value is one of its number of choices, or any number but NaN if CONTINUOUS."""
    valid = True
    for index in range(len(values)):
        value, count = values[index], choices[index]
        chosen = (value >= 0.0) & (value < count) & (rint(value) == value)
        valid &= chosen | ((count == CONTINUOUS) & (value == value))
    return valid


@entry
def _first_invalid(rows: Array, choices: Array) -> int:
    for row in range(len(rows)):
        if not all_valid(rows[row], choices):
            return row
    return -1


def as_numbers(actions: Any, shape: tuple[int, ...], space: spaces.Space) -> Array:
    """`actions` as an array, if it holds numbers and has this shape."""
    try:
        array = np.asarray(actions)
    except ValueError:  # ragged
        array = np.empty(0, object)
    if array.shape != shape or array.dtype.kind not in "iufb":
        raise ValueError(
            f"Expected numbers of shape {shape} as the action, for {space}; got "
            f"{array.dtype} of shape {array.shape}."
        )
    return array


def check_actions(actions: Array, decoder: Decoder, space: spaces.Space) -> Array:
    """The actions as rows of floats, or an error that names the first invalid one."""
    rows = np.array(actions, float, order="C").reshape(-1, decoder.length)
    row = _first_invalid(rows, np.array(decoder.choices, float))
    if row < 0:
        return rows
    which = f" of env {row}" if len(rows) > 1 else ""
    action = np.array2string(rows[row].reshape(space.shape or ()), formatter={"all": "{:g}".format})
    cause = "holds NaN" if np.isnan(rows[row]).any() else "is out of range"
    raise ValueError(f"The action{which}, {action}, {cause}; the space is {space}.")
