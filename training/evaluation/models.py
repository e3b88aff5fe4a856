"""What a model, or anything else with SB3's `predict`, says about the env it needs."""

from typing import Any

from gymnasium import spaces

from retro_env import ENV_SETTINGS
from retro_env.agents.policies.policy import stored_settings
from retro_env.arena.settings import Settings
from retro_env.spaces.actions import MODES, action_space
from retro_env.spaces.observation import SETS, observation_space


def env_id_of(settings: Settings) -> str:
    ids = {defaults.get("actions"): env_id for env_id, defaults in ENV_SETTINGS.items()}
    return ids.get(settings.actions, ids[None])


def normaliser_of(model: Any) -> Any:
    """The VecNormalize that scales the model's observations, if there is one."""
    normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()
    return normaliser if normaliser is not None and normaliser.norm_obs else None


def _known_settings(model: Any) -> dict[str, Any]:
    """Those of the model's env; without one, those that its spaces give away."""
    env = getattr(model, "get_env", lambda: None)()
    if env is not None and env.has_attr("settings"):
        return stored_settings(env.get_attr("settings", 0)[0])
    if trained := getattr(model, "policy_kwargs", {}).get("settings"):
        return dict(trained)
    known: dict[str, Any] = {}
    for name, names in SETS.items():
        if getattr(model, "observation_space", None) == observation_space(names):
            known["attributes"] = name
    for mode in MODES:
        for radar in ("manual", "lock"):
            if getattr(model, "action_space", None) == action_space(mode, radar):
                known |= {"actions": mode, "radar": radar}
    return ENV_SETTINGS[env_id_of(Settings(**known))] | known


def settings_of(model: Any, keywords: dict[str, Any]) -> Settings:
    """The settings that the model needs, overruled by `keywords` and checked against its spaces."""
    settings = Settings.from_keywords(_known_settings(model) | keywords)
    wanted: dict[str, spaces.Space] = {
        "observation_space": observation_space(settings.attribute_names),
        "action_space": action_space(settings.actions, settings.radar),
    }
    for name, space in wanted.items():
        own = getattr(model, name, space)
        if own != space:
            raise ValueError(
                f"its {name} is a {type(own).__name__} of shape {own.shape} that differs from the "
                f"env's {type(space).__name__} of shape {space.shape}. Give the settings that it "
                "was trained with as keywords; wrappers that change a space are not supported."
            )
    return settings
