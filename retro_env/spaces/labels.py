"""Spaces that carry their env's settings, so that these travel with any model that saves them.

Stable-Baselines3 pickles a model's spaces, and also writes their attributes out as JSON. Saved
models name these classes by their module, so it must not move.
"""

from typing import Any

from gymnasium import spaces

# The settings that decide what a policy's inputs and actions mean.
DECISIVE = ("attributes", "actions", "radar", "frame_skip", "episode", "movement", "power")


class Labelled:
    """It equals any space that a plain one would.

    A model keeps the spaces of its first env, even if it goes on to train in another. All that SB3
    does with the new env's spaces is to compare them with those, so the comparison notes which
    settings can no longer be trusted.
    """

    retro_settings: dict[str, Any]
    retro_doubts: list[str]

    def __eq__(self, other: object) -> bool:
        equal = super().__eq__(other)
        if equal and isinstance(other, Labelled):
            own, others = self.retro_settings, other.retro_settings
            differing = {name for name in DECISIVE if own.get(name) != others.get(name)}
            self.retro_doubts = sorted(differing.union(self.retro_doubts))
        return equal


class Box(Labelled, spaces.Box):
    pass


class Discrete(Labelled, spaces.Discrete):
    pass


class MultiDiscrete(Labelled, spaces.MultiDiscrete):
    pass


def labelled(space: spaces.Space, settings: dict[str, Any]) -> Any:
    kinds = {spaces.Box: Box, spaces.Discrete: Discrete, spaces.MultiDiscrete: MultiDiscrete}
    copy: Any = object.__new__(kinds[type(space)])
    vars(copy).update(vars(space), retro_settings=settings, retro_doubts=[])
    return copy
