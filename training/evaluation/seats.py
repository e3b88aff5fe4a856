"""A model in the agent's seat of an env."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from retro_env.agents.reference import ReferencePolicy
from retro_env.envs.vector import RetroVectorEnv
from retro_env.jit.records import Array
from retro_env.training.evaluation.models import normaliser_of


def open_env(envs: int, **settings: Any) -> RetroVectorEnv:
    return RetroVectorEnv(envs, autoreset_mode=AutoresetMode.SAME_STEP, **settings)


def steps(model: Any, env: RetroVectorEnv, seeds: Sequence[int], sample: bool) -> Iterator[Array]:
    """Play on for ever, and yield after each step which envs it ended an episode in.

    A model without `predict` is the bot behind a ReferencePolicy.
    """
    model = model if hasattr(model, "predict") else ReferencePolicy(model, env)
    normaliser, state, starts = normaliser_of(model), None, np.ones(len(seeds), bool)
    observations, _ = env.reset(seed=list(seeds))
    while True:
        seen = normaliser.normalize_obs(observations) if normaliser else observations
        actions, state = model.predict(
            seen, state=state, episode_start=starts, deterministic=not sample
        )
        observations, _, terminated, truncated, _ = env.step(actions)
        starts = terminated | truncated
        yield starts
