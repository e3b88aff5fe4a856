"""Writing a model as a policy file, which runs compiled."""

import os
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from stable_baselines3.common.policies import BasePolicy
from torch import nn

from retro_env.agents.policies.pilot import bot_of
from retro_env.agents.policies.policy import MAX_UNITS, Policy
from retro_env.arena.settings import whole_number
from retro_env.training.files import atomic
from retro_env.training.models.archive import read_model
from retro_env.training.models.conversion import policy_of
from retro_env.training.models.preprocessing import Normalise, Stack, Step
from retro_env.training.models.training_env import TrainingEnv, training_env


def write_policy(policy: Policy, path: str | Path) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        policy.write(file)


def _with_steps(env: TrainingEnv, frame_stack: int, mean: Any, std: Any, clip: Any) -> TrainingEnv:
    """Statistics of one observation apply before stacking, and those of a whole stack after."""
    size = len(env.settings.observed)
    frames = whole_number("frame_stack", frame_stack, 1, MAX_UNITS)
    steps: list[Step] = [Stack(frames, np.float32(0), flat=True)] if frames > 1 else []
    if any(each is not None for each in (mean, std, clip)):
        mean, std = np.broadcast_arrays(
            np.array(0 if mean is None else mean, float), np.array(1 if std is None else std, float)
        )
        if mean.shape not in ((), (size,), (frames * size,)) or not (std > 0).all():
            raise ValueError(f"mean and std need {size} values each, with std above 0")
        if clip is not None and not clip > 0:
            raise ValueError(f"clip must be above 0; got {clip!r}")
        step = Normalise(SimpleNamespace(mean=mean, var=std**2), 0.0, clip or np.inf)
        steps.insert(len(steps) if mean.size > size else 0, step)
    if any(isinstance(own, type(step)) for own in env.steps for step in steps):
        raise ValueError(
            "its env already stacks or normalises observations: leave those keywords out"
        )
    return env._replace(steps=(*env.steps, *steps))


def export(
    model: Any,
    path: str | Path,
    *,
    sample: bool = False,
    env: Any = None,
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    clip: float | None = None,
    frame_stack: int = 1,
    **settings: Any,
) -> Path:
    """Write a model as a policy file, or say why it cannot be one. It replaces any file at `path`.

    Args:
        model: An SB3 model or its `.zip`, or a torch module from observations to logits or raw
            actions. It may have Linear, GRU and LSTM layers, with Tanh or ReLU between them.
        path: The file to write, usually ending in `.npz`.
        sample: Whether actions are drawn as in training, rather than the likeliest taken.
        env: The env that it was trained in, with its wrappers. An SB3 model usually knows it.
        mean, std, clip: If you gave it `clip((observation - mean) / std, -clip, clip)`.
        frame_stack: If you gave it this many observations end to end, the oldest first, with zeros
            before an episode's start.
        settings: Env settings, in place of `env` or to overrule it.

    Returns:
        `path`, which works wherever a bot's name does.
    """
    if Path(path).suffix.casefold() in (".zip", ".json"):
        raise ValueError(f"{path} would be taken for another kind of file: end it in .npz.")
    if isinstance(model, str | os.PathLike):
        model = read_model(Path(model))
    try:
        plain = isinstance(model, nn.Module) and not isinstance(model, BasePolicy)
        if plain and env is None and not settings and not hasattr(model, "action_space"):
            raise ValueError(
                "a torch module does not know its env. Pass env=, or its settings, such as "
                "frame_skip=1 for the default env"
            )
        trained = _with_steps(training_env(model, env, **settings), frame_stack, mean, std, clip)
        policy = policy_of(model, trained, sample)
        bot_of(policy)  # which refuses what would not fit its memory
    except ValueError as fault:
        raise ValueError(f"This model cannot be exported: {str(fault).rstrip('.')}.") from None
    write_policy(policy, path)
    return Path(path)
