"""The danger model's file: each field of Weights as an array."""

from pathlib import Path

import numpy as np

from retro_env.agents.grandmaster.danger.state import Weights
from retro_env.jit.records import new

VERSION = 1
SHIPPED = Path(__file__).with_name("weights.npz")
NAMES = Weights.dtype.names or ()


def read_weights(path: Path = SHIPPED) -> Weights:
    with np.load(path) as file:
        if file["version"] != VERSION:
            raise ValueError(f"{path} has version {file['version']}, and this release reads 1.")
        return new(Weights, **{name: file[name] for name in NAMES})


def write_weights(path: Path, weights: Weights) -> None:
    with path.open("wb") as file:
        np.savez(file, version=VERSION, **{name: getattr(weights, name) for name in NAMES})
