"""Reading an SB3 `.zip` without running any of its pickles.

Beside each pickle SB3 writes the object's attributes as JSON or as text. That is enough to build
the policy anew, and its tensors are read with torch's `weights_only`.
"""

import base64
import io
import json
import pickle
import pickletools
import pkgutil
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy

from retro_env.agents.archives import DAMAGE
from retro_env.agents.policies.pilot import bot_of
from retro_env.control.bot import Bot
from retro_env.jit.records import Array
from retro_env.spaces.labels import labelled
from retro_env.training.models.bot import bot_in_python
from retro_env.training.models.conversion import CannotCompileError, policy_of
from retro_env.training.models.training_env import training_env

MAX_MEMBER_BYTES, MAX_UNITS = 256 << 20, 8192
TRUSTED = ("stable_baselines3.", "sb3_contrib.", "retro_env.training.rl.")  # policies' modules
PICKLE, TYPE = ":serialized:", ":type:"
_ACTIVATION = re.compile(r"<class 'torch\.nn\.modules\.activation\.(\w+)'>")
_FLATTEN = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"


def _numbers(text: Any) -> Array:
    """Of an array as NumPy prints it."""
    if "..." in str(text):
        raise ValueError("its observations are too long to be read from it")
    return np.array(re.sub(r"[][,]", " ", str(text)).split(), float)


def _space(saved: dict[str, Any]) -> spaces.Space:
    space: spaces.Space
    if "nvec" in saved:
        space = spaces.MultiDiscrete(_numbers(saved["nvec"]).astype(int))
    elif "n" in saved:
        space = spaces.Discrete(int(saved["n"]))
    elif "low" in saved:
        low, high = (_numbers(saved[end]).reshape(saved["_shape"]) for end in ("low", "high"))
        space = spaces.Box(low.astype(np.float32), high.astype(np.float32))
    else:
        raise ValueError(f"it has a space of the kind {saved[TYPE]}")
    if "retro_settings" not in saved:
        return space
    space = labelled(space, dict(saved["retro_settings"]))
    vars(space)["retro_doubts"] = list(saved["retro_doubts"])
    return space


def _values(saved: dict[str, Any] | None) -> Array | None:
    """A pickled array's bytes, found by listing the pickle's opcodes."""
    if saved is None:
        return None
    opcodes = pickletools.genops(base64.b64decode(saved[PICKLE]))
    data = max((each for _, each, _ in opcodes if isinstance(each, bytes | bytearray)), key=len)
    return np.frombuffer(data, np.float32)


def _argument(name: str, value: Any) -> Any:
    if activation := _ACTIVATION.fullmatch(str(value)):
        return getattr(torch.nn, activation[1])
    if isinstance(value, str) and value.startswith("<") and name != "settings":
        raise ValueError(f"its {name} is {value}, which only its pickle could give")
    sizes = re.findall(r"\d+", str(value)) if name == "net_arch" or "lstm" in name else []
    if len(sizes) > 64 or any(int(size) > MAX_UNITS for size in sizes):
        raise ValueError(f"its {name} is too large")
    return value


def _policy_class(saved: dict[str, Any]) -> type[BasePolicy]:
    """SB3 describes a class by its members, and a method's description starts with its name."""
    methods = (re.match(r"<function (\w+)\.", str(member)) for member in saved.values())
    module, named = saved["__module__"], next(filter(None, methods), None)
    if module.startswith(TRUSTED) and named:
        try:
            kind = pkgutil.resolve_name(f"{module}:{named[1]}")
        except ImportError:
            raise ValueError(f"it needs {module.partition('.')[0]} to be installed") from None
        if isinstance(kind, type) and issubclass(kind, BasePolicy):
            return kind
    raise ValueError(f"its policy is a class from {module}, which only its pickle could give")


class SavedModel:
    """As much of a loaded SB3 model as playing and exporting need."""

    def __init__(self, data: dict[str, Any], tensors: dict[str, torch.Tensor]) -> None:
        self.observation_space = _space(data["observation_space"])
        self.action_space = _space(data["action_space"])
        self._last_obs = _values(data.get("_last_obs"))
        self._last_original_obs = _values(data.get("_last_original_obs"))
        self.policy_kwargs = {
            name: _argument(name, value)
            for name, value in data["policy_kwargs"].items()
            if not name.startswith((":", "optimizer_")) and value != _FLATTEN
        }
        if "gae_lambda" in data:
            self.gae_lambda = data["gae_lambda"]
            self.policy_kwargs["use_sde"] = data["use_sde"]
        with torch.random.fork_rng(devices=[]):  # reading a file must not move the user's stream
            self.policy = _policy_class(data["policy_class"])(
                self.observation_space, self.action_space, lambda _: 0.0, **self.policy_kwargs
            )
        self.policy.load_state_dict(tensors)


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.namelist():
        raise ValueError(f"it has no {name}")
    if archive.getinfo(name).file_size > MAX_MEMBER_BYTES:
        raise ValueError(f"its {name} is larger than {MAX_MEMBER_BYTES >> 20} MiB")
    return archive.read(name)


def read_model(path: str | Path) -> SavedModel:
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                data, weights = json.loads(_member(archive, "data")), _member(archive, "policy.pth")
            return SavedModel(data, torch.load(io.BytesIO(weights), "cpu", weights_only=True))
        except (
            *(ValueError, LookupError, AttributeError, AssertionError, pickle.UnpicklingError),
            *DAMAGE,
        ) as fault:
            reason = " ".join(str(fault).split())[:200].rstrip(".") or "it ends early"
            raise ValueError(
                f"{path} is not a usable SB3 model: {reason}. If you trust it, load it with SB3 "
                "and pass the model."
            ) from None


def load_bot(path: Path, deterministic: bool = True, env: Any = None, **settings: Any) -> Bot:
    """Compiled if its network can be, and otherwise in Python."""
    model = read_model(path)
    try:
        trained = training_env(model, env, **settings)
    except ValueError as fault:
        raise ValueError(f"{path} cannot play: {fault}") from None
    try:
        if deterministic:
            return bot_of(policy_of(model, trained))
    except CannotCompileError:
        pass
    return bot_in_python(model.policy, trained, deterministic)
