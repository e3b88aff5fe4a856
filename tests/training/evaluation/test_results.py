import numpy as np
import pytest
from scipy import stats

from retro_env.training.evaluation.results import BattleResult, rate, summarise


def test_equal_groups_give_the_t_interval():
    shares = [0.4, 0.55, 0.5, 0.62, 0.47]
    _, interval = rate(shares, np.ones(5))
    assert interval == pytest.approx(tuple(stats.ttest_1samp(shares, 0).confidence_interval()))


def test_interval_covers_the_true_rate_95_times_in_100():
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(1000):
        trials = rng.integers(200, 900, 10)
        _, (low, high) = rate(rng.binomial(trials, rng.uniform(0.1, 0.3, 10)), trials)
        covered += low <= 0.2 <= high
    assert 920 < covered < 975


def test_share_is_a_mean_over_battles_and_hit_rate_is_pooled():
    row = summarise(
        "x", [BattleResult(2, 2, 900, 100, 90, 9, 0, 0), BattleResult(2, 1, 5, 5, 10, 9, 0, 0)]
    )
    assert (row.score_share, row.win_rate, row.hit_rate) == pytest.approx((0.7, 0.75, 0.18))
    assert (row.enemy_hit_rate, row.enemy_hit_rate_ci) == (0, None)
