"""Anything with SB3's `predict` as a bot. One batched call serves all the duels of its seat."""

import copy
import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from retro_env.agents.policies.pilot import bot_of
from retro_env.agents.reference import ReferencePolicy
from retro_env.arena.agent import ActionTaker, AgentBot, PythonParameters, agent_fields, ask_python
from retro_env.jit.records import Array, new
from retro_env.training.models.preprocessing import preprocess
from retro_env.training.models.training_env import TrainingEnv, has_wave_memory, training_env


def _merged(old: Any, fresh: Any, asked: Array) -> Any:
    """`fresh`, with the envs that were not asked as they were in `old`.

    An array has the envs along its second axis if it has three, as SB3's do, or else its first.
    """
    if isinstance(fresh, dict):
        return {key: _merged(old[key], fresh[key], asked) for key in fresh}
    if isinstance(fresh, tuple | list):
        parts = [_merged(*pair, asked) for pair in zip(old, fresh, strict=True)]
        return getattr(fresh, "_make", type(fresh))(parts)
    shape = getattr(fresh, "shape", ())
    axes = [axis for axis, size in enumerate(shape) if size == len(asked)]
    if axes:
        rows = (slice(None),) * (1 if len(shape) == 3 and 1 in axes else axes[0]) + (~asked,)
        fresh[rows] = old[rows]
    return fresh


@dataclass(frozen=True)
class Model:
    """A user's object, which a copy of its env shares: its weights may be training still."""

    value: Any
    deterministic: bool

    def __deepcopy__(self, memo: Any) -> "Model":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """An SB3 algorithm holds its env and its buffers, and its policy is all that plays."""
        value = self.value
        stock = getattr(value.predict, "__module__", "").startswith("stable_baselines3.")
        return Model, (
            value.policy if stock and hasattr(value, "get_env") else value,
            self.deterministic,
        )


class ModelHost:
    """The model always gets a row for every duel, in the same order, so that it may keep state."""

    def __init__(self, model: Model, env: TrainingEnv) -> None:
        self._model, self._steps, self._size = model, env.steps, len(env.settings.observed)
        self._taker = ActionTaker(env.settings)
        self._state: Any = None
        self._stacks: dict[int, Array] = {}
        self._observations: Array = None

    def serve(self, seat: Any, duels: Array, memories: Array) -> None:
        count, clocks = len(memories), memories["clock"]["episode_start"]
        if self._observations is None:
            self._observations = np.zeros((count, self._size), np.float32)
        self._observations[duels] = memories["observation"][duels, : self._size]
        asked = np.zeros(count, bool)
        asked[duels] = True
        starts = clocks & asked
        inputs, stacks = preprocess(self._steps, self._observations.copy(), starts, self._stacks)
        everyone = len(duels) == count
        before = self._state if everyone else copy.deepcopy(self._state)
        actions, state = self._model.value.predict(
            inputs, state=self._state, episode_start=starts, deterministic=self._model.deterministic
        )
        if not everyone:
            state = state if before is None else _merged(before, state, asked)
            for place, frames in self._stacks.items():
                stacks[place][~asked] = frames[~asked]
        if np.shape(actions)[:1] != (count,):
            raise ValueError(
                f"predict was given {count} observations, and must return an action for each; "
                f"got shape {np.shape(actions)}."
            )
        self._taker.take(seat, duels, np.asarray(actions)[duels])
        self._state, self._stacks, clocks[duels] = state, stacks, False


def bot_in_python(model: Any, env: TrainingEnv, deterministic: bool) -> AgentBot:
    if has_wave_memory(model):  # which is kept only inside the step
        from retro_env.training.models.conversion import policy_of  # which imports torch

        return bot_of(policy_of(model, env, sample=not deterministic))
    host = functools.partial(ModelHost, Model(model, deterministic), env)
    fields = agent_fields(env.settings, ask_python, new(PythonParameters))
    return replace(AgentBot(**fields), host=host)


def model_bot(model: Any, deterministic: bool = True, env: Any = None, **settings: Any) -> AgentBot:
    """`env` and `settings` say what it was trained in, where the model itself does not."""
    if isinstance(model, ReferencePolicy):
        raise ValueError(
            "A ReferencePolicy answers only for the env that it was made for: give its bot, "
            f"{model.name!r}, instead."
        )
    try:
        return bot_in_python(model, training_env(model, env, **settings), deterministic)
    except ValueError as fault:
        raise ValueError(f"{type(model).__name__} cannot play: {fault}") from None
