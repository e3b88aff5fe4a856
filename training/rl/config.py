"""Everything that decides a training run, checked. It is the run's `settings.json`."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from gymnasium.spaces import Discrete
from pydantic import BaseModel, ConfigDict, Field, model_validator

from retro_env.agents.policies.hints import hint_logits
from retro_env.agents.policies.policy import HERE, MAX_LAYERS, MAX_UNITS, MAX_WEIGHTS
from retro_env.arena.settings import Settings
from retro_env.spaces.actions import MODES
from retro_env.training.rl.defaults import MINUTES
from retro_env.training.rl.waves.hindsight import NEEDED

MAX_SAMPLES = 1 << 23  # in a rollout or a replay buffer
MAX_BATCH = 1 << 17
MAX_SEED = 2**63 - 1
MAX_CHECKPOINTS = 1000
MAX_INPUTS, MAX_OUTPUTS = 128, 64  # more than the built-in observations and actions need
GUN_UNITS = 64  # that wave-ppo's gun adds to each hidden layer, with raw actions
LENGTHS = ("steps", "minutes")
RECORDED = ("version", "command", "copies")  # the fields that are not the user's to choose
PPOS = ("wave-ppo", "ppo")
ACTIONS = {
    "wave-ppo": ("tactical", "raw"),
    "ppo": tuple(MODES),
    "sac": tuple(name for name, mode in MODES.items() if mode.continuous),
    "dqn": tuple(name for name, mode in MODES.items() if isinstance(mode.space(), Discrete)),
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
        if self.algo == "wave-ppo" and (self.hints or not suits_waves(settings)):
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


def suits_waves(settings: Settings) -> bool:
    return settings.mode.whole_tank and settings.radar == "lock" and not settings.self_play
