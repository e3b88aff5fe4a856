"""The learned gun's file: each field of Weights as a flat list."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from retro_env.agents.guns.files import VERSION
from retro_env.agents.guns.learned.aim import learned
from retro_env.agents.guns.learned.state import Weights
from retro_env.agents.guns.power import POWER_RULE
from retro_env.control.bot import Gun, Part
from retro_env.jit.records import new

KIND = "learned"
# Each field of Weights, and its key in the file.
KEYS = {name: name.replace("output", "judge") for name in Weights.dtype.names or ()}


class WeightsFile(BaseModel):
    kind: Literal["learned"]
    weights: dict[str, list[Annotated[float, Field(ge=-1e6, le=1e6)]]]


def parse_weights(content: dict[str, Any]) -> Weights:
    given, arrays = WeightsFile.model_validate(content).weights, {}
    for name, key in KEYS.items():
        shape, values = Weights.dtype[name].shape, given.get(key, [])
        if len(values) != np.prod(shape):
            raise ValueError(f"{key} has {len(values)} weights, and should have {np.prod(shape)}")
        arrays[name] = np.reshape(values, shape)
    return new(Weights, **arrays)


def weights_content(weights: Weights) -> dict[str, Any]:
    """`str` gives the shortest digits that read back as the same float32."""
    lists = {
        key: [float(str(x)) for x in getattr(weights, name).flat] for name, key in KEYS.items()
    }
    return {"version": VERSION, "kind": KIND, "weights": lists}


def gun_of(weights: Weights) -> Gun:
    return Gun(Part(learned, weights), POWER_RULE)
