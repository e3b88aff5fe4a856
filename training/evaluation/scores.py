"""A player's mean figures over several opponents, who all count alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retro_env.jit.records import Array
from retro_env.training.evaluation.intervals import mean_over_opponents
from retro_env.training.evaluation.results import BattleResult, Interval


@dataclass(frozen=True)
class Score:
    """Means over opponents, each with its 95% interval. APS is in percent, the rest fractions.

    With several battles against each opponent, an interval covers the luck of those battles. With
    one each, the opponents are taken for a sample, and it also covers the luck of their draw.
    """

    aps: float
    aps_ci: Interval | None
    survival: float
    survival_ci: Interval | None
    hit_rate: float
    hit_rate_ci: Interval | None
    enemy_hit_rate: float
    enemy_hit_rate_ci: Interval | None


def _hit_rates(hits: Array, shots: Array) -> Array:
    """Values for each battle whose mean and variance are those of the opponent's pooled rate."""
    usual = np.maximum(shots.mean(1, keepdims=True), 1e-9)
    pooled = hits.mean(1, keepdims=True) / usual
    return pooled + (hits - pooled * shots) / usual


def score(battles: Sequence[Sequence[BattleResult]]) -> Score:
    """From the same number of battles against each opponent."""

    def table(name: str) -> Array:
        return np.array([[getattr(battle, name) for battle in row] for row in battles], float)

    rounds = battles[0][0].rounds
    share, interval = mean_over_opponents(table("score_share"), rounds)
    return Score(
        100 * share,
        interval and (100 * interval[0], 100 * interval[1]),
        *mean_over_opponents(table("wins") / rounds, rounds, coin_flips=True),
        *mean_over_opponents(_hit_rates(table("hits"), table("shots")), rounds),
        *mean_over_opponents(_hit_rates(table("enemy_hits"), table("enemy_shots")), rounds),
    )
