"""From a user's flags or keywords to a run's config: new, continued or started from another."""

import os
import re
from dataclasses import fields
from typing import Any

from pydantic import ValidationError

from retro_env import ENV_SETTINGS
from retro_env.agents.validation import first_fault
from retro_env.arena.settings import Settings
from retro_env.control.names import choose, spelling
from retro_env.spaces.attributes import SETS
from retro_env.training.rl.config import (
    LENGTHS,
    PPOS,
    RECORDED,
    Hyperparameters,
    RunConfig,
    suits_waves,
)
from retro_env.training.rl.defaults import (
    AIM_DEFAULTS,
    DEFAULTS,
    HINT_DEFAULTS,
    LEAGUE_OPPONENTS,
    LEAGUE_ROUNDS,
    MINUTES,
    RAW_WAVE_DEFAULTS,
    RAW_WAVE_SETTINGS,
    SAC_FRAME_SKIP,
    WAVE_SETTINGS,
)

# What gives a network's weights their meaning, so that a run that starts from them must keep it.
NETWORK = ("algo", "env", "actions", "radar", "attributes", "hints", "layers")


def _default_algo(env: str, choices: dict[str, Any]) -> str:
    """Whoever says what the policy is to observe gets one that observes only that."""
    given = {name: choices[name] for name in ("actions", "radar", "opponent") if name in choices}
    plain = choices.get("hints") or "attributes" in choices
    return "ppo" if plain or not suits_waves(Settings(**ENV_SETTINGS[env] | given)) else "wave-ppo"


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.strip(" ,[]()").split(",")]


def _from_text(name: str, text: str) -> Any:
    """The value of a choice that is a list or a table, from its form on the command line."""
    if name == "layers":
        return re.split(r"[\s,x]+", text.strip(" ,[]()"))
    if name == "attributes" and spelling(text) not in map(spelling, SETS):
        return _items(text)
    try:
        if name in ("width", "height"):
            sizes = tuple(map(float, _items(text)))
            return sizes[0] if len(sizes) == 1 else sizes
        if name == "reward" and "=" in text:
            terms = (item.split("=") for item in _items(text))
            return {term.strip(): float(weight) for term, weight in terms}
    except ValueError:
        example = "hits=1,wall_hits=-0.1" if name == "reward" else "800, or 600,1200 for a range"
        raise ValueError(f"Cannot read {name} {text!r}. Write it like {example}.") from None
    return text


def clean_choices(choices: dict[str, Any]) -> dict[str, Any]:
    """A user's keywords or flags as plain data. None stands for one that was not given."""
    known = [
        *(name for name in RunConfig.model_fields if name not in RECORDED),
        *(field.name for field in fields(Settings) if field.init),
        *Hyperparameters.model_fields,
    ]
    known = [name for name in known if name not in ("settings", "hyperparameters")]
    cleaned = {}
    for name, value in choices.items():
        if name not in known:
            raise TypeError(
                f"train() got an unexpected keyword argument {name!r}. "
                f"Choose from: {', '.join(known)}."
            )
        if value is not None:
            cleaned[name] = _from_text(name, value) if isinstance(value, str) else value
    if "start" in cleaned:
        cleaned["start"] = os.fspath(cleaned["start"])
    if (opponent := cleaned.get("opponent")) is not None:
        opponents = opponent if isinstance(opponent, list | tuple) else [opponent]
        if not all(isinstance(each, str | os.PathLike) for each in opponents):
            raise ValueError(
                "A run records its opponents by name or by file, so that it can be resumed. "
                "Name a bot with retro_env.register_bot, or export a model, and give that."
            )
        cleaned["opponent"] = [os.fspath(each) for each in opponents]
    return cleaned


