"""The env that a model was trained in. Where that cannot be known, it is refused, never guessed."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from retro_env import ENV_SETTINGS
from retro_env.arena.settings import Settings
from retro_env.control.bot import RADARS
from retro_env.jit.records import Array
from retro_env.spaces.actions import MODES
from retro_env.spaces.attributes import SETS, find_attributes
from retro_env.spaces.labels import DECISIVE
from retro_env.spaces.observation import observation_space
from retro_env.training.models.preprocessing import Stack, Step, preprocess

SLACK = 1e-3
PASS_ENV = "Pass env= the env that it was trained in, with its wrappers"


class TrainingEnv(NamedTuple):
    settings: Settings
    steps: tuple[Step, ...] = ()  # what its wrappers do to observations


def has_wave_memory(model: Any) -> bool:
    """Whether it is a `WavePPO` or its policy, which reads more than an env's observations."""
    return hasattr(getattr(model, "policy", model), "forecaster_arrays")


def _is_from_sb3(model: Any) -> bool:
    kinds = type(getattr(model, "policy", model)).__mro__
    return any(kind.__module__.startswith("stable_baselines3.") for kind in kinds)


def _label(model: Any) -> dict[str, Any] | None:
    """The settings that its spaces carry, or that `retro train` gave its policy."""
    for name in ("action_space", "observation_space"):
        if label := getattr(getattr(model, name, None), "retro_settings", None):
            return dict(label)
    return getattr(model, "policy_kwargs", {}).get("settings")


def _frames_in(space: Any, single: spaces.Box) -> int | None:
    """1 if it is `single`, the number of frames if VecFrameStack made it of that, or else None."""
    if not isinstance(space, spaces.Box) or len(space.shape) != 1:
        return None
    count = space.shape[0] // single.shape[0]
    low, high = (np.repeat(end, count) for end in (single.low, single.high))
    return count if count and space == spaces.Box(low, high) else None


def _shown_by_spaces(model: Any) -> dict[str, Any]:
    shown: dict[str, Any] = {}
    for name in SETS:
        single = observation_space(find_attributes(name))
        if _frames_in(getattr(model, "observation_space", None), single):
            shown["attributes"] = name
    for name, mode in MODES.items():
        for radar in RADARS if mode.whole_tank else RADARS[:1]:
            if getattr(model, "action_space", None) == mode.space(radar):
                shown.setdefault("actions", name)
                shown.setdefault("radar", radar)
    return ENV_SETTINGS[MODES[shown.get("actions", "tactical")].env_id] | shown


def _could_be_observed(observations: Array, settings: Settings) -> bool:
    """Whether values are in range, and those that belong together agree."""
    space = observation_space(settings.observed)
    if not ((observations >= space.low - SLACK) & (observations <= space.high + SLACK)).all():
        return False
    columns = dict(zip(settings.attribute_names, observations.T, strict=True))
    units = [
        [f"{tank}_{name}" for name in names]
        for tank in ("own", "enemy")
        for names in (["heading_sin", "heading_cos"], ["direction"])
    ]
    lengths = (
        sum(columns[name] ** 2 for name in unit) for unit in units if set(unit) <= set(columns)
    )
    return all(np.allclose(length, 1, atol=SLACK) for length in lengths)


def _was_normalised(model: Any) -> bool:
    """On-policy algorithms keep the raw observation only under VecNormalize."""
    raw: Any = getattr(model, "_last_original_obs", None)
    seen: Any = getattr(model, "_last_obs", None)
    return raw is not None and hasattr(model, "gae_lambda") and not np.array_equal(raw, seen)


