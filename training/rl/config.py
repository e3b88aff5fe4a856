"""Everything that decides a training run, with tuned defaults. It is the run's `settings.json`."""

import os
import re
from collections.abc import Iterable
from dataclasses import fields
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from gymnasium.spaces import Discrete
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from retro_env import ENV_SETTINGS
from retro_env.agents.policies.hints import hint_logits
from retro_env.agents.policies.policy import HERE, MAX_LAYERS, MAX_UNITS, MAX_WEIGHTS
from retro_env.agents.validation import first_fault
from retro_env.arena.settings import Settings
from retro_env.control.names import choose, spelling
from retro_env.spaces.actions import MODES
from retro_env.spaces.attributes import SETS
from retro_env.training.rl.waves.hindsight import NEEDED

MAX_SAMPLES = 1 << 23  # in a rollout or a replay buffer
MAX_BATCH = 1 << 17
MAX_SEED = 2**63 - 1
MAX_CHECKPOINTS = 1000
MAX_INPUTS, MAX_OUTPUTS = 128, 64  # more than the built-in observations and actions need
GUN_UNITS = 64  # that wave-ppo's gun adds to each hidden layer, with raw actions
LENGTHS = ("steps", "minutes")
RECORDED = ("version", "command", "copies")  # the fields that are not the user's to choose
# What gives a network's weights their meaning, so that a run that starts from them must keep it.
NETWORK = ("algo", "env", "actions", "radar", "attributes", "hints", "layers")
MINUTES = 1.0  # of a run that is given no length
LEAGUE_OPPONENTS = [
    *("walls+linear", "oscillator+circular", "stop-and-go+linear", "orbiter+linear"),
    *("rammer+head-on", "orbiter+knn", "stop-and-go+knn", "retrogirl", "surfer+circular"),
    *("simplebot", "champion"),
]
LEAGUE_ROUNDS = 12  # opponents are drawn once a battle, so shorter ones follow the weights sooner

PPOS = ("wave-ppo", "ppo")
ACTIONS = {
    "wave-ppo": ("tactical", "raw"),
    "ppo": tuple(MODES),
    "sac": tuple(name for name, mode in MODES.items() if mode.continuous),
    "dqn": tuple(name for name, mode in MODES.items() if isinstance(mode.space(), Discrete)),
}
_OFF_POLICY = {
    **{"layers": [64, 64], "envs": 64, "n_steps": 8, "batch_size": 256, "gamma": 0.99},
    **{"learning_starts": 10_000, "gradient_steps": 1},
}
DEFAULTS: dict[str, dict[str, Any]] = {
    "wave-ppo": {
        **{"layers": [64, 64], "envs": 256, "n_steps": 32, "batch_size": 2048, "gamma": 0.997},
        **{"learning_rate": 3e-3, "epochs": 1, "gae_lambda": 0.93, "clip_range": 0.2},
        "ent_coef": 0.01,
    },
    "ppo": {
        **{"layers": [64, 64], "envs": 512, "n_steps": 64, "batch_size": 4096, "gamma": 0.997},
        **{"learning_rate": 3e-3, "epochs": 2, "gae_lambda": 0.95, "clip_range": 0.2},
        "ent_coef": 0.003,
    },
    "sac": {**_OFF_POLICY, "learning_rate": 2e-3, "buffer_size": 100_000},
    "dqn": {**_OFF_POLICY, "learning_rate": 1e-3, "buffer_size": 500_000},
}
# These attributes read the same in a mirrored battle, as all of a wave memory does.
WAVE_SETTINGS = {
    "frame_skip": 2,
    "attributes": [
        *("distance", "gun_heat", "enemy_gun_heat", "hit_rate", "enemy_hit_rate"),
        *(
            f"{tank}_{name}"
            for tank in ("own", "enemy")
            for name in (
                *("flight_time", "lateral_velocity", "advancing_velocity"),
                *("forward_mea", "reverse_mea", "wall_distance", "energy"),
            )
        ),
        *("wave_0_arrival", "wave_0_power", "wave_1_arrival", "wave_1_power"),
    ],
}
RAW_WAVE_DEFAULTS = {
    "n_steps": 64,
    "epochs": 2,
    "learning_rate": 2e-3,
    "gamma": 0.99,
    "ent_coef": 0.003,
}
RAW_WAVE_SETTINGS = {
    "frame_skip": 3,
    "attributes": [
        *("targeting", "controls", "hit_rate", "enemy_hit_rate"),
        *(name for name in NEEDED if name not in SETS["targeting"]),
    ],
}
SAC_FRAME_SKIP = 8  # one tick's action changes the return too little for a critic to see
# A step of RetroAim-v0 is a whole shot, and its reward comes within a few.
AIM_DEFAULTS = {
    "ppo": {"gamma": 0.8, "envs": 256, "batch_size": 2048},
    "dqn": {"gamma": 0.7, "n_steps": 3},
}
# Hints already play well, so the rest is small corrections that only a long view reveals.
HINT_DEFAULTS = {
    **{"envs": 128, "n_steps": 128, "batch_size": 4096, "epochs": 1, "learning_rate": 2e-3},
    **{"gamma": 0.9995, "gae_lambda": 0.97, "ent_coef": 0.01},
}

Count = Annotated[int, Field(ge=1, le=MAX_SAMPLES)]
Fraction = Annotated[float, Field(ge=0, le=1)]


