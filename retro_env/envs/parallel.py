"""The PettingZoo parallel environment, with both seats open."""

import copy
from typing import Any

from pettingzoo import ParallelEnv

from retro_env.arena.arena import GAINS
from retro_env.envs.base import RENDER_FPS, RENDER_MODES, RESULTS, ArenaInterface
from retro_env.jit.records import Array

AGENTS = ("tank_0", "tank_1")
_PAIRS = {
    "damage_dealt": "damage_taken",
    "bonus_won": "bonus_lost",
    "score": "enemy_score",
    "shots": "enemy_shots",
    "hits": "enemy_hits",
    "wins": "losses",
}
MIRRORED = _PAIRS | {second: first for first, second in _PAIRS.items()}


class RetroParallelEnv(ArenaInterface, ParallelEnv):
    """`RetroEnv` for two agents. It takes the same settings, less `opponent`."""

    metadata = {"name": "retro_duel_v0", "render_modes": RENDER_MODES, "render_fps": RENDER_FPS}

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        if "opponent" in settings:
            raise ValueError("Both seats are open, so there is no opponent to set.")
        arena = self.open_arena(settings, render_mode, both_open=True)
        if arena.settings.actions not in ("tactical", "raw"):
            raise ValueError("With both seats open, actions must be 'tactical' or 'raw'.")
        self.possible_agents = list(AGENTS)
        self.agents: list[str] = []
        self.observation_spaces = {name: copy.deepcopy(arena.observation_space) for name in AGENTS}
        self.action_spaces = {name: copy.deepcopy(arena.action_space) for name in AGENTS}

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], dict[str, Any]]:
        observations = self.arena.reset([seed])
        self.agents = list(AGENTS)
        if self.render_mode == "human":
            self.draw()
        return dict(zip(AGENTS, observations, strict=True)), {name: {} for name in AGENTS}

    def step(self, actions: dict[str, Any]) -> tuple[Any, ...]:
        arena, (first, second) = self.arena, AGENTS
        if self.agents:
            if not isinstance(actions, dict) or actions.keys() != self.action_spaces.keys():
                raise ValueError(f"Expected an action for each of {AGENTS}; got {actions!r}.")
            arena.set_actions(actions[first], arena.actions.shape[1:], 0)
            arena.set_actions(actions[second], arena.actions.shape[1:], 1)
        observations, ended = arena.step()
        info = dict(zip(GAINS, arena.gains.tolist()[0], strict=True))
        if ended:
            self.agents = []
            info.update(
                {name: arena.results[name].item() for name in RESULTS if name != "opponent"}
            )
        mirrored = {MIRRORED.get(name, name): value for name, value in info.items()}
        if ended:
            mirrored["outcome"] *= -1
        if self.render_mode == "human":
            self.draw()
        return (
            {first: observations[0], second: observations[1]},
            {first: arena.rewards.item(0), second: arena.rewards.item(1)},
            dict.fromkeys(AGENTS, arena.terminated.item()),
            dict.fromkeys(AGENTS, arena.truncated.item()),
            {first: info, second: mirrored},
        )

    def render(self) -> Any:
        return self.draw()

    def close(self) -> None:
        self.shut()
