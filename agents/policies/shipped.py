"""The policies that ship. Each bot is built when the registry first asks for it."""

import functools
from pathlib import Path

from retro_env.agents.policies.hints import hint_follower
from retro_env.agents.policies.pilot import bot_of
from retro_env.agents.policies.policy import Policy, read_policy
from retro_env.control.bot import Bot
from retro_env.control.names import spelling

FOLDER = Path(__file__).parent / "trained"


def shipped_policy(name: str) -> Policy | None:
    if name == "hint-follower":
        return hint_follower()
    path = FOLDER / f"{name}.npz"
    return read_policy(path) if path.exists() else None


@functools.cache
def __getattr__(constant: str) -> Bot:
    """`PPO_DUELIST` is the bot named "ppo-duelist", and so on."""
    if policy := constant.isupper() and shipped_policy(spelling(constant)):
        return bot_of(policy)
    raise AttributeError(f"module {__name__!r} has no attribute {constant!r}")
