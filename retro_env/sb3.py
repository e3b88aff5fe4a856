"""A native Stable-Baselines3 VecEnv. Importing this imports torch."""

import operator
import time
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
from stable_baselines3.common import env_util
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from retro_env import ENV_SETTINGS
from retro_env.arena.arena import COMPONENTS
from retro_env.arena.scenarios import checked_options, options_by_duel
from retro_env.arena.settings import Settings
from retro_env.arena.state import SAME_STEP, Result
from retro_env.control.names import choose, spelling
from retro_env.envs.base import METADATA, RESULTS, ArenaInterface
from retro_env.envs.vector import reset_rows
from retro_env.jit.random import state_from
from retro_env.jit.records import Array, fields_of

QUIET_INFO = {**dict.fromkeys(COMPONENTS, 0.0), "TimeLimit.truncated": False}
COMPONENT_COUNT = len(COMPONENTS)
RESULT_FIELDS = tuple(fields_of(Result))
shown_results = operator.itemgetter(*map(RESULT_FIELDS.index, RESULTS))
episode_totals = operator.itemgetter(*map(RESULT_FIELDS.index, ("episode_return", "steps")))


class RetroVecEnv(ArenaInterface, VecEnv):
    """The envs are one object, which answers `get_attr` and `env_method` for each of them.

    An episode's last info has what `Monitor` adds, and `is_success` for a win. The arguments are
    those of `RetroVectorEnv`. `make_vec_env` makes one.
    """

    metadata: dict[str, Any] = METADATA

    def __init__(
        self,
        n_envs: int,
        *,
        num_threads: int = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        render_view: str = "full",
        **settings: Any,
    ) -> None:
        arena = self._open(
            Settings.from_keywords(settings),
            render_mode,
            render_view,
            n_envs,
            autoreset=SAME_STEP,
            num_threads=num_threads,
            max_steps=max_episode_steps,
        )
        self._arguments |= {"num_threads": num_threads, "max_episode_steps": max_episode_steps}
        self.num_envs = arena.rows
        VecEnv.__init__(self, arena.rows, *self.settings.spaces())
        self.metadata = self._metadata()
        self._quiet, self._per_shot = [QUIET_INFO] * arena.rows, self.settings.mode.per_shot
        self._start, self._next_options = time.time(), None

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        state_from(seed)  # refuses a bad one now, rather than at the next reset
        return super().seed(seed)

    def set_options(self, options: list[dict] | dict | None = None) -> None:
        """Give the next `reset` options, as `RetroEnv.reset` takes them: one dict, or one each."""
        if isinstance(options, list) and len(options) == self.num_envs:
            options = options[:: self.num_envs // self.arena.duels]
        by_duel = [
            checked_options(o, self.settings) for o in options_by_duel(options, self.arena.duels)
        ]
        self._next_options = [each._asdict() for each in by_duel]  # type: ignore[assignment]

    def reset(self) -> Array:
        options, self._next_options = self._next_options, None
        observations = reset_rows(self.arena, self._seeds, None, options)
        self._reset_seeds()
        return observations

    def step(self, actions: Array) -> VecEnvStepReturn:
        with self.arena.lock:
            self.arena.set_actions(actions, self.arena.actions.shape)
            return self.step_wait()

    def step_async(self, actions: Array) -> None:
        with self.arena.lock:
            self.arena.set_actions(actions, self.arena.actions.shape)

    def step_wait(self) -> VecEnvStepReturn:
        arena = self.arena
        with arena.lock:
            observations, ended = arena.step()
            infos: list[dict[str, Any]] = list(map(dict.copy, self._quiet))
            rewards, dones, scored = arena.summarise()
            numbers = arena.numbers[self.num_envs :]
            for place in scored:
                info = infos[place // COMPONENT_COUNT]
                info[COMPONENTS[place % COMPONENT_COUNT]] = numbers[place]
            if self._per_shot:
                reports = (
                    arena.shot_reports["shot"].tolist(),
                    arena.shot_reports["hit_shots"].copy(),
                )
                for info, shot, hit_shots in zip(infos, *reports, strict=True):
                    info["shot"], info["hit_shots"] = shot, hit_shots
            if ended:
                for index in dones.nonzero()[0].tolist():
                    self._add_result(infos[index], index)
            if self.render_mode == "human":
                self._draw()
            return observations, rewards, dones, infos

    def _add_result(self, info: dict[str, Any], index: int) -> None:
        result = self.arena.results.item(index)
        info.update(zip(RESULTS, shown_results(result), strict=False))
        info["terminal_observation"] = self.arena.final_observations[index].copy()
        info["TimeLimit.truncated"] = not self.arena.terminated.item(index)
        info["is_success"] = info["outcome"] > 0
        episode_return, steps = episode_totals(result)
        info["episode"] = {"r": episode_return, "l": steps, "t": time.time() - self._start}

    def close(self) -> None:
        self._shut()

    def get_images(self) -> Sequence[Array | None]:
        return [self._draw(row) for row in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Array | None:
        return self._draw() if self.render_mode == "human" else super().render(mode)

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
        rows = [range(self.num_envs)[index] for index in self._get_indices(indices)]
        if method_name in ("reset", "step", "seed"):
            raise ValueError(
                f"These envs {method_name} together: call {method_name}() on the VecEnv."
            )
        if method_name == "render":
            return [self._draw(row) for row in rows]
        if method_name == "state":
            return list(self.state()[rows])
        if method_name == "set_opponent" and indices is not None:
            (opponent,) = *args, *kwargs.values()
            with self.arena.lock:
                self.arena.choose_opponents(dict.fromkeys(rows, opponent))
            return self._for_each(None, indices)
        self._require_all(indices)
        return self._for_each(getattr(self, method_name)(*args, **kwargs), indices)

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return self._for_each(wrapper_class is Monitor, indices)


def make_vec_env(
    env_id: str | Callable[..., gym.Env] = "RetroDuel-v0",
    n_envs: int = 1,
    seed: int | None = None,
    start_index: int = 0,
    monitor_dir: str | None = None,
    wrapper_class: Callable[[gym.Env], gym.Env] | None = None,
    env_kwargs: dict[str, Any] | None = None,
    vec_env_cls: Any = None,
    vec_env_kwargs: dict[str, Any] | None = None,
    monitor_kwargs: dict[str, Any] | None = None,
    wrapper_kwargs: dict[str, Any] | None = None,
    **settings: Any,
) -> Any:
    """SB3's function of this name, with the same arguments, but many times faster for our envs.

    It gives a `RetroVecEnv`, in which env i is seeded with `seed + i`. Settings go in
    `env_kwargs`, or as further keywords. Where each env must be an object of its own (for another
    project's id, a wrapper, a VecEnv class or Monitor's options), SB3's own function does the work.
    """
    if twice := settings.keys() & (env_kwargs or {}).keys():
        raise TypeError(f"{min(twice)} is given both as a keyword and in env_kwargs.")
    settings |= env_kwargs or {}
    foreign = callable(env_id) or ":" in str(env_id) or env_id in gym.registry
    if not foreign or (isinstance(env_id, str) and spelling(env_id) in map(spelling, ENV_SETTINGS)):
        env_id = choose("env id", env_id, ENV_SETTINGS)
        one_by_one = monitor_dir, wrapper_class, vec_env_cls, vec_env_kwargs, monitor_kwargs
        if not any(one_by_one):
            env = RetroVecEnv(n_envs, **ENV_SETTINGS[env_id] | settings)
            if seed is not None:
                env.seed(seed)
                env.action_space.seed(seed + start_index)
            return env
    if isinstance(env_id, str) and env_id.startswith("Retro"):
        env_id = f"retro_env:{env_id}"  # so that a subprocess registers it
    return env_util.make_vec_env(
        *(env_id, n_envs, seed, start_index, monitor_dir, wrapper_class, settings),
        *(vec_env_cls, vec_env_kwargs, monitor_kwargs, wrapper_kwargs),
    )
