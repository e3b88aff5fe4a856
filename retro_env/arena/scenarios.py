"""The options of `reset`, checked: where the tanks start, with what energy, and against whom."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from retro_env.arena.settings import Settings, is_list
from retro_env.control.names import choose
from retro_env.control.resolver import BotSpec
from retro_env.jit.records import Array
from retro_env.sim.duel import check_start

OPTIONS = ("start", "energy", "opponent")
# Minari passes its own option on, and PettingZoo's API test requires that "options" is accepted.
FOREIGN_OPTIONS = ("minari_autoseed", "options")
MIN_START_ENERGY, MAX_START_ENERGY = 0.1, 1000.0


class Options(NamedTuple):
    """For one duel. None leaves a thing as it would be."""

    start: Array = None
    energy: Array = None
    opponent: BotSpec = None


def _check_energy(energy: Any) -> Array:
    pair = list(energy) if is_list(energy) else [energy, energy]
    if len(pair) != 2 or not all(
        isinstance(each, numbers.Real) and MIN_START_ENERGY <= float(each) <= MAX_START_ENERGY
        for each in pair
    ):
        raise ValueError(
            f"energy must be a number, or a pair (ours, the enemy's), from {MIN_START_ENERGY} to "
            f"{MAX_START_ENERGY:g}; got {energy!r}."
        )
    return np.array(pair, float)


def _named(options: Any) -> dict[str, Any]:
    if options is not None and not isinstance(options, Mapping):
        raise ValueError(
            f"options must be a dict with any of {', '.join(OPTIONS)}; got {options!r}."
        )
    own = {name: value for name, value in (options or {}).items() if name not in FOREIGN_OPTIONS}
    return {choose("reset option", name, OPTIONS): value for name, value in own.items()}


def checked_options(options: Any, settings: Settings) -> Options:
    """Of one duel. Its start must fit the smallest field that may be drawn."""
    start, energy, opponent = Options(**_named(options))
    if is_list(opponent):
        raise ValueError(f"One env has one opponent at a time; got {opponent!r}.")
    return Options(
        None if start is None else check_start(start, *settings.field_ranges[:, 0]),
        None if energy is None else _check_energy(energy),
        opponent,
    )


def _depth(value: Any) -> int:
    return 1 + max(map(_depth, value), default=0) if is_list(value) else 0


def options_by_duel(options: Any, duels: int) -> Sequence[Any]:
    """A dict for each duel: from a list of them, or from one whose values may be lists by duel."""
    if is_list(options):
        if len(options) != duels:
            raise ValueError(f"Expected options for each of {duels} duels; got {len(options)}.")
        return options
    columns, depth_of_one = _named(options), {"start": 2, "energy": 1, "opponent": 0}
    energy = columns.get("energy")
    if _depth(energy) == 1 and len(energy) == duels == 2:  # type: ignore[arg-type]
        raise ValueError(
            f"With two envs, energy={energy!r} could be for each tank or for each env. Give a "
            "pair (ours, the enemy's) for each env."
        )
    if _depth(energy) == 1 and len(energy) != 2:  # type: ignore[arg-type]
        depth_of_one["energy"] = 0
    for name, value in columns.items():
        if _depth(value) <= depth_of_one[name]:
            columns[name] = [value] * duels
        elif len(value) != duels:
            raise ValueError(f"Expected one {name}, or one for each of {duels}; got {len(value)}.")
    return [{name: columns[name][duel] for name in columns} for duel in range(duels)]
