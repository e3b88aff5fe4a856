"""The bots that ship: guns, movements, named bots and trained policies."""

from retro_env.agents.reference import ReferencePolicy

__all__ = ["ReferencePolicy"]
