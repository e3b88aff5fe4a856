"""An environment's settings, checked."""

import numbers
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from retro_env.control.bot import Bot, Gun
from retro_env.control.names import choose
from retro_env.control.registry import BotSpec, find_bot, find_movement
from retro_env.sim import rules
from retro_env.spaces.actions import MODES
from retro_env.spaces.observation import HINT_BOT, attribute_names, needs_hints

MAX_ROUNDS, MAX_TICKS, MAX_OPPONENTS = 100_000, 1_000_000, 1024
# What each of the agent's gains is worth, and each of the opponent's.
REWARDS: dict[str, tuple[dict[str, float], dict[str, float]]] = {
    "score": ({"damage": 0.01, "bonus": 0.01}, {"damage": -0.01, "bonus": -0.01}),
    "sparse": ({"wins": 1.0}, {"wins": -1.0}),
    "hits": ({"hits": 1.0}, {}),
    "hits-taken": ({}, {"hits": -1.0}),
}
CHOICES = {
    "actions": MODES,
    "radar": ("lock", "manual"),
    "reward": REWARDS,
    "episode": ("round", "battle"),
}


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Integral)
        or not low <= int(value) <= high
    ):
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}; got {value!r}.")
    return int(value)


@dataclass
class Settings:
    """The keyword arguments of the environments; docs/environment.md describes each."""

    opponent: BotSpec | Sequence[BotSpec] = "orbiter+linear"
    attributes: str | Sequence[str] = "targeting"
    actions: str = "tactical"
    radar: str = "lock"
    reward: str = "score"
    episode: str = "round"
    rounds: int = 35
    frame_skip: int = 1
    max_ticks: int = 10_000
    width: float = 800
    height: float = 600
    movement: str = "orbiter"  # with "aim" actions
    power: float = 2.0  # likewise
    attribute_names: tuple[str, ...] = field(init=False)
    opponents: list[BotSpec] = field(init=False)

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> Self:
        known = [item.name for item in fields(cls) if item.init]
        if unknown := [name for name in keywords if name not in known]:
            raise TypeError(f"Unknown setting {unknown[0]!r}. Choose from: {', '.join(known)}.")
        return cls(**keywords)

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            setattr(self, name, choose(name, getattr(self, name), choices))
        self.attribute_names = attribute_names(self.attributes)
        self.rounds = whole_number("rounds", self.rounds, 1, MAX_ROUNDS)
        self.frame_skip = whole_number("frame_skip", self.frame_skip, 1, MAX_TICKS)
        self.max_ticks = whole_number("max_ticks", self.max_ticks, 1, MAX_TICKS)
        rules.check_field(self.width, self.height)
        several = isinstance(self.opponent, Sequence) and not isinstance(self.opponent, str)
        self.opponents = list(self.opponent) if several else [self.opponent]  # type: ignore[arg-type,list-item]
        whole_number("The number of opponents", len(self.opponents), 1, MAX_OPPONENTS)
        if self.radar == "manual" and self.actions in ("aim", "dodge"):
            raise ValueError("radar='manual' needs tactical or raw actions.")
        if self.actions == "aim":
            self._check_aiming()
        elif (self.movement, self.power) != (Settings.movement, Settings.power):
            raise ValueError("movement and power are settings of RetroAim-v0 alone.")

    def _check_aiming(self) -> None:
        if not isinstance(self.power, numbers.Real) or not 0.1 <= self.power <= rules.MAX_POWER:
            raise ValueError(f"power must be from 0.1 to 3; got {self.power!r}.")
        if self.frame_skip != 1:
            raise ValueError("RetroAim-v0 takes one step a shot, so frame_skip must be 1.")
        whole_number("max_ticks", self.max_ticks, 32, MAX_TICKS)  # the first shot needs 31

    @property
    def opponent_names(self) -> list[str]:
        return [
            f"bot {number}" if isinstance(spec, Bot) else os.fspath(spec)
            for number, spec in enumerate(self.opponents)
        ]

    def agent(self) -> Bot:
        """What runs in an open seat: the parts that its actions leave to a bot, and any adviser."""
        wants_hints = needs_hints(self.attribute_names)
        adviser = find_bot(HINT_BOT) if wants_hints else Bot()
        movement, gun = adviser.movement, adviser.gun
        if self.actions == "aim":
            movement, gun = find_movement(self.movement), Gun(gun.aim, self.power)
        elif self.actions == "dodge":
            gun = Bot().gun
        return Bot(movement, gun, actions=self.actions, radar=self.radar, wants_hints=wants_hints)
