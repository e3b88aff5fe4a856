"""Training data, from the compiled gun itself: its evidence for each shot, and what would hit."""

from typing import NamedTuple

import numpy as np

from retro_env.agents.guns.learned.aim import take_aim, wants_aim
from retro_env.agents.guns.learned.memory import log_tick
from retro_env.agents.guns.learned.state import (
    BINS,
    FEATURES,
    HEAD_ON_BIN,
    Evidence,
    Experience,
    Weights,
)
from retro_env.control.bot import Gun, Part
from retro_env.control.mind import Mind
from retro_env.jit.memory import array_at, viewer
from retro_env.jit.records import Array, Record, address, array, f32, new, zeros
from retro_env.sight.state import Sight
from retro_env.training.wavesim.recording import Recording
from retro_env.training.wavesim.replay import aim, asked_rows
from retro_env.training.wavesim.scoring import flights_of, would_hit


class Example(Record):
    """One aim."""

    evidence: Evidence
    logits: list[float] = array(f32, BINS)
    bearing: float
    direction: float


class Collector(Record):
    weights: Weights
    features: int  # the address of a row for each tick
    next_example: int


class Dataset(NamedTuple):
    """One battle."""

    features: Array  # of each tick
    examples: Array  # for each shot that counts
    targets: Array  # shots by bins: would it have hit?
    hit_rate: float  # of the gun as it was


example_at, EXAMPLE_BYTES, ROW_BYTES = viewer(Example), Example.dtype.itemsize, 4 * FEATURES


def collect_tick(sight: Sight, mind: Mind, memory: Experience, collector: Collector) -> None:
    features = array_at(collector.features + memory.count * ROW_BYTES, FEATURES, np.float32)
    log_tick(sight, mind, memory, collector.weights, features)
    if wants_aim(sight, mind, memory) or mind.shot.due:
        example = example_at(collector.next_example)
        collector.next_example += EXAMPLE_BYTES
        take_aim(sight, mind, memory, collector.weights, example.evidence, example.logits)
        example.bearing, example.direction = mind.shot.bearing, sight.enemy.direction


def collect(recording: Recording, weights: Weights, collisions: bool = False) -> Dataset:
    rows, flights = asked_rows(recording), flights_of(recording)
    features = np.zeros((len(recording.tick), FEATURES), np.float32)
    examples = zeros(Example, len(rows))
    collector = new(
        Collector, weights=weights, features=address(features), next_example=address(examples)
    )
    headings = aim(Gun(Part(collect_tick, collector)), recording, collisions=collisions)
    headings = headings[flights["row"]]
    examples = examples[np.searchsorted(rows, flights["row"])]
    steps = examples["direction"] * examples["evidence"]["bin_angle"]
    choices = examples["bearing"][:, None] + np.outer(steps, np.arange(BINS) - HEAD_ON_BIN)
    hits = would_hit(recording, flights, headings).sum()
    return Dataset(
        features, examples, would_hit(recording, flights, choices), hits / max(len(examples), 1)
    )
