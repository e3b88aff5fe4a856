from types import SimpleNamespace

import numpy as np
import pytest

from retro_env.training.robocode.summary import overall

ROUNDS = 35


def rows(shares, wins):
    return [
        SimpleNamespace(rounds=ROUNDS, battle_score_shares=own, battle_wins=won)
        for own, won in zip(shares, wins, strict=True)
    ]


@pytest.mark.parametrize(("robots", "battles"), [(1, 2), (3, 2), (9, 2), (27, 2), (27, 1), (4, 10)])
def test_the_intervals_cover_the_true_means(robots, battles):
    random = np.random.default_rng(robots)
    true_shares = random.uniform(0.5, 0.99, (robots, 1))
    true_wins = 1 - (1 - true_shares) ** 2
    covered, widths = [], []
    for _ in range(500):
        shares = random.beta(200 * true_shares, 200 * (1 - true_shares), (robots, battles))
        means = overall(rows(shares, random.binomial(ROUNDS, true_wins, (robots, battles))))
        pairs = (means.aps_ci, true_shares.mean()), (means.survival_ci, true_wins.mean())
        covered.append([low <= truth <= high for (low, high), truth in pairs])
        widths.append(means.aps_ci[1] - means.aps_ci[0])
    assert np.mean(covered, axis=0).min() >= 0.92
    if (robots, battles) == (27, 2):  # the robots' differences do not count as luck
        assert np.mean(widths) < 0.025


def test_a_clean_sweep_is_not_certainty_and_one_battle_gives_no_interval():
    sweep = overall(rows([[1, 1]] * 2, [[ROUNDS] * 2] * 2))
    assert sweep.survival_ci == pytest.approx((140 / (140 + 1.96**2), 1), abs=1e-4)
    assert sweep.aps_ci[0] < 1
    assert overall(rows([[0.5]], [[3]])).aps_ci is None