def _without_env(model: Any, keywords: dict[str, Any]) -> TrainingEnv:
    label = _label(model)
    settings = Settings.from_keywords((label or _shown_by_spaces(model)) | keywords)
    single = observation_space(settings.observed)
    frames = _frames_in(getattr(model, "observation_space", single), single)
    if frames is None:
        return TrainingEnv(settings)  # which the check of its spaces refuses
    steps = (Stack(frames, np.float32(0), flat=True),) if frames > 1 else ()
    unknown = list(getattr(getattr(model, "action_space", None), "retro_doubts", []))
    cause = "it has met envs with different settings"
    if label is None and _is_from_sb3(model):
        unknown = ["movement", "power"] if settings.mode.decides == "aim" else ["frame_skip"]
        if steps or hasattr(getattr(model, "policy", model), "lstm_actor"):
            unknown.append("episode")
        cause = "it does not carry its env's settings"
    if missing := [name for name in unknown if name not in keywords]:
        raise ValueError(
            f"{cause}. Pass the {' and '.join(f'{name}=' for name in missing)} that it was trained "
            "with, or env=. For a .zip, `retro export` takes these settings too."
        )
    seen = getattr(model, "_last_obs", None)
    if seen is not None:
        seen = seen.reshape(-1, frames, len(settings.observed))[:, -1]
    altered = seen is not None and not _could_be_observed(seen, settings)
    if altered or _was_normalised(model):
        raise ValueError(
            "it was trained under VecNormalize or another observation wrapper, which SB3 does not "
            f"save with a model. {PASS_ENV}, as from VecNormalize.load."
        )
    return TrainingEnv(settings, steps)


def _check_attached(model: Any, found: TrainingEnv, keywords: dict[str, Any]) -> None:
    """A model that was loaded into an env and has not trained there still needs its old one."""
    if not getattr(model, "num_timesteps", 0) or getattr(model, "_last_obs", None) is not None:
        return
    label, attached = _label(model) or {}, found.settings.stored()
    for name in DECISIVE:
        if name not in keywords and label.get(name, attached[name]) != attached[name]:
            raise ValueError(
                f"it was trained with {name}={label[name]!r}, and its env now has "
                f"{attached[name]!r}. Pass {name}= to say which to use."
            )
    if _was_normalised(model) and model.get_vec_normalize_env() is None:
        raise ValueError(f"it was trained under VecNormalize, which its env lacks. {PASS_ENV}.")


def _check_spaces(model: Any, found: TrainingEnv) -> None:
    settings = found.settings
    single, actions = observation_space(settings.observed), settings.mode.space(settings.radar)
    own = getattr(model, "observation_space", None)
    if found.steps and own is not None:
        sample, _ = preprocess(found.steps, single.low[None], np.ones(1, bool), {})
        fits = isinstance(sample, dict) or sample.shape[1:] == own.shape
    else:
        fits = own is None or own == single
    if not fits:
        raise ValueError(
            f"its observation_space, of shape {own.shape}, differs from the env's, of shape "  # type: ignore[union-attr]
            f"{single.shape}. {PASS_ENV}, or its attributes=."
        )
    own = getattr(model, "action_space", actions)
    clipped = isinstance(own, spaces.Box) and not own.is_bounded() and own.shape == actions.shape
    if own != actions and not clipped:  # ClipAction leaves a space without bounds
        raise ValueError(
            f"its action_space is {own}, and the env's is {actions}. Pass the actions= and radar= "
            "that it was trained with; wrappers that change actions are not supported."
        )


def training_env(model: Any, env: Any = None, **keywords: Any) -> TrainingEnv:
    """From `env`, the model's own env, or what it saved, in that order; `keywords` overrule them.

    An object that is not SB3's and says nothing of its env takes the default settings.
    """
    if has_wave_memory(model):
        return TrainingEnv(
            Settings.from_keywords(getattr(model, "policy", model).settings | keywords)
        )
    attached = getattr(model, "get_env", lambda: None)()
    read = None
    if env is not None or attached is not None:
        from retro_env.training.models.wrappers import read_env  # which imports torch

        read = read_env(attached if env is None else env)
    if read is None and env is not None:
        raise ValueError(f"env= must be one of retro-env's environments; got {env!r}.")
    if read is None:
        found = _without_env(model, keywords)
    else:
        own = read[0].stored() | {"attributes": read[0].observed}
        found = TrainingEnv(Settings.from_keywords(own | keywords), read[1])
        if env is None:
            _check_attached(model, found, keywords)
    _check_spaces(model, found)
    return found
