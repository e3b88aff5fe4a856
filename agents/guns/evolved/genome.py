"""Genomes: bit strings, the layouts that give them meaning, and their files."""

import re
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from retro_env.agents.guns.files import VERSION
from retro_env.control.names import choose, spelling
from retro_env.jit.records import Array
from retro_env.spaces.attributes import CONTROLS, HINTS, NAMES, PERCEPTUAL, attribute_names

MAX_ATTRIBUTES, MAX_POINTS, MAX_HEIGHT = 32, 1024, 11
KINDS = ("knn", "tree")
SEVEN_BITS = 0x7F  # a tree ignores each byte's top bit

STATELESS = (*PERCEPTUAL, "enemy_speed")
ATTRIBUTES = tuple(name for name in NAMES if name not in HINTS + CONTROLS)
_MOTION = ("flight_time", "lateral_velocity", "advancing_velocity", "velocity")
_PERCEPTUAL = (*_MOTION, "mea_ahead", "mea_behind", "wall_ahead", "wall_behind")
_HISTORY = ("acceleration", "turn_rate", "since_deceleration", "since_reversal", "guess_factor")
_STATEFUL = (*_MOTION, "forward_mea", "reverse_mea", "wall_ahead", *_HISTORY)
SETS = {
    "perceptual": tuple(f"enemy_{name}" for name in _PERCEPTUAL),
    "stateful": tuple(f"enemy_{name}" for name in _STATEFUL),
}


def attribute_set(text: str) -> tuple[str, ...]:
    """A set's name, or attributes' names with commas."""
    if "," in text or spelling(text) in map(spelling, ATTRIBUTES):
        return tuple(choose("attribute", name, ATTRIBUTES) for name in text.strip(" ,").split(","))
    return SETS[choose("attribute set", text, SETS)]


class Points(NamedTuple):
    """The genes of a nearest-neighbour genome, a byte each."""

    weights: Array  # for each attribute
    coordinates: Array  # points by attributes
    factors: Array

    def encode(self) -> Array:
        rows = np.column_stack([self.coordinates, self.factors])
        return np.concatenate([self.weights, rows.ravel()]).astype(np.uint8)


class Nodes(NamedTuple):
    """The genes of a tree, from 0 to 127, in the order of an array heap."""

    attributes: Array  # of each inner node, modulo their number
    splits: Array
    factors: Array  # of each leaf

    def encode(self) -> Array:
        pairs = np.column_stack([self.attributes, self.splits])
        return np.concatenate([pairs.ravel(), self.factors]).astype(np.uint8)


class Layout(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: Literal["knn", "tree"]
    attributes: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_ATTRIBUTES)]
    points: Annotated[int, Field(ge=1, le=MAX_POINTS)] | None = None
    height: Annotated[int, Field(ge=1, le=MAX_HEIGHT)] | None = None

    @field_validator("kind", mode="before")
    @classmethod
    def _spell_kind(cls, kind: Any) -> str:
        return choose("kind of genome", kind, KINDS)

    @field_validator("attributes")
    @classmethod
    def _spell_attributes(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return attribute_names([choose("attribute", n, ATTRIBUTES) for n in names])

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if (self.points is None, self.height is None) != (self.kind == "tree", self.kind == "knn"):
            raise ValueError("a knn genome has points and no height, and a tree the reverse")
        return self

    @property
    def stateless(self) -> bool:
        return set(self.attributes) <= set(STATELESS)

    @property
    def cells(self) -> int:
        """Its points or leaves: the regions that each have a GuessFactor."""
        return self.points or 2 ** ((self.height or 1) - 1)

    @property
    def size(self) -> int:
        """In bytes."""
        count = len(self.attributes)
        return count + self.cells * (count + 1) if self.kind == "knn" else 3 * self.cells - 2

    def decode(self, genome: Array) -> Points | Nodes:
        if self.kind == "knn":
            count = len(self.attributes)
            rows = genome[count:].reshape(self.cells, count + 1)
            return Points(genome[:count], rows[:, :-1], rows[:, -1])
        inner, leaves = np.split(genome & SEVEN_BITS, [2 * (self.cells - 1)])
        return Nodes(inner[::2], inner[1::2], leaves)

    def from_hex(self, text: str) -> Array:
        """Letter case, `0x` and white space do not matter."""
        digits = re.sub(r"\b0[xX]|\s", "", text)
        if stray := re.search(r"[^0-9a-fA-F]", digits):
            raise ValueError(f"hex holds {stray[0]!r} after {stray.start()} digits")
        if len(digits) != 2 * self.size:
            raise ValueError(f"hex has {len(digits)} digits, and its layout needs {2 * self.size}")
        return np.frombuffer(bytearray.fromhex(digits), np.uint8)


class Genome(NamedTuple):
    layout: Layout
    bits: Array  # as bytes

    def content(self) -> dict[str, Any]:
        layout = self.layout.model_dump(exclude_none=True)
        return {"version": VERSION, **layout, "hex": self.bits.tobytes().hex()}


def parse_genome(content: dict[str, Any]) -> Genome:
    layout, text = Layout.model_validate(content), content.get("hex")
    if not isinstance(text, str):
        raise ValueError(f"hex should be a string of {2 * layout.size} digits")
    return Genome(layout, layout.from_hex(text))