def _check_layers(layers: list[int]) -> None:
    sizes = [MAX_INPUTS, *layers, MAX_OUTPUTS]
    if max(layers) > MAX_UNITS or sum(a * b for a, b in pairwise(sizes)) > MAX_WEIGHTS:
        raise ValueError(
            f"these layers are too large: a policy holds {MAX_WEIGHTS:,} weights, in layers of "
            f"up to {MAX_UNITS:,} units"
        )


class Checked(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class Hyperparameters(Checked):
    """None where the algorithm has no such thing."""

    layers: Annotated[
        list[Annotated[int, Field(ge=1, le=MAX_UNITS)]],
        Field(min_length=1, max_length=MAX_LAYERS - 1),
    ]
    envs: Count
    n_steps: Count  # PPO's rollout; for the others, the steps summed in a return
    batch_size: Annotated[int, Field(ge=2, le=MAX_BATCH)]
    learning_rate: Annotated[float, Field(gt=0, le=1)]
    gamma: Fraction
    epochs: Count | None = None
    gae_lambda: Fraction | None = None
    clip_range: Annotated[float, Field(gt=0, le=1)] | None = None
    ent_coef: Fraction | None = None
    buffer_size: Count | None = None
    learning_starts: Annotated[int, Field(ge=0)] | None = None
    gradient_steps: Count | None = None

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if not 2 <= self.envs * self.n_steps <= MAX_SAMPLES:
            raise ValueError(f"envs times n_steps must be from 2 to {MAX_SAMPLES:,}")
        _check_layers(self.layers)
        return self


class RunConfig(Checked):
    """Version 1 had no `copies`: it read opponents and starting weights from their own places."""

    version: Literal[1, 2] = 2
    command: str = ""
    env: str
    settings: dict[str, Any]
    algo: Literal["wave-ppo", "ppo", "sac", "dqn"]
    hyperparameters: Hyperparameters
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 0
    steps: Annotated[int, Field(ge=1, lt=2**62)] | None = None
    minutes: Annotated[float, Field(gt=0)] | None = None
    checkpoints: Annotated[int, Field(ge=1, le=MAX_CHECKPOINTS)] | None = None  # policies to keep
    league: bool = False
    hints: bool = False
    share_reward: bool = False
    sample: bool = False
    start: str | None = None  # a run whose weights this one begins with
    # For each opponent that came from a file: its name as given, and that of the run's own copy.
    copies: dict[str, str] = {}

    @property
    def env_settings(self) -> Settings:
        return Settings.from_keywords(self.settings)

    def settings_in(self, folder: str | Path) -> dict[str, Any]:
        """The env's keywords, with the opponents' files read from the run's copies in `folder`."""
        names = [self.copies.get(name, name) for name in self.env_settings.opponent_names]
        return self.settings | {"opponent": [name.replace(HERE, str(folder)) for name in names]}

    def choices(self) -> dict[str, Any]:
        """The keywords from which `make_config` would make this again."""
        own = self.model_dump(exclude_none=True, exclude=set(RECORDED))
        return own.pop("settings") | own.pop("hyperparameters") | own

    def difference(self, other: "RunConfig", names: Iterable[str]) -> str | None:
        """The first of these choices in which the two differ."""
        ours, theirs = self.choices(), other.choices()
        return next((name for name in names if ours.get(name) != theirs.get(name)), None)

    @model_validator(mode="after")
    def _check(self) -> Self:
        settings = self.env_settings
        if (self.steps is None) == (self.minutes is None):
            raise ValueError("give steps or minutes, not both")
        if settings.actions not in ACTIONS[self.algo]:
            suited = " or ".join(algo for algo in ACTIONS if settings.actions in ACTIONS[algo])
            raise ValueError(
                f"{self.algo} needs {' or '.join(ACTIONS[self.algo])} actions; for "
                f"{settings.actions} actions use {suited}"
            )
        if self.algo == "wave-ppo" and (self.hints or not _suits_waves(settings)):
            raise ValueError(
                "wave-ppo takes no hints, no manual radar and no opponent 'self' (a league plays "
                "against itself); for those use ppo"
            )
        if (self.algo, settings.actions) == ("wave-ppo", "raw"):
            _check_layers([units + GUN_UNITS for units in self.hyperparameters.layers])
            if missing := [name for name in NEEDED if name not in settings.attribute_names]:
                raise ValueError(
                    f"with raw actions, wave-ppo needs the attributes {', '.join(missing)} too; "
                    "without those use ppo"
                )
        if self.hints:
            hint_logits(settings)
        if self.share_reward and settings.reward != "score":
            raise ValueError("the share reward takes the place of the 'score' reward alone")
        if self.sample and self.algo not in PPOS:
            raise ValueError("only PPO's actions can be sampled")
        return self

    def fraction_done(self, steps: int, seconds: float) -> float:
        return steps / self.steps if self.steps else seconds / (60 * (self.minutes or MINUTES))


def _suits_waves(settings: Settings) -> bool:
    return settings.mode.whole_tank and settings.radar == "lock" and not settings.self_play


def _default_algo(env: str, choices: dict[str, Any]) -> str:
    """Whoever says what the policy is to observe gets one that observes only that."""
    given = {name: choices[name] for name in ("actions", "radar", "opponent") if name in choices}
    plain = choices.get("hints") or "attributes" in choices
    return "ppo" if plain or not _suits_waves(Settings(**ENV_SETTINGS[env] | given)) else "wave-ppo"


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
