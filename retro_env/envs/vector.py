"""The native Gymnasium vector environment."""

import functools
import numbers
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from retro_env.arena import state
from retro_env.arena.arena import GAINS
from retro_env.control.names import choose
from retro_env.envs.base import RENDER_FPS, RENDER_MODES, RESULTS, ArenaInterface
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


def split_outputs(masks: dict[str, Array], stack: Array) -> Iterator[tuple[Any, ...]]:
    outputs = stack[:, 0]
    gains = dict(zip(GAINS, np.moveaxis(outputs["gains"], 2, 0), strict=True))
    arrays = outputs["rewards"][:, 0], outputs["terminated"], outputs["truncated"]
    return zip(*arrays, dictionaries(gains, **masks), strict=True)


def split_results(stack: Array) -> Iterator[dict[str, Any]]:
    dones = stack["done"]
    dones.setflags(write=False)
    for info, done in zip(
        dictionaries({name: stack[name] for name in RESULTS}), dones, strict=True
    ):
        yield info | dict.fromkeys(RESULT_MASKS, done)


class RetroVectorEnv(ArenaInterface, VectorEnv):
    """`num_envs` of `RetroEnv`, stepped by one compiled call on `num_threads` threads."""

    metadata = {
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        *,
        num_threads: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            names = [mode.value for mode in AUTORESETS]
            autoreset_mode = AutoresetMode(choose("autoreset_mode", autoreset_mode, names))
        arena = self.open_arena(
            settings,
            render_mode,
            num_envs,
            autoreset=AUTORESETS[autoreset_mode],
            num_threads=num_threads,
            max_steps=max_episode_steps,
        )
        self.metadata = {**self.metadata, "autoreset_mode": autoreset_mode}
        self.num_envs = arena.duels
        self.single_observation_space = arena.observation_space
        self.single_action_space = arena.action_space
        self.observation_space = batch_space(arena.observation_space, self.num_envs)
        self.action_space = batch_space(arena.action_space, self.num_envs)
        self._same_step = autoreset_mode is AutoresetMode.SAME_STEP
        self._by_shot = arena.settings.actions == "aim"
        # Masks are shared between keys and steps, so they are read-only.
        everyone, keys = np.ones(self.num_envs, bool), GAINS + SHOT_KEYS * self._by_shot
        everyone.setflags(write=False)
        self._masks: dict[str, Any] = {f"_{name}": everyone for name in keys}

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        seeds, mask = seeds_for(seed, self.num_envs), (options or {}).get("reset_mask")
        if mask is not None:
            mask = np.asarray(mask)
            if mask.shape != (self.num_envs,) or mask.dtype != bool:
                raise ValueError(f"reset_mask must be {self.num_envs} booleans; got {mask!r}.")
        observations = self.arena.reset(seeds, mask)
        if seeds[0] is not None and (mask is None or mask[0]):
            super().reset(seed=int(seeds[0]))
        if self.render_mode == "human":
            self.draw()
        return observations, {}

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        arena = self.arena
        arena.set_actions(actions, arena.actions.shape)
        observations, ended = arena.step()
        outputs, results = self._copiers
        rewards, terminated, truncated, info = outputs.copy()
        if self._by_shot:
            info.update({name: arena.shot_reports[name].copy() for name in SHOT_KEYS})
        if ended and self._same_step:
            self._add_final(info, results.copy())
        elif ended:
            info.update(results.copy())
        if self.render_mode == "human":
            self.draw()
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
            return self.draw()
        return tuple(self.draw(duel) for duel in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        self.shut()
