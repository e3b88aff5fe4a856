"""What a battle ends with, and what many battles say together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

Interval = tuple[float, float]
QUANTILE = 0.975  # the upper end of a 95% interval
Z = NormalDist().inv_cdf(QUANTILE)
RULE_OF_THREE = 3  # what n trials never showed may still have a chance of 3 / n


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


def t_margin(counts: ArrayLike, trials: ArrayLike) -> float:
    """Half the t interval of a pooled rate, from the spread between two or more groups."""
    from scipy.special import stdtrit

    counts, trials = np.asarray(counts, float), np.asarray(trials, float)
    groups, total = len(counts), trials.sum()
    residuals = counts - counts.sum() / total * trials
    return float(stdtrit(groups - 1, QUANTILE) * residuals.std(ddof=1) * np.sqrt(groups) / total)


def wilson(mean: float, margin: float, most_trials: float) -> Interval:
    """Wilson's interval for as many independent trials as would give this margin.

    That is Korn and Graubard's effective sample size. The margin is 0 whenever the groups happen
    to agree, so the size needs a limit. SciPy has Wilson's interval only for whole counts.
    """
    trials = min(mean * (1 - mean) * (Z / margin) ** 2, most_trials) if margin else most_trials
    pull = Z**2 / trials
    centre, half = mean + pull / 2, math.sqrt(pull * mean * (1 - mean) + pull**2 / 4)
    low, high = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
    return min(max(low, 0.0), mean), max(min(high, 1.0), mean)  # against rounding


def rate(counts: ArrayLike, trials: ArrayLike) -> tuple[float, Interval | None]:
    """The pooled rate of successes over independent groups of trials, with its 95% interval."""
    groups, total = np.size(counts), float(np.sum(trials))
    pooled = float(np.sum(counts)) / total if total else 0.0
    if groups < 2 or not total:
        return pooled, None
    return pooled, wilson(pooled, t_margin(counts, trials), total)


def mean_fraction(
    fractions: ArrayLike, trials: int, unseen: float = RULE_OF_THREE
) -> tuple[float, Interval | None]:
    """The mean of independent groups' fractions, with its 95% interval.

    Fractions such as score shares can truly be steadier than a binomial's. But a few rounds may
    hold no loss at all, so the interval leaves room for `unseen` more of the `trials` behind the
    fractions to go wholly either way.
    """
    fractions = np.asarray(fractions, float)
    mean = float(fractions.mean())
    if len(fractions) < 2:
        return mean, None
    margin = t_margin(fractions, np.ones(len(fractions)))
    low, high = wilson(mean, margin, math.inf if np.ptp(fractions) else trials)
    room = unseen / (trials + unseen)
    return mean, (min(low, mean - room * mean), max(high, mean + room * (1 - mean)))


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
        *mean_fraction(column("score_share"), sum(battle.rounds for battle in battles)),
        *rate(column("wins"), column("rounds")),
        *rate(column("hits"), column("shots")),
        *rate(column("enemy_hits"), column("enemy_shots")),
    )
