"""Exact, compiled Robocode duels. Importing this registers the Gymnasium environments."""

from typing import TYPE_CHECKING, Any

import gymnasium

from retro_env.arena.battles import play_battles
from retro_env.arena.robot import Robot
from retro_env.control.bot import Bot, Gun, Part
from retro_env.control.mind import Mind
from retro_env.control.registry import register_bot, register_gun, register_movement
from retro_env.control.scripts import python_bot
from retro_env.jit.records import Record
from retro_env.sight.state import Sight
from retro_env.sim.duel import Command, Duel

if TYPE_CHECKING:
    from retro_env.envs.parallel import RetroParallelEnv

__all__ = [
    "ENV_SETTINGS",
    "Bot",
    "Command",
    "Duel",
    "Gun",
    "Mind",
    "Part",
    "Record",
    "Robot",
    "Sight",
    "parallel_env",
    "play_battles",
    "python_bot",
    "register_bot",
    "register_gun",
    "register_movement",
]

# Each environment's id, and the settings in which it differs from the defaults.
ENV_SETTINGS: dict[str, dict[str, Any]] = {
    "RetroDuel-v0": {},
    "RetroAim-v0": {"actions": "aim", "reward": "hits", "opponent": "oscillator+none"},
    "RetroDodge-v0": {"actions": "dodge", "reward": "hits-taken"},
}

for _id, _settings in ENV_SETTINGS.items():
    gymnasium.register(
        _id,
        entry_point="retro_env.envs.single:RetroEnv",
        vector_entry_point="retro_env.envs.vector:RetroVectorEnv",
        kwargs=_settings,
    )


def parallel_env(**settings: Any) -> "RetroParallelEnv":
    """A PettingZoo parallel environment with both seats open."""
    from retro_env.envs.parallel import RetroParallelEnv

    return RetroParallelEnv(**settings)
