"""An environment's settings, checked."""

import numbers
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Box, Space

from retro_env.arena.rewards import REWARDS, checked_reward
from retro_env.control.bot import NO_GUN, RADARS, Bot, Gun
from retro_env.control.names import choose, spelling
from retro_env.control.registry import SELF
from retro_env.control.resolver import BotSpec, find_movement, name_of, shipped_bot
from retro_env.sim import rules
from retro_env.spaces.actions import MODES, ActionMode
from retro_env.spaces.attributes import HINT_BOT, HINTS, Attribute, find_attributes
from retro_env.spaces.labels import labelled
from retro_env.spaces.observation import observation_space

MAX_ROUNDS, MAX_TICKS, MAX_OPPONENTS = 100_000, 1_000_000, 1024
TICKS_TO_FIRST_SHOT = 32
CHOICES = {"actions": MODES, "radar": RADARS, "episode": ("round", "battle")}


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not whole or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}; got {value!r}.")
    return int(value)


def is_list(value: Any) -> bool:
    return isinstance(value, Sequence | np.ndarray) and not isinstance(value, str | bytes)


def _checked_side(name: str, side: Any) -> float | tuple[float, float]:
    ends = tuple(side) if is_list(side) else (side, side)
    inside = all(
        isinstance(end, numbers.Real) and rules.MIN_FIELD <= float(end) <= rules.MAX_FIELD
        for end in ends
    )
    if not (len(ends) == 2 and inside and ends[0] <= ends[1]):
        raise ValueError(
            f"{name} must be from {rules.MIN_FIELD} to {rules.MAX_FIELD}, or a range (least, "
            f"greatest) within that; got {side!r}."
        )
    return (float(ends[0]), float(ends[1])) if is_list(side) else side


