"""A trained policy, and its file `policy.npz`. docs/training.md describes the format."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
from gymnasium import spaces
from pydantic import BaseModel, ConfigDict, ValidationError

from retro_env import ENV_SETTINGS
from retro_env.agents.archives import DAMAGE, read_array
from retro_env.agents.validation import first_fault
from retro_env.arena.settings import Settings
from retro_env.jit.records import Array
from retro_env.spaces.actions import action_space

VERSION = 1
FILE_NAME = "policy.npz"
HERE = "{here}"  # in a stored opponent's name, the folder that holds the file
MAX_LAYERS, MAX_UNITS, MAX_WEIGHTS = 8, 1024, 400_000
MAX_ABOUT_BYTES, MAX_FILE_BYTES = 1 << 20, 16 << 20
MAX_MAGNITUDE = 1e6


class Origin(BaseModel):
    """How a policy was made."""

    model_config = ConfigDict(allow_inf_nan=False)
    command: str
    seed: int
    steps: int
    seconds: float
    cpu_seconds: float
    curve: dict[str, list[float]]


class About(BaseModel):
    """All of a policy but its numbers."""

    model_config = ConfigDict(extra="forbid", strict=True)
    env: str  # the id, whose version fixes what attributes and actions mean
    settings: dict[str, int | float | str | list[str]]
    layers: int
    activation: Literal["tanh", "relu"] = "tanh"
    squash: bool = False  # raw actions pass through tanh
    sample: bool = False  # discrete actions are drawn from their softmax, rather than the best
    origin: Origin | None = None


def action_heads(space: spaces.Space) -> tuple[int, ...]:
    """How many options each discrete choice has. A Box has none."""
    if isinstance(space, spaces.MultiDiscrete):
        return tuple(space.nvec.tolist())
    return (int(space.n),) if isinstance(space, spaces.Discrete) else ()


def stored_settings(settings: Settings) -> dict[str, Any]:
    """As plain data, with each attribute named. An opponent that has no name is left out."""
    unnamed = not all(isinstance(spec, str | Path) for spec in settings.opponents)
    skipped = ("attribute_names", "opponents", "opponent")
    stored = {name: value for name, value in vars(settings).items() if name not in skipped}
    stored |= {name: float(stored[name]) for name in ("width", "height", "power")}
    stored["attributes"] = list(settings.attribute_names)
    return stored if unnamed else {"opponent": settings.opponent_names, **stored}


@dataclass(frozen=True, eq=False)
class Policy:
    """A multi-layer perceptron from an observation to an action, checked on creation.

    `weights[i]` has a row for each output of layer i. `limits` holds the least and the greatest
    value of each input, and `shortcut` leads from the inputs straight to the outputs.
    """

    about: About
    weights: list[Array]
    biases: list[Array]
    shortcut: Array | None = None
    limits: Array | None = None

    def __post_init__(self) -> None:
        if self.about.env not in ENV_SETTINGS:
            known = ", ".join(ENV_SETTINGS)
            raise ValueError(f"it was trained on {self.about.env!r}, and this release has {known}")
        if not 1 <= len(self.weights) <= MAX_LAYERS:
            raise ValueError(f"it has {len(self.weights)} layers, and may have 1 to {MAX_LAYERS}")
        space, inputs = self.action_space, len(self.settings.attribute_names)
        outputs = sum(action_heads(space) or space.shape or ())
        sizes = [inputs, *(bias.size for bias in self.biases[:-1]), outputs]
        if not 1 <= min(sizes) <= max(sizes) <= MAX_UNITS:
            raise ValueError(f"its layers have {sizes} units, and may have 1 to {MAX_UNITS} each")
        if (count := sum(weight.size for weight in self.weights)) > MAX_WEIGHTS:
            raise ValueError(f"it has {count:,} weights, and may have {MAX_WEIGHTS:,} at most")
        shapes: dict[str, tuple[int, ...]] = {"shortcut": (outputs, inputs), "limits": (2, inputs)}
        for i, units in enumerate(sizes[1:]):
            shapes |= {f"weight_{i}": (units, sizes[i]), f"bias_{i}": (units,)}
        for name, array in self.arrays().items():
            if array.shape != shapes[name]:
                raise ValueError(f"{name} has shape {array.shape}, and should have {shapes[name]}")
            if not (np.abs(array.astype(float)) <= MAX_MAGNITUDE).all():
                raise ValueError(f"{name} holds NaN or a number beyond {MAX_MAGNITUDE:g}")

    @property
    def settings(self) -> Settings:
        return Settings.from_keywords(self.about.settings)

    @property
    def action_space(self) -> spaces.Space:
        settings = self.settings
        return action_space(settings.actions, settings.radar)

    def arrays(self) -> dict[str, Array]:
        named = {"shortcut": self.shortcut, "limits": self.limits}
        for i, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            named |= {f"weight_{i}": weight, f"bias_{i}": bias}
        return {name: array for name, array in named.items() if array is not None}

    def write(self, file: BinaryIO) -> None:
        about = np.frombuffer(self.about.model_dump_json().encode(), np.uint8)
        arrays = {name: array.astype(np.float32) for name, array in self.arrays().items()}
        np.savez_compressed(file, version=VERSION, about=about, **arrays)


def _read(archive: zipfile.ZipFile, folder: Path) -> Policy:
    if "policy.pth" in archive.namelist():
        raise ValueError("it is an SB3 model; retro_env.training.export makes a policy of it")
    version = read_array(archive, "version", 1).item()
    if version != VERSION:
        raise ValueError(f"its version is {version}, and this release reads {VERSION}")
    try:
        about = About.model_validate_json(read_array(archive, "about", MAX_ABOUT_BYTES).tobytes())
    except ValidationError as error:
        raise ValueError(f"its description is wrong: {first_fault(error)}") from None
    if isinstance(opponents := about.settings.get("opponent"), list):
        about.settings["opponent"] = [name.replace(HERE, str(folder)) for name in opponents]
    if not 1 <= about.layers <= MAX_LAYERS:
        raise ValueError(f"it has {about.layers} layers, and may have 1 to {MAX_LAYERS}")
    weights, biases = (
        [read_array(archive, f"{kind}_{i}", MAX_WEIGHTS) for i in range(about.layers)]
        for kind in ("weight", "bias")
    )
    shortcut, limits = (
        read_array(archive, name, MAX_WEIGHTS) if f"{name}.npy" in archive.namelist() else None
        for name in ("shortcut", "limits")
    )
    return Policy(about, weights, biases, shortcut, limits)


def read_policy(path: str | Path) -> Policy:
    """From a policy file, or from the run folder that holds one."""
    path = Path(path)
    path = path / FILE_NAME if path.is_dir() else path
    if not path.is_file():
        raise FileNotFoundError(f"There is no policy file at {path}.")
    with path.open("rb") as file:
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise ValueError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
            with zipfile.ZipFile(file) as archive:
                return _read(archive, path.resolve().parent)
        except (ValueError, *DAMAGE) as fault:
            reason = str(fault).rstrip(".") or "it ends early"
            raise ValueError(f"{path} is not a usable policy: {reason}.") from None
