"""Guns' hits on each bot, and their means with intervals."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from retro_env.control.bot import Gun, compiled
from retro_env.jit.records import Array
from retro_env.training.evaluation.executor import Executor
from retro_env.training.evaluation.results import Interval, mean_fraction, t_margin
from retro_env.training.wavesim.folders import Battle
from retro_env.training.wavesim.replay import aim
from retro_env.training.wavesim.scoring import flights_of, would_hit

RECORDED = "recorded"  # the shooter's own aim, which stands for no Gun
# Real bots include a few that are nearly always hit, or hit by just one of two guns. Intervals
# leave this much room for them, which brings their coverage on a sample of real bots near 95%.
UNSEEN_BOTS, UNSEEN_GAIN = 1.5, 0.25


@dataclass(frozen=True)
class Score:
    """How one gun did on the recording of one bot."""

    gun: str
    bot: str
    shots: int
    hits: int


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

    return Executor().map(score, battles, compiled=True)


def hit_rates(scores: Iterable[list[Score]]) -> Array:
    """Bots by guns. A bot that was never shot at is left out."""
    return np.array([[s.hits / s.shots for s in row] for row in scores if row[0].shots])


def mean_rate(rates: Array) -> tuple[float, Interval | None]:
    """The mean over bots, with its 95% interval."""
    return mean_fraction(rates, len(rates), unseen=UNSEEN_BOTS)


def mean_gain(rates: Array, baseline: Array) -> tuple[float, Interval | None]:
    """The mean difference, paired by bot, with its 95% t interval."""
    gains = rates - baseline
    mean, bots = float(gains.mean()), len(gains)
    if bots < 2:
        return mean, None
    margin = max(t_margin(gains, np.ones(bots)), UNSEEN_GAIN / (bots + 1))
    return mean, (max(mean - margin, -1.0), min(mean + margin, 1.0))
