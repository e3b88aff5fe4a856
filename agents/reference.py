"""Any bot as a policy."""

from typing import Any

import gymnasium as gym
import numpy as np

from retro_env.arena.settings import Settings
from retro_env.control.resolver import BotSpec, find_bot
from retro_env.envs.base import ArenaInterface
from retro_env.jit.records import Array


def _has_a_seat(env: Any) -> bool:
    if isinstance(env, ArenaInterface):
        return not env.settings.self_play
    if isinstance(env, gym.vector.SyncVectorEnv | gym.vector.AsyncVectorEnv):
        return all(env.call("has_wrapper_attr", "seat_reference"))
    return hasattr(env, "env_method") and env.has_attr("seat_reference")


class ReferencePolicy:
    """A bot in the agent's seat of `env`, with Stable-Baselines3's `predict`.

    The bot sees every tick that the agent's robot does, whoever acts, so it can also label another
    policy's states. It answers for the env's present state, and not for the observation passed.

    Args:
        name: Any bot or policy.
        env: A single, vector or SB3 env of ours, wrapped or not.
    """

    def __init__(self, name: BotSpec, env: Any) -> None:
        self.name, self._env = name, getattr(env, "unwrapped", env)
        find_bot(name)  # an error in a subprocess would end it
        if not _has_a_seat(self._env):
            raise TypeError(
                "A ReferencePolicy needs one of retro-env's environments, with one open seat; "
                f"got {env!r}."
            )
        self._ask("seat_reference")

    @property
    def settings(self) -> Settings:
        """Those of its env."""
        env = self._env
        if isinstance(env, ArenaInterface):
            return env.settings
        return env.get_attr("settings")[0]

    def _ask(self, method: str) -> list[Any]:
        """The answer of each arena behind the env."""
        env = self._env
        if isinstance(env, ArenaInterface):
            return [getattr(env, method)(self.name)]
        if isinstance(env, gym.vector.SyncVectorEnv | gym.vector.AsyncVectorEnv):
            return list(env.call(method, self.name))
        return env.env_method(method, self.name)

    def predict(
        self,
        observation: Any = None,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Array, Any]:
        """The action nearest to what the bot would do now, and `state` as it was given."""
        actions = np.concatenate(self._ask("reference_actions"))
        single = isinstance(self._env, gym.Env) and np.ndim(observation) < 2
        return (actions[0] if single else actions), state
