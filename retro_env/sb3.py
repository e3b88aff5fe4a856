"""A native Stable-Baselines3 VecEnv. Importing this imports torch."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from retro_env import ENV_SETTINGS
from retro_env.arena.arena import GAINS
from retro_env.arena.state import SAME_STEP
from retro_env.control.names import choose
from retro_env.envs.base import RENDER_FPS, RENDER_MODES, RESULTS, ArenaInterface
from retro_env.jit.random import state_from
from retro_env.jit.records import Array

GAIN_COUNT = len(GAINS)
QUIET_INFO = {**dict.fromkeys(GAINS, 0.0), "TimeLimit.truncated": False}


class RetroVecEnv(ArenaInterface, VecEnv):
    """The envs are one object, which answers `get_attr` and `env_method` for each of them.

    An episode's last info has what `Monitor` adds, and `is_success` for a win.
    """

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}

    def __init__(
        self,
        n_envs: int,
        *,
        num_threads: int = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        options = {
            "autoreset": SAME_STEP,
            "num_threads": num_threads,
            "max_steps": max_episode_steps,
        }
        arena = self.open_arena(settings, render_mode, n_envs, **options)
        self.num_envs = arena.duels
        VecEnv.__init__(self, arena.duels, arena.observation_space, arena.action_space)
        self.metadata = dict(RetroVecEnv.metadata)
        self._quiet = [QUIET_INFO] * arena.duels
        self._by_shot = arena.settings.actions == "aim"
        self._start = time.time()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        state_from(seed)  # refuses a bad one now, rather than at the next reset
        return super().seed(seed)

    def reset(self) -> Array:
        observations = self.arena.reset(self._seeds)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self.arena.set_actions(actions, self.arena.actions.shape)

    def step_wait(self) -> VecEnvStepReturn:
        arena = self.arena
        observations, ended = arena.step()
        infos: list[dict[str, Any]] = list(map(dict.copy, self._quiet))
        gains = arena.gains
        for place in (gains != 0.0).ravel().nonzero()[0].tolist():
            infos[place // GAIN_COUNT][GAINS[place % GAIN_COUNT]] = gains.item(place)
        if self._by_shot:
            reports = arena.shot_reports["shot"].tolist(), arena.shot_reports["hit_shots"].copy()
            for info, shot, hit_shots in zip(infos, *reports, strict=True):
                info["shot"], info["hit_shots"] = shot, hit_shots
        dones = arena.terminated | arena.truncated
        if ended:
            for index in dones.nonzero()[0].tolist():
                self._add_result(infos[index], index)
        if self.render_mode == "human":
            self.draw()
        return observations, arena.rewards[0].astype(np.float32), dones, infos

    def _add_result(self, info: dict[str, Any], index: int) -> None:
        *result, episode_return, steps, _ = self.arena.results.item(index)
        info.update(zip(RESULTS, result, strict=True))
        info["terminal_observation"] = self.arena.final_observations[index].copy()
        info["TimeLimit.truncated"] = not self.arena.terminated.item(index)
        info["is_success"] = info["outcome"] > 0
        info["episode"] = {"r": episode_return, "l": steps, "t": time.time() - self._start}

    def close(self) -> None:
        self.shut()

    def get_images(self) -> Sequence[Array | None]:
        return [self.draw(duel) for duel in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Array | None:
        return self.draw() if self.render_mode == "human" else super().render(mode)

    def _for_each(self, value: Any, indices: VecEnvIndices) -> list[Any]:
        return [value for _ in self._get_indices(indices)]

    def _require_all(self, indices: VecEnvIndices) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise ValueError("These envs share their attributes, so set them for all at once.")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self._for_each(getattr(self, attr_name), indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices)
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name in ("reset", "step", "seed"):
            raise ValueError(
                f"These envs {method_name} together: call {method_name}() on the VecEnv."
            )
        if method_name == "render":
            return [self.draw(duel) for duel in self._get_indices(indices)]
        self._require_all(indices)
        return self._for_each(getattr(self, method_name)(*args, **kwargs), indices)

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return self._for_each(wrapper_class is Monitor, indices)


def make_vec_env(
    env_id: str = "RetroDuel-v0", n_envs: int = 1, seed: int | None = None, **kwargs: Any
) -> RetroVecEnv:
    """`n_envs` envs with the settings in `kwargs`. Env i is seeded with `seed + i`."""
    env = RetroVecEnv(n_envs, **ENV_SETTINGS[choose("env id", env_id, ENV_SETTINGS)] | kwargs)
    if seed is not None:
        env.seed(seed)
    return env
