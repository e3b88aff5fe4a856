"""The native Gymnasium vector environment."""

import functools
import numbers
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from retro_env.arena import state
from retro_env.arena.arena import COMPONENTS, Arena
from retro_env.arena.scenarios import options_by_duel
from retro_env.arena.settings import Settings
from retro_env.control.names import choose
from retro_env.envs.base import METADATA, RESULTS, ArenaInterface
from retro_env.envs.copies import Copier, dictionaries
from retro_env.jit.records import Array

AUTORESETS = {
    AutoresetMode.NEXT_STEP: state.NEXT_STEP,
    AutoresetMode.SAME_STEP: state.SAME_STEP,
    AutoresetMode.DISABLED: state.DISABLED,
}
RESULT_MASKS, SHOT_KEYS = [f"_{name}" for name in RESULTS], ("shot", "hit_shots")


def seeds_for(seed: int | Sequence[int | None] | None, count: int) -> list[Any]:
    """As in Gymnasium and SB3, env i takes `seed + i`."""
    if isinstance(seed, numbers.Integral):
        return list(range(int(seed), int(seed) + count))
    if seed is None:
        return [None] * count
    if not isinstance(seed, Sequence | np.ndarray) or len(seed) != count:
        raise ValueError(f"seed must be a whole number, None or a list of {count}; got {seed!r}.")
    return list(seed)


def reset_rows(arena: Arena, seeds: Sequence[Any], mask: Array, options: Any) -> Array:
    """In self-play a duel takes its first row's seed, and is reset if either row is marked."""
    seats = arena.rows // arena.duels
    mask = None if mask is None else mask.reshape(-1, seats).any(1)
    by_duel = options_by_duel(options, arena.duels) if options is not None else None
    with arena.lock:
        return arena.reset(seeds[::seats], mask, by_duel)


def split_outputs(masks: dict[str, Array], stack: Array) -> Iterator[tuple[Any, ...]]:
    outputs = stack[:, 0]
    components = dict(zip(COMPONENTS, outputs["components"].transpose(2, 0, 1), strict=True))
    arrays = outputs["rewards"], outputs["terminated"], outputs["truncated"]
    return zip(*arrays, dictionaries(components, **masks), strict=True)


def split_results(stack: Array) -> Iterator[dict[str, Any]]:
    dones = stack["done"]
    dones.setflags(write=False)
    for info, done in zip(
        dictionaries({name: stack[name] for name in RESULTS}), dones, strict=True
    ):
        yield info | dict.fromkeys(RESULT_MASKS, done)


class RetroVectorEnv(ArenaInterface, VectorEnv):
    """Many of `RetroEnv`, stepped by one compiled call. `gym.make_vec` makes one.

    With `opponent="self"`, rows 0 and 1 are the two tanks of one duel, rows 2 and 3 those of the
    next, and so on. Seeds and reset options then go by duel.

    Args:
        num_envs: At most 65,536. Env i takes `seed + i`.
        num_threads: Threads take chunks of 64 envs, so they pay from a few hundred envs on.
        autoreset_mode: "NextStep", "SameStep" or "Disabled", as in Gymnasium.
        max_episode_steps: Truncates episodes, as Gymnasium's `TimeLimit` does.
        render_mode, render_view, settings: As for `RetroEnv`.
    """

    metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        *,
        num_threads: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        render_view: str = "full",
        **settings: Any,
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            names = [mode.value for mode in AUTORESETS]
            autoreset_mode = AutoresetMode(choose("autoreset_mode", autoreset_mode, names))
        arena = self._open(
            Settings.from_keywords(settings),
            render_mode,
            render_view,
            num_envs,
            autoreset=AUTORESETS[autoreset_mode],
            num_threads=num_threads,
            max_steps=max_episode_steps,
        )
        self._arguments |= {"num_threads": num_threads, "max_episode_steps": max_episode_steps}
        self._arguments["autoreset_mode"] = autoreset_mode
        self.metadata = self._metadata() | {"autoreset_mode": autoreset_mode}
        self.num_envs = arena.rows
        self.single_observation_space, self.single_action_space = self.settings.spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._same_step = autoreset_mode is AutoresetMode.SAME_STEP
        self._per_shot = self.settings.mode.per_shot
        # Masks are shared between keys and steps, so they are read-only.
        everyone, keys = np.ones(self.num_envs, bool), COMPONENTS + SHOT_KEYS * self._per_shot
        everyone.setflags(write=False)
        self._masks: dict[str, Any] = {f"_{name}": everyone for name in keys}

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """As `RetroEnv.reset`. Each option is one for all envs, or a list with one for each.

        The option `reset_mask` marks the envs to reset.
        """
        seeds, mask = seeds_for(seed, self.num_envs), None
        if isinstance(options, Mapping):
            options = dict(options)
            mask = options.pop("reset_mask", None)
        if mask is not None:
            mask = np.asarray(mask)
            if mask.shape != (self.num_envs,) or mask.dtype != bool:
                raise ValueError(f"reset_mask must be {self.num_envs} booleans; got {mask!r}.")
        observations = reset_rows(self.arena, seeds, mask, options or None)
        if seeds[0] is not None and (mask is None or mask[0]):
            super().reset(seed=int(seeds[0]))
        if self.render_mode == "human":
            self._draw()
        return observations, {}

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Step every env. If one action is invalid, ValueError is raised and no env moves."""
        arena = self.arena
        with arena.lock:
            arena.set_actions(actions, arena.actions.shape)
            observations, ended = arena.step()
            outputs, results = self._copiers
            rewards, terminated, truncated, info = outputs.copy()
            if self._per_shot:
                info.update({name: arena.shot_reports[name].copy() for name in SHOT_KEYS})
            if ended and self._same_step:
                self._add_final(info, results.copy())
            elif ended:
                info.update(results.copy())
        if self.render_mode == "human":
            self._draw()
        return observations, rewards, terminated, truncated, info

    @functools.cached_property
    def _copiers(self) -> tuple[Copier, Copier]:
        outputs = Copier(self.arena.outputs, functools.partial(split_outputs, self._masks))
        return outputs, Copier(self.arena.results, split_results)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_copiers"}

    def _add_final(self, info: dict[str, Any], final: dict[str, Any]) -> None:
        arena, done = self.arena, final[RESULT_MASKS[0]]
        observations = np.empty(self.num_envs, object)
        for index in done.nonzero()[0].tolist():
            observations[index] = arena.final_observations[index].copy()
        final.update({key: done if key[0] == "_" else info[key].copy() for key in info})
        info.update(final_obs=observations, _final_obs=done, final_info=final, _final_info=done)

    def render(self) -> Any:
        if self.render_mode != "rgb_array":
            return self._draw()
        return tuple(self._draw(row) for row in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        self._shut()
