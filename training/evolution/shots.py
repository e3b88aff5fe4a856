"""Recorded shots, boiled down once to all that a genome's fitness depends on."""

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
from retro_env.training.wavesim.folders import Battle
from retro_env.training.wavesim.replay import aim, asked_rows
from retro_env.training.wavesim.results import on_all_cores
from retro_env.training.wavesim.scoring import flights_of, would_hit

FACTORS = factor_at.py_func(np.arange(LEVELS))  # type: ignore[attr-defined]


class Shots(NamedTuple):
    values: Array  # shots by attributes, padded with zeros to whole lanes
    intervals: Array  # the levels that hit: from the first, to before the second
    weights: Array  # they sum to 1, and each bot has the same share


class Sighting(Record):
    wave: Wave
    bearing: float
    values: list[float] = array(f32, MAX_ATTRIBUTES)


class Survey(Record):
    decoded: DecodedGenome
    next_sighting: int  # an address


sighting_at, SIGHTING_BYTES = viewer(Sighting), Sighting.dtype.itemsize


def survey(sight: Sight, mind: Mind, unused: Wave, state: Survey) -> None:
    if mind.shot.due:
        sighting = sighting_at(state.next_sighting)
        state.next_sighting += SIGHTING_BYTES
        measure_shot(sight, mind, state.decoded, sighting.wave, sighting.values)
        sighting.bearing = mind.shot.bearing


def _shots_at(battle: Battle, layout: Layout) -> Shots:
    recording = battle.load()
    rows, flights = asked_rows(recording), flights_of(recording)
    sightings = zeros(Sighting, len(rows))
    state = new(Survey, decoded=blank_genome(layout), next_sighting=address(sightings))
    aim(Gun(Part(survey, state)), recording)
    sightings = sightings[np.searchsorted(rows, flights["row"])]

    waves = sightings["wave"][:, None]
    offsets = FACTORS * np.where(FACTORS >= 0, waves["forward_mea"], waves["reverse_mea"])
    hits = would_hit(
        recording, flights, sightings["bearing"][:, None] + waves["direction"] * offsets
    )
    intervals = np.column_stack([hits.argmax(1), LEVELS - hits[:, ::-1].argmax(1)])
    return Shots(
        sightings["values"][:, : -(-len(layout.attributes) // F32_LANES) * F32_LANES],
        (intervals * hits.any(1, keepdims=True)).astype(np.int16),
        np.ones(len(flights)) / max(len(flights), 1),
    )


def gather_shots(battles: Sequence[Battle], layout: Layout) -> Shots:
    compiled(survey)
    parts = on_all_cores(lambda battle: _shots_at(battle, layout), battles)
    values, intervals, weights = map(np.concatenate, zip(*parts, strict=True))
    if not len(weights):
        names = ", ".join(battle.bot for battle in battles[:3])
        raise ValueError(f"Tank 0 fires no shot that counts in these recordings: {names}.")
    return Shots(values, intervals, weights / weights.sum())
