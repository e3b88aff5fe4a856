"""A trained policy, and its file `policy.npz`. docs/policies.md describes the format."""

import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

import numpy as np
from gymnasium import spaces
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from retro_env import ENV_SETTINGS
from retro_env.agents.archives import DAMAGE, read_array
from retro_env.agents.policies.waves import outlook
from retro_env.agents.validation import first_fault
from retro_env.arena.settings import Settings
from retro_env.control.resolver import POLICY_FILE
from retro_env.jit.records import Array

VERSION = 2  # which added to version 1, and changed nothing in it
HERE = "{here}"  # in a stored opponent's name, the folder that holds the file
MAX_LAYERS, MAX_UNITS, MAX_WEIGHTS = 8, 1024, 400_000
MAX_ABOUT_BYTES, MAX_FILE_BYTES = 1 << 20, 16 << 20
MAX_MAGNITUDE = 1e6
MAX_STATE = 2048  # numbers that recurrent layers carry from step to step
GATES = {"gru": 3, "lstm": 4}
Kind = Literal["tanh", "relu", "linear", "gru", "lstm"]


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
    settings: dict[str, int | float | str | list[str] | list[float] | dict[str, float]]
    layers: int
    activation: Literal["tanh", "relu"] = "tanh"
    squash: bool = False  # raw actions pass through tanh
    sample: bool = False  # actions are drawn at random, rather than the likeliest taken
    origin: Origin | None = None
    kinds: list[Kind] | None = None  # of each hidden layer, if not all are `activation`
    frame_stack: Annotated[int, Field(ge=1, le=MAX_UNITS)] = 1
    ranges: dict[str, list[float]] = {}  # of each attribute that a user registered
    wave_memory: bool = False  # see docs/unaided.md


def action_heads(space: spaces.Space) -> tuple[int, ...]:
    """How many options each discrete choice has. A Box has none."""
    if isinstance(space, spaces.MultiDiscrete):
        return tuple(space.nvec.tolist())
    return (int(space.n),) if isinstance(space, spaces.Discrete) else ()


