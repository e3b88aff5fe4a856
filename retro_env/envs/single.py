"""The Gymnasium environment: a batch of one."""

from typing import Any

import gymnasium as gym

from retro_env.envs.base import RENDER_FPS, RENDER_MODES, RESULTS, ArenaInterface
from retro_env.jit.records import Array


class RetroEnv(ArenaInterface, gym.Env):
    """A Robocode duel against a bot. docs/environment.md has the details.

    Actions: "tactical" is MultiDiscrete (reverse, stop or forward; attack angle; GuessFactor;
    power), and "raw" a Box (velocity, turn, gun turn, fire). "aim" and "dodge" are the Discrete
    actions of RetroAim-v0 and RetroDodge-v0.

    Observation: the targeting attributes in `attribute_names`, each within [-1, 1].

    Reward: by default the step's official score minus the opponent's, over 100. `info` has its
    components: `damage_dealt`, `damage_taken`, `bonus_won` and `bonus_lost`.

    Start: as in Robocode. A seeded reset begins a new battle, which wipes what the opponent has
    learned; any other begins the battle's next round.

    End: a tank's death terminates the round. After `max_ticks` it is truncated, as a draw with no
    bonus. The last `info` has `outcome` (1, 0 or -1), scores, shots and hits.

    Arguments: the fields of `retro_env.arena.settings.Settings`.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        arena = self.open_arena(settings, render_mode)
        self.observation_space, self.action_space = arena.observation_space, arena.action_space
        self._action_shape = arena.action_space.shape or ()
        self._by_shot = arena.settings.actions == "aim"

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        observations = self.arena.reset([seed])
        super().reset(seed=None if seed is None else int(seed))
        if self.render_mode == "human":
            self.draw()
        return observations[0], {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        arena = self.arena
        arena.set_actions(action, self._action_shape)
        observations, ended = arena.step()
        ((dealt, taken, won, lost),) = arena.gains.tolist()
        info = {"damage_dealt": dealt, "damage_taken": taken, "bonus_won": won, "bonus_lost": lost}
        if self._by_shot:
            report = arena.shot_reports[0]
            info.update(shot=int(report.shot), hit_shots=report.hit_shots.copy())
        if self.render_mode == "human":
            self.draw()
        if not ended:
            return observations[0], arena.rewards.item(0), False, False, info
        info.update({name: arena.results[name].item() for name in RESULTS})
        flags = arena.terminated.item(), arena.truncated.item()
        return observations[0], arena.rewards.item(0), *flags, info

    def render(self) -> Any:
        return self.draw()

    def close(self) -> None:
        self.shut()
