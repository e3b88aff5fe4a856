"""What a battle ends with, and what many battles say together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

Interval = tuple[float, float]


@dataclass(frozen=True)
class BattleResult:
    """Totals over the rounds of one battle, seen from the evaluated side."""

    rounds: int
    wins: int
    score: float
    enemy_score: float
    shots: int
    hits: int
    enemy_shots: int
    enemy_hits: int

    @property
    def score_share(self) -> float:
        total = self.score + self.enemy_score
        return self.score / total if total else 0.5


@dataclass(frozen=True)
class Summary:
    """One row of an evaluation. Rates are fractions, and each `_ci` is a 95% interval.

    Intervals are taken over battles, since the rounds of one battle share what the bots have
    learned. A single battle gives none.
    """

    opponent: str
    battles: int
    rounds: int
    score_share: float
    score_share_ci: Interval | None
    win_rate: float
    win_rate_ci: Interval | None
    hit_rate: float
    hit_rate_ci: Interval | None
    enemy_hit_rate: float
    enemy_hit_rate_ci: Interval | None


def rate(counts: ArrayLike, trials: ArrayLike) -> tuple[float, Interval | None]:
    """The pooled rate over independent groups, with the ratio estimator's 95% t interval."""
    from scipy.special import stdtrit

    counts, trials = np.asarray(counts, float), np.asarray(trials, float)
    groups, total = len(counts), trials.sum()
    pooled = float(counts.sum() / total) if total else 0.0
    if groups < 2 or not total:
        return pooled, None
    error = np.std(counts - pooled * trials, ddof=1) * np.sqrt(groups) / total
    margin = float(stdtrit(groups - 1, 0.975) * error)
    return pooled, (max(0.0, pooled - margin), min(1.0, pooled + margin))


def summarise(opponent: str, battles: Sequence[BattleResult]) -> Summary:
    """Score share is the mean over battles, as in the RoboRumble; the other rates are pooled."""
    if not battles:
        raise ValueError("there are no battles to summarise")

    def column(name: str) -> list[float]:
        return [getattr(battle, name) for battle in battles]

    return Summary(
        opponent,
        len(battles),
        battles[0].rounds,
        *rate(column("score_share"), np.ones(len(battles))),
        *rate(column("wins"), column("rounds")),
        *rate(column("hits"), column("shots")),
        *rate(column("enemy_hits"), column("enemy_shots")),
    )
