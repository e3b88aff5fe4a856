"""What every interface offers besides stepping."""

import functools
from collections.abc import Sequence
from typing import Any

from gymnasium.spaces import Box

from retro_env.arena.arena import MAX_DUELS, Arena
from retro_env.arena.scene import VIEWS, scene_of
from retro_env.arena.settings import SETTING_NAMES, Settings, is_list, whole_number
from retro_env.control.names import choose
from retro_env.control.resolver import BotSpec
from retro_env.jit.records import Array

RENDER_MODES = ["human", "rgb_array"]
RENDER_FPS = 30  # ticks a second, as in Robocode
TICKS_A_SHOT = 14  # at power 2
METADATA = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}
# The keys that the last info of an episode adds.
RESULTS = (
    *("outcome", "score", "enemy_score", "shots", "hits", "enemy_shots", "enemy_hits"),
    *("wins", "losses", "ticks", "opponent"),
)
# Arguments that are not settings, but cannot change either.
FIXED = ("settings", "num_threads", "max_episode_steps", "autoreset_mode")


def components_info(dealt: float, taken: float, won: float, lost: float) -> dict[str, Any]:
    """A row of `Arena.components`. Written out, it is three times as fast as from `zip`."""
    return {"damage_dealt": dealt, "damage_taken": taken, "bonus_won": won, "bonus_lost": lost}


class Fixed:
    """An argument of the env as a read-only attribute, so that setting it does not seem to work."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, env: Any, kind: type | None = None) -> Any:
        if env is None:
            return self
        if self._name not in env._arguments:
            raise AttributeError(f"{type(env).__name__} has no {self._name}.")
        return env._arguments[self._name]

    def __set__(self, env: Any, value: Any) -> None:
        advice = "call set_opponent" if self._name == "opponent" else "make a new env"
        raise AttributeError(f"{self._name} cannot be set once the env is made: {advice}.")


class ArenaInterface:
    """The methods that the Gymnasium, SB3 and PettingZoo environments share."""

    arena: Arena
    settings: Settings
    render_mode: str | None
    render_view: str
    metadata: dict[str, Any]
    _screen: Any = None

    def _open(
        self,
        settings: Settings,
        render_mode: str | None,
        render_view: str,
        rows: int | None = None,
        **options: Any,
    ) -> Arena:
        """`rows` is the number of envs in a vector env."""
        drawn, seats = render_mode is not None, 2 if settings.self_play else 1
        self.render_mode = choose("render_mode", render_mode, RENDER_MODES) if drawn else None
        self.render_view = choose("render_view", render_view, VIEWS)
        most = MAX_DUELS * seats
        if rows is not None and whole_number("The number of envs", rows, 1, most) % seats:
            raise ValueError(f"Self-play needs an even number of envs, two a duel; got {rows}.")
        self._arguments = {name: getattr(settings, name) for name in SETTING_NAMES}
        self._arguments["settings"] = settings
        self.arena = Arena(settings, (rows or seats) // seats, wants_hints=drawn, **options)
        return self.arena

    def _metadata(self) -> dict[str, Any]:
        """A frame is a step, which may last for several ticks."""
        ticks = TICKS_A_SHOT if self.settings.mode.per_shot else self.settings.frame_skip
        return {
            **self.metadata,
            "render_fps": RENDER_FPS / ticks if ticks > 1 else RENDER_FPS,
        }

    @property
    def attribute_names(self) -> tuple[str, ...]:
        """The name of each value of an observation."""
        return self.settings.attribute_names

    @property
    def stored_settings(self) -> dict[str, Any]:
        """The settings as plain data, from which `gym.make` gives the same env."""
        return self.settings.stored()

    @property
    def opponent_names(self) -> list[str]:
        """Every opponent that the env has been given. `info["opponent"]` is an index into this."""
        return list(self.arena.opponents.names)

    def set_opponent(self, opponent: BotSpec | Sequence[BotSpec]) -> None:
        """Meet this opponent from each env's next episode on, in a new battle.

        It is any player, an index into `opponent_names`, or a list with one of these for each
        duel. It holds until another is set, or the weights are, or a reset has a seed.
        """
        duels = self.arena.duels
        if is_list(opponent) and len(opponent) != duels:
            raise ValueError(f"Expected one opponent, or one for each of {duels} envs.")
        specs = opponent if is_list(opponent) else [opponent] * duels
        with self.arena.lock:
            self.arena.choose_opponents(dict(enumerate(specs)))

    def set_opponent_weights(self, weights: Sequence[float]) -> None:
        """Set the relative chance of each opponent in the `opponent` setting, for new battles.

        A battle against one whose weight is 0 ends with its present episode.
        """
        with self.arena.lock:
            self.arena.set_opponent_weights(weights)

    @functools.cached_property
    def state_names(self) -> tuple[str, ...]:
        """The name of each value of `state()`."""
        from retro_env.arena.true_state import state_bounds

        return tuple(state_bounds(self.settings))

    @functools.cached_property
    def state_space(self) -> Box:
        """The range of each value of `state()`, for one env."""
        from retro_env.arena.true_state import state_space

        return state_space(self.settings)

    def state(self) -> Array:
        """The true state of the field, both tanks and all bullets, with a row for each env."""
        from retro_env.arena.true_state import true_state

        with self.arena.lock:
            return true_state(self.arena)

    def seat_reference(self, bot: BotSpec) -> None:
        """Let a bot see all that the agent sees from now on; `ReferencePolicy` does this."""
        from retro_env.arena.reference import seat_reference

        with self.arena.lock:
            seat_reference(self.arena, bot)

    def reference_actions(self, bot: BotSpec) -> Array:
        """What the bot would do now, as a batch of actions; `ReferencePolicy` asks for this."""
        from retro_env.arena.reference import reference_actions

        with self.arena.lock:
            return reference_actions(self.arena, bot)

    def _draw(self, row: int = 0) -> Array | None:
        """One env's picture, or None once it is shown in the window."""
        if self.render_mode is None:
            return None
        with self.arena.lock:
            if self._screen is None:
                from retro_env.render.screen import Screen

                size = self.settings.field_ranges[:, 1].tolist()
                self._screen = Screen(size, self._metadata()["render_fps"])
            scene = scene_of(self.arena, row, choose("render_view", self.render_view, VIEWS))
            if choose("render_mode", self.render_mode, RENDER_MODES) == "rgb_array":
                return self._screen.picture(scene)
            return self._screen.show(scene)

    def _shut(self) -> None:
        if self._screen is not None:
            self._screen.close()
            self._screen = None
        if hasattr(self, "arena"):
            self.arena.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_screen": None}


for _name in (*SETTING_NAMES, *FIXED):
    setattr(ArenaInterface, _name, Fixed(_name))
