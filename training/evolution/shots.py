"""Recorded shots, reduced once to all that a genome's fitness depends on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retro_env.agents.guns.evolved.aim import measure_shot
from retro_env.agents.guns.evolved.decoding import LEVELS, DecodedGenome, blank_genome, factor_at
from retro_env.agents.guns.evolved.genome import MAX_ATTRIBUTES, Layout
from retro_env.control.bot import Gun, Part, compiled
from retro_env.control.mind import Mind
from retro_env.jit.lanes import F32_LANES
from retro_env.jit.memory import viewer
from retro_env.jit.records import Array, Record, address, array, f32, new, zeros
from retro_env.sight.state import Sight
from retro_env.sight.waves import Wave
from retro_env.training.evaluation.executor import Executor
from retro_env.training.wavesim.folders import Battle
from retro_env.training.wavesim.replay import aim, asked_rows
from retro_env.training.wavesim.scoring import flights_of, would_hit

FACTORS = factor_at.py_func(np.arange(LEVELS))  # type: ignore[attr-defined]


class Shots(NamedTuple):
    values: Array  # shots by attributes, padded with zeros to whole lanes
    intervals: Array  # the levels that hit: from the first, to before the second
    weights: Array  # they sum to 1, and each bot has the same share


class Situation(Record):
    """What a gun knows as it aims one shot."""

    wave: Wave
    bearing: float
    values: list[float] = array(f32, MAX_ATTRIBUTES)


class Collector(Record):
    decoded: DecodedGenome
    next_situation: int  # an address


situation_at, SITUATION_BYTES = viewer(Situation), Situation.dtype.itemsize


def collect_situation(sight: Sight, mind: Mind, unused: Wave, state: Collector) -> None:
    """Stands in for a gun during a replay, and writes down each shot's situation."""
    if mind.shot.due:
        situation = situation_at(state.next_situation)
        state.next_situation += SITUATION_BYTES
        measure_shot(sight, mind, state.decoded, situation.wave, situation.values)
        situation.bearing = mind.shot.bearing


def _shots_at(battle: Battle, layout: Layout) -> Shots:
    recording = battle.load()
    rows, flights = asked_rows(recording), flights_of(recording)
    situations = zeros(Situation, len(rows))
    state = new(Collector, decoded=blank_genome(layout), next_situation=address(situations))
    aim(Gun(Part(collect_situation, state)), recording)
    situations = situations[np.searchsorted(rows, flights["row"])]

    waves = situations["wave"][:, None]
    offsets = FACTORS * np.where(FACTORS >= 0, waves["forward_mea"], waves["reverse_mea"])
    hits = would_hit(
        recording, flights, situations["bearing"][:, None] + waves["direction"] * offsets
    )
    intervals = np.column_stack([hits.argmax(1), LEVELS - hits[:, ::-1].argmax(1)])
    return Shots(
        situations["values"][:, : -(-len(layout.attributes) // F32_LANES) * F32_LANES],
        (intervals * hits.any(1, keepdims=True)).astype(np.int16),
        np.ones(len(flights)) / max(len(flights), 1),
    )


def gather_shots(battles: Sequence[Battle], layout: Layout) -> Shots:
    compiled(collect_situation)
    parts = Executor().map(lambda battle: _shots_at(battle, layout), battles, compiled=True)
    values, intervals, weights = map(np.concatenate, zip(*parts, strict=True))
    if not len(weights):
        names = ", ".join(battle.bot for battle in battles[:3])
        raise ValueError(f"Tank 0 fires no shot that counts in these recordings: {names}.")
    return Shots(values, intervals, weights / weights.sum())
