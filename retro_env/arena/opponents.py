"""An arena's opponents: those of its settings, and any that are asked for later."""

import numbers
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from retro_env.arena.settings import MAX_OPPONENTS, Settings, opponent_name, whole_number
from retro_env.control.bot import Bot
from retro_env.control.names import spelling
from retro_env.control.resolver import POLICY_FILE, BotSpec, find_bot
from retro_env.jit.records import Array


def _identity(spec: BotSpec) -> Any:
    """What makes it the same opponent. A file that has been written again is a new one."""
    if not isinstance(spec, str | os.PathLike):
        return spec
    name = os.fspath(spec)
    for path in (Path(name, POLICY_FILE), Path(name), Path(name.partition("+")[2])):
        if os.path.isfile(path):  # noqa: PTH113
            return name, path.stat().st_mtime_ns, path.stat().st_ino
    return spelling(name), 0, 0


class Opponents:
    """`names` is in the order of the second seat's bots."""

    def __init__(self, settings: Settings) -> None:
        self.names, self._listed = settings.opponent_names, len(settings.opponents)
        self._identities = [_identity(spec) for spec in settings.opponents]

    def checked_weights(self, weights: Any) -> Array:
        try:
            array = np.array(weights, float)
        except (TypeError, ValueError):
            array = np.empty(0)
        if array.shape != (self._listed,) or not ((array >= 0).all() and 0 < array.sum() < np.inf):
            raise ValueError(
                f"Expected {self._listed} finite weights from 0 up, not all 0; got {weights}."
            )
        return array

    def numbers_of(self, specs: Sequence[BotSpec], add: Any) -> list[int]:
        """Each one's place. New ones are given to `add(bots)`; an error leaves all as it was."""
        identities, names = list(self._identities), list(self.names)
        places, bots = [], list[Bot]()
        for spec in specs:
            if isinstance(spec, numbers.Integral):
                places.append(whole_number("An opponent's index", spec, 0, len(self.names) - 1))
                continue
            own = _identity(spec)
            same = (other is own or (type(other) is tuple and other == own) for other in identities)
            places.append(next((n for n, found in enumerate(same) if found), len(identities)))
            if places[-1] == len(identities):
                whole_number("The number of opponents", len(identities) + 1, 1, MAX_OPPONENTS)
                bots.append(find_bot(spec))
                names.append(opponent_name(spec, len(identities)))
                identities.append(own)
        if bots:
            add(bots)
        self._identities, self.names = identities, names
        return places
