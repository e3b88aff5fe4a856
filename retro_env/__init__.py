"""Exact, compiled Robocode duels. Importing this registers the environments.

`retro_env.bots` has all that a bot's author needs, and `retro_env.training` trains and evaluates.
"""

from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from retro_env.arena.battles import play_battles
from retro_env.arena.robot import Robot
from retro_env.arena.settings import Settings
from retro_env.control.bot import Bot, Gun, Part
from retro_env.control.mind import Mind
from retro_env.control.registry import register_bot, register_gun, register_movement
from retro_env.control.scripts import python_bot
from retro_env.jit.records import Record
from retro_env.sight.state import Sight
from retro_env.sim.duel import Command, Duel
from retro_env.spaces.attributes import register_attribute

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
    "Settings",
    "Sight",
    "parallel_env",
    "play_battles",
    "python_bot",
    "register_attribute",
    "register_bot",
    "register_gun",
    "register_movement",
]

# Each simulated environment's id, and the settings in which it differs from the defaults.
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
gymnasium.register("RetroRobocode-v0", "retro_env.training.robocode.env:RetroRobocodeEnv")
pettingzoo.register("parallel", "RetroDuel-v0", "retro_env.envs.parallel:RetroParallelEnv")


def parallel_env(**settings: Any) -> "RetroParallelEnv":
    """Make a PettingZoo parallel env with both seats open. It takes `RetroEnv`'s arguments."""
    from retro_env.envs.parallel import RetroParallelEnv

    return RetroParallelEnv(**settings)