@dataclass(frozen=True, eq=False)
class Policy:
    """A network from an observation to an action, checked on creation.

    `weights[i]` has a row for each output of layer i, or for each of its gates' as in torch.
    `recurrent` has each recurrent layer's weight and bias on its own last output. `limits` holds
    the least and the greatest value of each input, and `shortcut` leads from the inputs straight
    to the outputs. A frame stack starts filled with `padding`, or else with the first observation.
    A policy with a wave memory also has the arrays of its `forecasters`. Sampled raw actions get
    normal noise with these `deviations`.
    """

    about: About
    weights: list[Array]
    biases: list[Array]
    shortcut: Array | None = None
    limits: Array | None = None
    padding: Array | None = None
    recurrent: dict[int, tuple[Array, Array]] = field(default_factory=dict)
    forecasters: dict[str, Array] = field(default_factory=dict)
    deviations: Array | None = None

    def __post_init__(self) -> None:
        if self.about.env not in ENV_SETTINGS:
            known = ", ".join(ENV_SETTINGS)
            raise ValueError(f"it was trained on {self.about.env!r}, and this release has {known}")
        if not 1 <= len(self.weights) <= MAX_LAYERS:
            raise ValueError(f"it has {len(self.weights)} layers, and may have 1 to {MAX_LAYERS}")
        if len(self.kinds) != len(self.weights) - 1:
            raise ValueError(f"it names {len(self.kinds)} kinds of hidden layer, one for each")
        for each in self.settings.observed:
            trained = self.about.ranges.get(each.name, [each.low, each.high])
            if trained != [each.low, each.high]:
                raise ValueError(
                    f"it needs {each.name!r} to be registered with the range {trained}"
                )
        if self.about.wave_memory:
            outlook.check_settings(self.settings)
            if self.recurrent or self.about.frame_stack > 1:
                raise ValueError("a wave memory goes with no frame stack and no recurrent layer")
        self._check_arrays()

    def _check_arrays(self) -> None:
        space, frame = self.action_space, len(self.settings.observed)
        inputs = frame * self.about.frame_stack
        outputs = sum(action_heads(space) or space.shape or ())
        if self.about.wave_memory:
            inputs += outlook.extra_inputs(self.settings)
            outputs = sum(outlook.OUTPUTS) if action_heads(space) else outputs
        gates = [GATES.get(kind, 1) for kind in self.kinds] + [1]
        hidden = [bias.size // count for bias, count in zip(self.biases[:-1], gates, strict=False)]
        sizes = [inputs, *hidden, outputs]
        if not 1 <= min(sizes) <= max(sizes) <= MAX_UNITS:
            raise ValueError(f"its layers have {sizes} units, and may have 1 to {MAX_UNITS} each")
        shapes: dict[str, tuple[int, ...]] = {"shortcut": (outputs, inputs), "limits": (2, inputs)}
        shapes |= {"padding": (frame,), "deviations": space.shape or (), **outlook.SHAPES}
        for i, units in enumerate(sizes[1:]):
            rows = gates[i] * units
            shapes |= {f"weight_{i}": (rows, sizes[i]), f"bias_{i}": (rows,)}
            shapes |= {f"recurrent_weight_{i}": (rows, units), f"recurrent_bias_{i}": (rows,)}
        arrays = self.arrays()
        if (count := sum(arrays[name].size for name in arrays if "weight" in name)) > MAX_WEIGHTS:
            raise ValueError(f"it has {count:,} weights, and may have {MAX_WEIGHTS:,} at most")
        for name, array in arrays.items():
            if array.shape != shapes[name]:
                raise ValueError(f"{name} has shape {array.shape}, and should have {shapes[name]}")
            if not (np.abs(array.astype(float)) <= MAX_MAGNITUDE).all():
                raise ValueError(f"{name} holds NaN or a number beyond {MAX_MAGNITUDE:g}")

    @property
    def kinds(self) -> list[Kind]:
        """Of each hidden layer."""
        same = [self.about.activation] * (len(self.weights) - 1)
        return list(same if self.about.kinds is None else self.about.kinds)

    @property
    def settings(self) -> Settings:
        return Settings.from_keywords(self.about.settings)

    @property
    def action_space(self) -> spaces.Space:
        settings = self.settings
        return settings.mode.space(settings.radar)

    def arrays(self) -> dict[str, Array]:
        named = {"shortcut": self.shortcut, "limits": self.limits, "padding": self.padding}
        named["deviations"] = self.deviations
        for i, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            named |= {f"weight_{i}": weight, f"bias_{i}": bias}
        for i, (weight, bias) in self.recurrent.items():
            named |= {f"recurrent_weight_{i}": weight, f"recurrent_bias_{i}": bias}
        named |= self.forecasters
        return {name: array for name, array in named.items() if array is not None}

    def write(self, file: BinaryIO) -> None:
        about = np.frombuffer(self.about.model_dump_json().encode(), np.uint8)
        arrays = {name: array.astype(np.float32) for name, array in self.arrays().items()}
        np.savez_compressed(file, version=VERSION, about=about, **arrays)


def _read(archive: zipfile.ZipFile, folder: Path) -> Policy:
    if "policy.pth" in archive.namelist():
        raise ValueError("it is an SB3 model, whose name must end in .zip")
    version = read_array(archive, "version", 1).item()
    if version not in range(1, VERSION + 1):
        raise ValueError(f"its version is {version}, and this release reads 1 to {VERSION}")
    try:
        about = About.model_validate_json(read_array(archive, "about", MAX_ABOUT_BYTES).tobytes())
    except ValidationError as error:
        raise ValueError(f"its description is wrong: {first_fault(error)}") from None
    if isinstance(opponents := about.settings.get("opponent"), list):
        about.settings["opponent"] = [str(name).replace(HERE, str(folder)) for name in opponents]
    if not 1 <= about.layers <= MAX_LAYERS:
        raise ValueError(f"it has {about.layers} layers, and may have 1 to {MAX_LAYERS}")

    def read(*names: str) -> Any:
        return tuple(read_array(archive, name, MAX_WEIGHTS) for name in names)

    layers = [read(f"weight_{i}", f"bias_{i}") for i in range(about.layers)]
    optional = {
        name: read(name)[0]
        for name in ("shortcut", "limits", "padding", "deviations")
        if f"{name}.npy" in archive.namelist()
    }
    recurrent = {
        i: read(f"recurrent_weight_{i}", f"recurrent_bias_{i}")
        for i, kind in enumerate((about.kinds or [])[:MAX_LAYERS])
        if kind in GATES
    }
    weights, biases = map(list, zip(*layers, strict=True))
    forecasters = {name: read(name)[0] for name in outlook.SHAPES if about.wave_memory}
    return Policy(about, weights, biases, **optional, recurrent=recurrent, forecasters=forecasters)


def read_policy(path: str | Path) -> Policy:
    """From a policy file, or from the run folder that holds one."""
    path = Path(path)
    path = path / POLICY_FILE if path.is_dir() else path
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
