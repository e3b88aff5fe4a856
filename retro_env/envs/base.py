"""What every interface offers besides stepping."""

from itertools import takewhile
from typing import Any

from retro_env.arena.arena import Arena
from retro_env.arena.settings import Settings
from retro_env.arena.state import Result
from retro_env.control.names import choose
from retro_env.control.registry import BotSpec
from retro_env.jit.records import Array, fields_of

RENDER_MODES = ["human", "rgb_array"]
RENDER_FPS = 30
# The keys that the last info of an episode adds.
RESULTS = tuple(takewhile(lambda name: name != "episode_return", fields_of(Result)))


class ArenaInterface:
    arena: Arena
    render_mode: str | None
    _screen: Any = None

    def open_arena(
        self, keywords: dict[str, Any], render_mode: str | None, duels: int = 1, **options: Any
    ) -> Arena:
        drawn = render_mode is not None
        self.render_mode = choose("render_mode", render_mode, RENDER_MODES) if drawn else None
        self.arena = Arena(Settings.from_keywords(keywords), duels, wants_hints=drawn, **options)
        return self.arena

    @property
    def settings(self) -> Settings:
        return self.arena.settings

    @property
    def attribute_names(self) -> tuple[str, ...]:
        """The name of each value of an observation."""
        return self.settings.attribute_names

    @property
    def opponent_names(self) -> list[str]:
        """`info["opponent"]` is an index into this."""
        return self.settings.opponent_names

    def set_opponent_weights(self, weights: Any) -> None:
        """Set each opponent's relative chance of being drawn, from the next battle on."""
        self.arena.seats[1].set_weights(weights)

    def seat_reference(self, bot: BotSpec) -> None:
        """Let a bot see all that the agent sees from now on; `ReferencePolicy` does this."""
        from retro_env.arena.reference import seat_reference

        seat_reference(self.arena, bot)

    def reference_actions(self, bot: BotSpec) -> Array:
        """What the bot would do now, as a batch of actions."""
        from retro_env.arena.reference import reference_actions

        return reference_actions(self.arena, bot)

    def draw(self, duel: int = 0) -> Array | None:
        """One duel's picture, or None once it is shown in the window."""
        if self.render_mode is None:
            return None
        if self._screen is None:
            from retro_env.render.screen import Screen

            self._screen = Screen(
                self.render_mode == "human", RENDER_FPS / self.settings.frame_skip
            )
        return self._screen.show(self.arena, duel)

    def shut(self) -> None:
        if self._screen is not None:
            self._screen.close()
            self._screen = None
        if hasattr(self, "arena"):
            self.arena.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_screen": None}