def make_config(**choices: Any) -> RunConfig:
    """From any of a RunConfig's own fields, env settings and hyperparameters, by name."""
    env = choose("env id", choices.pop("env", "RetroDuel-v0"), ENV_SETTINGS)
    algo = choose("algorithm", choices.pop("algo", None) or _default_algo(env, choices), DEFAULTS)
    own = {name: choices.pop(name) for name in list(choices) if name in RunConfig.model_fields}
    tuned = {
        name: choices.pop(name) for name in list(choices) if name in Hyperparameters.model_fields
    }
    if foreign := [name for name in tuned if name not in DEFAULTS[algo]]:
        raise ValueError(f"{algo} has no {foreign[0]}. It has: {', '.join(DEFAULTS[algo])}.")
    implied = dict(ENV_SETTINGS[env])
    if own.get("league"):
        implied |= {"opponent": LEAGUE_OPPONENTS, "rounds": LEAGUE_ROUNDS}
    if algo == "sac" and env == "RetroDuel-v0":
        implied |= {"actions": "raw", "frame_skip": SAC_FRAME_SKIP}
    raw_waves = algo == "wave-ppo" and spelling(str(choices.get("actions"))) == "raw"
    if algo == "wave-ppo" and env == "RetroDuel-v0":
        implied |= RAW_WAVE_SETTINGS if raw_waves else WAVE_SETTINGS
    if own.get("hints"):
        implied["attributes"] = "adaptive"
    settings = Settings.from_keywords(implied | choices)
    if (mode := settings.mode).env_id != env:
        raise ValueError(f"{settings.actions} actions belong to {mode.env_id}, not {env}.")
    defaults = DEFAULTS[algo] | (AIM_DEFAULTS.get(algo, {}) if settings.actions == "aim" else {})
    defaults |= HINT_DEFAULTS if own.get("hints") and algo == "ppo" else {}
    defaults |= RAW_WAVE_DEFAULTS if raw_waves else {}
    # PPO tunes the drawn actions: taking the likeliest instead loses ten times as many rounds.
    discrete = algo in PPOS and not (mode.continuous or mode.per_shot)
    own.setdefault("sample", discrete or raw_waves)
    wins_easily = bool(own.get("hints")) or algo == "wave-ppo"
    own.setdefault("share_reward", wins_easily and settings.reward == "score")
    length = {} if set(LENGTHS) & set(own) else {"minutes": MINUTES}
    values = {"env": env, "algo": algo, "settings": settings.stored(), **own, **length}
    try:
        return RunConfig.model_validate(values | {"hyperparameters": defaults | tuned})
    except ValidationError as error:
        raise ValueError(f"{first_fault(error).rstrip('.')}.") from None


def _without(choices: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in choices.items() if name not in names}


def continued(saved: RunConfig, **choices: Any) -> RunConfig:
    """The saved config with any new length. Any other choice must agree with it."""
    before = saved.choices()
    kept = _without(before, *LENGTHS) if set(LENGTHS) & set(choices) else before
    config = make_config(**kept | choices, **saved.model_dump(include=set(RECORDED)))
    if name := saved.difference(config, _without(choices, *LENGTHS)):
        raise ValueError(
            f"This run has {name} {before.get(name)!r}, and only its length can change. "
            "To train on from its weights with other settings, use --start."
        )
    return config


def started_from(source: RunConfig, **choices: Any) -> RunConfig:
    """A new run with the source's weights. It keeps every setting that `choices` leave open."""
    kept = _without(source.choices(), *LENGTHS, "seed", "start")
    if choices.get("league") and not source.league:
        kept = _without(kept, "opponent", "rounds")  # a league brings its own
    if "reward" in choices and choices["reward"] != kept["reward"]:
        kept = _without(kept, "share_reward")

    # One at a time, so that the fault named is the change itself and not a consequence of it.
    for name in (name for name in NETWORK if name in choices):
        value = choices[name]
        if name in ("attributes", "layers"):
            differs = bool(source.difference(make_config(**kept | {name: value}), [name]))
        else:
            differs = spelling(str(value)) != spelling(str(kept[name]))
        if differs:
            raise ValueError(
                f"The weights of {choices['start']} were trained with {name} {kept[name]!r}, and "
                f"would mean nothing with {value!r}. Leave it out, or train without --start."
            )
    return make_config(**kept | choices)
