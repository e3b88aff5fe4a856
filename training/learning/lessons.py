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


class Page(Record):
    """One aim."""

    evidence: Evidence
    logits: list[float] = array(f32, BINS)
    bearing: float
    direction: float


class Notebook(Record):
    weights: Weights
    features: int  # the address of a row for each tick
    next_page: int


class Lesson(NamedTuple):
    """One battle."""

    features: Array  # of each tick
    pages: Array  # for each shot that counts
    targets: Array  # shots by bins: would it have hit?
    hit_rate: float  # of the gun as it was


page_at, PAGE_BYTES, ROW_BYTES = viewer(Page), Page.dtype.itemsize, 4 * FEATURES


def take_notes(sight: Sight, mind: Mind, memory: Experience, book: Notebook) -> None:
    features = array_at(book.features + memory.count * ROW_BYTES, FEATURES, np.float32)
    log_tick(sight, memory, book.weights, features)
    if wants_aim(sight, mind, memory) or mind.shot.due:
        page = page_at(book.next_page)
        book.next_page += PAGE_BYTES
        take_aim(sight, mind, memory, book.weights, page.evidence, page.logits)
        page.bearing, page.direction = mind.shot.bearing, sight.enemy.direction


def study(recording: Recording, weights: Weights) -> Lesson:
    rows, flights = asked_rows(recording), flights_of(recording)
    features, pages = np.zeros((len(recording.tick), FEATURES), np.float32), zeros(Page, len(rows))
    book = new(Notebook, weights=weights, features=address(features), next_page=address(pages))
    headings = aim(Gun(Part(take_notes, book)), recording)[flights["row"]]
    pages = pages[np.searchsorted(rows, flights["row"])]
    steps = pages["direction"] * pages["evidence"]["bin_angle"]
    choices = pages["bearing"][:, None] + np.outer(steps, np.arange(BINS) - HEAD_ON_BIN)
    hits = would_hit(recording, flights, headings).sum()
    return Lesson(
        features, pages, would_hit(recording, flights, choices), hits / max(len(pages), 1)
    )
