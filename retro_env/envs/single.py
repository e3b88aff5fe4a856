"""The Gymnasium environment: a batch of one."""

import warnings
from typing import Any

import gymnasium as gym

from retro_env.arena.settings import Settings
from retro_env.control.seat_bots import bytes_per_duel
from retro_env.envs.base import METADATA, RESULTS, ArenaInterface, components_info
from retro_env.jit.records import Array

LEARNING_BYTES = 16_000  # an opponent with more memory than this learns
WIPES_BEFORE_WARNING = 3


class RetroEnv(ArenaInterface, gym.Env):
    """A Robocode duel against a bot. `gym.make("RetroDuel-v0", **settings)` makes one.

    By default an episode is a round, an action is (way, attack angle, GuessFactor, power), and an
    observation is the 48 values in `attribute_names`. The reward is the step's official score minus
    the opponent's, over 100. A tank's death terminates a round, and `max_ticks` truncates it.

    Every `info` has `damage_dealt`, `damage_taken`, `bonus_won` and `bonus_lost`. The last of an
    episode adds `outcome` (1, 0 or -1), both scores, and the counts of shots and hits.

    Args:
        render_mode: "rgb_array" for pictures, or "human" for a window.
        render_view: "full" draws the true state, and "robot" only what the robot is told.
        settings: Those of `retro_env.Settings`: `opponent`, `attributes`, `actions`, `radar`,
            `reward`, `episode`, `rounds`, `frame_skip`, `max_ticks`, `width`, `height`, and for
            `RetroAim-v0` also `movement` and `power`.
    """

    metadata = METADATA

    def __init__(
        self, render_mode: str | None = None, render_view: str = "full", **settings: Any
    ) -> None:
        checked = Settings.from_keywords(settings)
        if checked.self_play:
            raise ValueError(
                "opponent='self' gives two rows, so it needs gym.make_vec, "
                "retro_env.sb3.make_vec_env or retro_env.parallel_env."
            )
        self._open(checked, render_mode, render_view)
        self.metadata = self._metadata()
        self.observation_space, self.action_space = checked.spaces()
        self._action_shape, self._per_shot = self.action_space.shape or (), checked.mode.per_shot
        self._wipes = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start the battle's next round. A seed starts a new battle, with nothing learned.

        Args:
            seed: Fixes all that follows.
            options: Any of `start` (two poses `(x, y, heading)`), `energy` (a number, or ours and
                the enemy's) and `opponent` (as for `set_opponent`).
        """
        with self.arena.lock:
            wiping = seed is not None and seed != self._np_random_seed and self._cuts_learning()
            observations = self.arena.reset([seed], options=[options])
        super().reset(seed=None if seed is None else int(seed))
        self._wipes = self._wipes + 1 if wiping else 0
        if self._wipes == WIPES_BEFORE_WARNING:
            warnings.warn(
                "Every reset has a seed, which starts a new battle, so the opponent never gets to "
                "learn. Seed only the first reset, or pass episode='battle'. Minari seeds each "
                "reset unless it is given options={'minari_autoseed': False}.",
                stacklevel=2,
            )
        if self.render_mode == "human":
            self._draw()
        return observations[0], {}

    def _cuts_learning(self) -> bool:
        """Whether a round has just ended in a battle that has more, against a bot that learns."""
        if self.settings.episode == "battle" or not self.arena.results["done"][0]:
            return False
        opponent = self.arena.seats[1].bots[self.arena.results["opponent"][0]]
        more_rounds = self.arena.envs[0].round + 1 < self.settings.rounds
        return more_rounds and bytes_per_duel([opponent]) > LEARNING_BYTES

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Play `frame_skip` ticks. An invalid action raises ValueError, and moves nothing."""
        arena = self.arena
        arena.lock.acquire()  # `with` would cost a step 5%
        try:
            arena.set_actions(action, self._action_shape)
            observations, ended = arena.step()
            reward, dealt, taken, won, lost = arena.numbers
            info = components_info(dealt, taken, won, lost)
            if self._per_shot:
                report = arena.shot_reports[0]
                info.update(shot=int(report.shot), hit_shots=report.hit_shots.copy())
            if self.render_mode == "human":
                self._draw()
            if not ended:
                return observations[0], reward, False, False, info
            info.update({name: arena.results[name].item() for name in RESULTS})
            return observations[0], reward, arena.terminated.item(), arena.truncated.item(), info
        finally:
            arena.lock.release()

    def state(self) -> Array:
        """The true state of the field, both tanks and all bullets, as `state_names` names it."""
        return super().state()[0]

    def render(self) -> Any:
        """A (height, width, 3) picture, or None with a window."""
        return self._draw()

    def close(self) -> None:
        """Close any window."""
        self._shut()