@dataclass(frozen=True)
class Settings:
    """The keyword arguments of every environment. They cannot change once it is made.

    Args:
        opponent: Any player, or a list of them to draw from for each battle. On a vector env,
            "self" opens both seats.
        attributes: What is observed: "targeting", "perceptual" or "adaptive", or a list of the
            names of attributes and of those sets.
        actions: "tactical" chooses an orbit and a shot, and "raw" works the tank's controls.
        radar: "lock" keeps it on the enemy, and "manual" adds a value to the action.
        reward: "score", "sparse", "hits" or "hits-taken", or a dict of weights by term.
        episode: "round", or "battle" to make all the rounds of a battle one episode.
        rounds: In a battle, which is how long opponents keep what they learn.
        frame_skip: The ticks for which an action holds.
        max_ticks: The length at which a round is cut short.
        width, height: Of the field, from 400 to 5,000 pixels. With a range `(least, greatest)`,
            each battle draws its own.
        movement: What drives the tank in `RetroAim-v0`.
        power: Of the bullets in `RetroAim-v0`.
    """

    opponent: BotSpec | Sequence[BotSpec] = "orbiter+linear"
    attributes: str | Sequence[str | Attribute] = field(default="targeting", compare=False)
    actions: str = "tactical"
    radar: str = "lock"
    reward: str | Mapping[str, float] = "score"
    episode: str = "round"
    rounds: int = 35
    frame_skip: int = 1
    max_ticks: int = 10_000
    width: float | tuple[float, float] = 800
    height: float | tuple[float, float] = 600
    movement: str = "orbiter"
    power: float = 2.0
    observed: tuple[Attribute, ...] = field(init=False, repr=False)

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """The same as `Settings(**keywords)`, with the choices listed for an unknown one."""
        if unknown := [name for name in keywords if name not in SETTING_NAMES]:
            raise TypeError(
                f"Unknown setting {unknown[0]!r}: got an unexpected keyword argument "
                f"{unknown[0]!r}. "
                f"Choose from: {', '.join(SETTING_NAMES)}."
            )
        return cls(**keywords)

    def __post_init__(self) -> None:
        checked = {name: choose(name, getattr(self, name), CHOICES[name]) for name in CHOICES}
        vars(self).update(
            checked,
            opponent=list(self.opponent) if is_list(self.opponent) else self.opponent,
            observed=find_attributes(self.attributes),
            reward=checked_reward(self.reward),
            rounds=whole_number("rounds", self.rounds, 1, MAX_ROUNDS),
            frame_skip=whole_number("frame_skip", self.frame_skip, 1, MAX_TICKS),
            max_ticks=whole_number("max_ticks", self.max_ticks, 1, MAX_TICKS),
            width=_checked_side("width", self.width),
            height=_checked_side("height", self.height),
        )
        whole_number("The number of opponents", len(self.opponents), 1, MAX_OPPONENTS)
        if self.self_play and len(self.opponents) > 1:
            raise ValueError("opponent='self' opens both seats, so it cannot be in a list.")
        if not self.mode.whole_tank and (self.radar == "manual" or self.self_play):
            what = "With both seats open, play" if self.self_play else "radar='manual'"
            raise ValueError(f"{what} needs tactical or raw actions.")
        if self.mode.decides == "aim":
            if not isinstance(self.power, numbers.Real) or not 0.1 <= self.power <= rules.MAX_POWER:
                raise ValueError(f"power must be from 0.1 to 3; got {self.power!r}.")
        elif (self.movement, self.power) != (Settings.movement, Settings.power):
            raise ValueError("movement and power are settings of RetroAim-v0 alone.")
        if self.mode.per_shot:
            if self.frame_skip != 1:
                raise ValueError(
                    f"{self.mode.env_id} takes one step a shot, so frame_skip must be 1."
                )
            whole_number("max_ticks", self.max_ticks, TICKS_TO_FIRST_SHOT, MAX_TICKS)

    @property
    def mode(self) -> ActionMode:
        return MODES[self.actions]

    @property
    def attribute_names(self) -> tuple[str, ...]:
        return tuple(attribute.name for attribute in self.observed)

    @property
    def opponents(self) -> list[BotSpec]:
        return self.opponent if isinstance(self.opponent, list) else [self.opponent]

    @property
    def opponent_names(self) -> list[str]:
        return [opponent_name(spec, number) for number, spec in enumerate(self.opponents)]

    @property
    def self_play(self) -> bool:
        return any(isinstance(spec, str) and spelling(spec) == SELF for spec in self.opponents)

    @property
    def reward_weights(self) -> Mapping[str, float]:
        return REWARDS[self.reward] if isinstance(self.reward, str) else self.reward

    @property
    def field_ranges(self) -> Any:
        """The least and greatest width, then height, as a 2 by 2 array."""
        return np.array([np.broadcast_to(side, 2) for side in (self.width, self.height)], float)

    def keywords(self) -> dict[str, Any]:
        """What makes these settings again, even where a user's attribute is not registered."""
        return {name: getattr(self, name) for name in SETTING_NAMES} | {"attributes": self.observed}

    def stored(self) -> dict[str, Any]:
        """As plain data, with each attribute named. Opponents are left out if one has no name."""
        width, height = (np.asarray(side, float).tolist() for side in (self.width, self.height))
        stored = self.keywords() | {"width": width, "height": height, "power": float(self.power)}
        stored |= {"attributes": list(self.attribute_names), "opponent": self.opponent_names}
        if not all(isinstance(spec, str | os.PathLike) for spec in self.opponents):
            del stored["opponent"]
        return stored

    def spaces(self) -> tuple[Box, Space]:
        """New spaces of an observation and an action, which carry these settings."""
        stored, action_space = self.stored(), self.mode.space(self.radar)
        return labelled(observation_space(self.observed), stored), labelled(action_space, stored)

    def agent(self) -> Bot:
        """What runs in an open seat: the parts that its actions leave to a bot, and any hints."""
        wants_hints = not set(self.attribute_names).isdisjoint(HINTS)
        source = shipped_bot(HINT_BOT) if wants_hints else Bot()
        movement, gun, decides = source.movement, source.gun, self.mode.decides
        if decides == "aim":
            movement, gun = find_movement(self.movement), Gun(gun.aim, self.power)
        return Bot(
            movement,
            NO_GUN if decides == "dodge" else gun,
            actions=decides,
            radar=self.radar,
            wants_hints=wants_hints,
            user_functions=tuple(each.name for each in self.observed if each.function),
        )


SETTING_NAMES = tuple(item.name for item in fields(Settings) if item.init)


def opponent_name(spec: BotSpec, number: int) -> str:
    return f"bot {number}" if isinstance(spec, Bot) else name_of(spec)
