"""What observation wrappers do, as steps that run on a batch outside their env."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from retro_env.jit.records import Array


@dataclass(frozen=True)
class Normalise:
    """`statistics` has `mean` and `var`, and is read afresh, since training may still move it."""

    statistics: Any
    epsilon: float
    clip: float = np.inf

    @property
    def deviation(self) -> Array:
        return np.sqrt(self.statistics.var + self.epsilon)

    def __call__(self, observations: Array) -> Array:
        scaled = (observations - self.statistics.mean) / self.deviation
        return np.clip(scaled, -self.clip, self.clip).astype(np.float32)


@dataclass(frozen=True)
class Transform:
    """Any function of one observation."""

    function: Callable[[Any], Any]

    def __call__(self, observations: Array) -> Any:
        rows = [self.function(row) for row in observations]
        if isinstance(rows[0], dict):
            return {key: np.array([row[key] for row in rows]) for key in rows[0]}
        return np.array(rows)


@dataclass(frozen=True)
class Stack:
    """The latest `count` observations, the oldest first: end to end if `flat`, or else as rows.

    An episode starts with `padding` in the older places, or without one its first observation.
    """

    count: int
    padding: Array | None
    flat: bool

    def push(self, frames: Array | None, observations: Array, starts: Array) -> Array:
        """The frames after this step, of shape (envs, count, ...)."""
        newest = observations[:, None]
        first = newest if self.padding is None else np.zeros_like(newest) + self.padding
        older = np.repeat(first, self.count - 1, axis=1)
        if frames is not None:
            older[~starts] = frames[~starts, 1:]
        return np.concatenate([older, newest], axis=1)

    def shaped(self, frames: Array) -> Array:
        return np.concatenate(frames.swapaxes(0, 1), axis=-1) if self.flat else frames


Step = Normalise | Transform | Stack


def preprocess(
    steps: tuple[Step, ...], observations: Array, starts: Array, stacks: dict[int, Array]
) -> tuple[Any, dict[int, Array]]:
    """What the model is given, and the frames of each Stack, by its place among the steps."""
    after = {}
    for place, step in enumerate(steps):
        if isinstance(step, Stack):
            after[place] = step.push(stacks.get(place), observations, starts)
            observations = step.shaped(after[place])
        else:
            observations = step(observations)
    return observations, after
