"""Guns' hits on each bot, and their means with intervals."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import joblib
import numpy as np

from retro_env.control.bot import Gun, compiled
from retro_env.jit.records import Array
from retro_env.training.evaluation.results import Interval, rate
from retro_env.training.wavesim.folders import Battle
from retro_env.training.wavesim.replay import aim
from retro_env.training.wavesim.scoring import flights_of, would_hit

RECORDED = "recorded"  # the shooter's own aim, which stands for no Gun
Item = TypeVar("Item")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Score:
    gun: str
    bot: str
    shots: int
    hits: int


def on_all_cores(work: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
    """`map` on threads, for work that is mostly kernels."""
    pool = ThreadPoolExecutor(joblib.cpu_count())
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


def score_guns(
    guns: Mapping[str, Gun | None], battles: Sequence[Battle], one_round: bool = False
) -> Iterator[list[Score]]:
    """For each battle in turn, the score of each gun. None stands for the recorded aim."""
    for gun in guns.values():
        if gun and gun.aim:
            compiled(gun.aim.function)  # once, rather than in each thread

    def score(battle: Battle) -> list[Score]:
        recording, scores = battle.load(), []
        flights = flights_of(recording)
        for name, gun in guns.items():
            headings = aim(gun, recording, one_round)[flights["row"]] if gun else flights["heading"]
            hits = int(would_hit(recording, flights, headings).sum())
            scores.append(Score(name, battle.bot, len(flights), hits))
        return scores

    return on_all_cores(score, battles)


def hit_rates(scores: Iterable[list[Score]]) -> Array:
    """Bots by guns. A bot that was never shot at is left out."""
    return np.array([[s.hits / s.shots for s in row] for row in scores if row[0].shots])


def mean_rate(rates: Array) -> tuple[float, Interval | None]:
    """Over bots, with its 95% t interval."""
    return rate(rates, np.ones(len(rates)))


def mean_gain(rates: Array, baseline: Array) -> tuple[float, Interval | None]:
    """Paired by bot. A gain lies from -1 to 1, and is mapped to a rate and back."""
    mean, interval = mean_rate((rates - baseline + 1) / 2)
    return 2 * mean - 1, interval and (2 * interval[0] - 1, 2 * interval[1] - 1)
