"""What sets a player beside its like: how much help it has, and how long it trained."""

import math

from retro_env.arena.settings import Settings
from retro_env.sim import rules
from retro_env.training.evaluation.players import Player

UNAIDED, RAW_ACTIONS, AIDED = LEADERBOARDS = ("unaided", "raw actions", "aided or scripted")


def leaderboard_of(player: Player) -> str:
    """A policy is aided if it reads a bot's hints, or if a bot drives or aims for it."""
    settings = player.settings
    if not settings or player.reference or player.bot.wants_hints or not settings.mode.whole_tank:
        return AIDED
    return RAW_ACTIONS if settings.mode.decides == "raw" else UNAIDED


def ticks_per_step(settings: Settings) -> int:
    """A step that is a whole shot counts as the ticks that the gun takes to cool."""
    if settings.mode.per_shot:
        return math.ceil(round(rules.heat_of_firing(settings.power) / rules.COOLING, 6))
    return settings.frame_skip


def training_ticks(player: Player) -> int | None:
    """Those of the run that made a policy file, if the file records them."""
    origin = getattr(getattr(player.bot, "about", None), "origin", None)
    return origin.steps * ticks_per_step(player.settings) if origin and player.settings else None
