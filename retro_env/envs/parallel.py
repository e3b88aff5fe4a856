"""The PettingZoo parallel environment, with both seats open."""

from typing import Any

from pettingzoo import ParallelEnv

from retro_env.arena.settings import Settings
from retro_env.control.registry import SELF
from retro_env.envs.base import METADATA, RESULTS, ArenaInterface, components_info
from retro_env.jit.records import Array

AGENTS = ("tank_0", "tank_1")


class RetroParallelEnv(ArenaInterface, ParallelEnv):
    """`RetroEnv` for the two agents "tank_0" and "tank_1". It has no `opponent`.

    In `state()`, in reset options and in pictures, "own" and the first of a pair are tank 0.
    """

    metadata = {"name": "retro_duel_v0", **METADATA}

    def __init__(
        self, render_mode: str | None = None, render_view: str = "full", **settings: Any
    ) -> None:
        if "opponent" in settings:
            raise ValueError("Both seats are open, so there is no opponent to set.")
        self._open(Settings.from_keywords(settings | {"opponent": SELF}), render_mode, render_view)
        self.metadata = self._metadata()
        self.possible_agents = list(AGENTS)
        self.agents: list[str] = []
        self.observation_spaces, self.action_spaces = {}, {}
        for name in AGENTS:
            self.observation_spaces[name], self.action_spaces[name] = self.settings.spaces()

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], dict[str, Any]]:
        with self.arena.lock:
            observations = self.arena.reset([seed], options=[options])
        self.agents = list(AGENTS)
        if self.render_mode == "human":
            self._draw()
        return dict(zip(AGENTS, observations, strict=True)), {name: {} for name in AGENTS}

    def step(self, actions: dict[str, Any]) -> tuple[Any, ...]:
        arena, (first, second) = self.arena, AGENTS
        with arena.lock:
            if self.agents:
                if not isinstance(actions, dict) or actions.keys() != self.action_spaces.keys():
                    raise ValueError(f"Expected an action for each of {AGENTS}; got {actions!r}.")
                arena.set_actions(actions[first], arena.actions.shape[1:], 0)
                arena.set_actions(actions[second], arena.actions.shape[1:], 1)
            observations, ended = arena.step()
            own, others = arena.components.tolist()
            infos = components_info(*own), components_info(*others)
            terminated = truncated = False
            if ended:
                terminated, truncated = arena.terminated.item(0), arena.truncated.item(0)
                self.agents = []
                for info, result in zip(infos, arena.results, strict=True):
                    info.update({key: result[key].item() for key in RESULTS if key != "opponent"})
            if self.render_mode == "human":
                self._draw()
            return (
                {first: observations[0], second: observations[1]},
                {first: arena.rewards.item(0), second: arena.rewards.item(1)},
                {first: terminated, second: terminated},
                {first: truncated, second: truncated},
                {first: infos[0], second: infos[1]},
            )

    def state(self) -> Array:
        """The true state of the field, both tanks and all bullets, as `state_names` names it."""
        return super().state()[0]

    def render(self) -> Any:
        return self._draw()

    def close(self) -> None:
        self._shut()
