"""A player: any bot, policy or model under its name, with the env that it was trained in."""

from dataclasses import dataclass
from typing import Any

from retro_env.agents.reference import ReferencePolicy
from retro_env.arena.agent import AgentBot
from retro_env.arena.battles import FIELD
from retro_env.arena.settings import Settings
from retro_env.control.bot import Bot
from retro_env.control.registry import SELF
from retro_env.control.resolver import BotSpec, find_bot, name_of
from retro_env.spaces.attributes import SETS

OPEN = ("opponent", *FIELD)  # the settings that may differ from those it was trained with


@dataclass(frozen=True)
class Player:
    """A scripted bot has no `settings`. As a `reference`, a bot plays through their actions."""

    name: str
    bot: Bot
    settings: Settings | None = None
    reference: bool = False

    @property
    def actions(self) -> str:
        return self.settings.actions if self.settings else "scripted"

    @property
    def attributes(self) -> str:
        if self.settings is None:
            return "scripted"
        sets = {names: name for name, names in SETS.items()}
        return sets.get(self.settings.attribute_names, "custom")

    def env_settings(self, **changes: Any) -> dict[str, Any]:
        """Its own opponent and field, with those `changes` that are not None."""
        own = (self.settings or Settings()).stored()
        if own.get("opponent", [SELF]) == [SELF]:
            own["opponent"] = Settings.opponent
        changes = {name: value for name, value in changes.items() if value is not None}
        return {name: own[name] for name in OPEN} | changes

    def native_bot(self) -> Bot:
        """The bot, for a use that a reference policy cannot serve."""
        if self.reference:
            raise ValueError(
                "A ReferencePolicy can only be evaluated or ranked: give its bot instead."
            )
        return self.bot


def find_player(
    spec: BotSpec, deterministic: bool = True, env: Any = None, **settings: Any
) -> Player:
    """`env` and `settings` say what a model was trained in. Other players know that themselves."""
    if isinstance(spec, Player):
        player = spec
    elif isinstance(spec, ReferencePolicy):
        own = Settings.from_keywords(spec.settings.keywords() | settings)
        player = Player(name_of(spec), find_bot(spec.name), own, reference=True)
    else:
        bot = find_bot(spec, deterministic=deterministic, env=env, **settings)
        player = Player(name_of(spec), bot, bot.settings if isinstance(bot, AgentBot) else None)
    has = player.settings or Settings()
    asked = Settings.from_keywords(has.keywords() | settings).stored()
    for name in settings:
        if player.settings is None or asked[name] != has.stored()[name]:
            raise ValueError(f"{player.name} has its own {name}; it takes {', '.join(OPEN)}.")
    return player
