"""All that a bot's author needs, in one place. docs/writing-bots.md shows how to use it."""

from retro_env.control.aiming import aim_at
from retro_env.control.bot import Bot, Gun, NoMemory, Part
from retro_env.control.mind import Intent, Mind, Shot
from retro_env.control.registry import register_bot, register_gun, register_movement
from retro_env.control.scripts import python_bot
from retro_env.control.steering import approach_for, keep_orbit
from retro_env.jit.decorators import kernel
from retro_env.jit.random import uniform
from retro_env.jit.records import Record, array, f32, new
from retro_env.jit.trig import angle_of, relative, sincos
from retro_env.sight.state import Sight, Track, wave_of
from retro_env.sight.waves import Wave, arrival, guess_factor, power_of
from retro_env.sim.duel import Command
from retro_env.sim.percept import (
    BULLET_HIT,
    BULLET_MISSED,
    BULLETS_COLLIDED,
    FIRED,
    HIT_BY_BULLET,
    HIT_WALL,
    RAMMED,
    WAS_RAMMED,
    Body,
    Event,
    Percept,
    Projectile,
)
from retro_env.sim.rules import bullet_damage, bullet_speed

__all__ = [
    "BULLETS_COLLIDED",
    "BULLET_HIT",
    "BULLET_MISSED",
    "FIRED",
    "HIT_BY_BULLET",
    "HIT_WALL",
    "RAMMED",
    "WAS_RAMMED",
    "Body",
    "Bot",
    "Command",
    "Event",
    "Gun",
    "Intent",
    "Mind",
    "NoMemory",
    "Part",
    "Percept",
    "Projectile",
    "Record",
    "Shot",
    "Sight",
    "Track",
    "Wave",
    "aim_at",
    "angle_of",
    "approach_for",
    "array",
    "arrival",
    "bullet_damage",
    "bullet_speed",
    "f32",
    "guess_factor",
    "keep_orbit",
    "kernel",
    "new",
    "power_of",
    "python_bot",
    "register_bot",
    "register_gun",
    "register_movement",
    "relative",
    "sincos",
    "uniform",
    "wave_of",
]
