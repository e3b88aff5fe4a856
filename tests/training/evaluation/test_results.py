import numpy as np
import pytest
from scipy import stats

from retro_env.training.evaluation.results import BattleResult, mean_fraction, rate, summarise


def test_many_steady_battles_give_the_t_interval():
    shares = np.random.default_rng(0).normal(0.7, 0.02, 20)
    expected = tuple(stats.ttest_1samp(shares, 0).confidence_interval())
    assert mean_fraction(shares, 700)[1] == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("wins", [0, 1, 3])
def test_battles_that_agree_give_wilsons_interval(wins):
    expected = stats.binomtest(2 * wins, 6).proportion_ci(method="wilson")
    assert rate([wins, wins], [3, 3])[1] == pytest.approx(tuple(expected))


def test_six_rounds_won_prove_little():
    row = summarise("x", [BattleResult(3, 3, 500, 0, 20, 20, 9, 0)] * 2)
    for low, high in (row.win_rate_ci, row.score_share_ci):
        assert (round(low, 2), high) == (0.61, 1)
    assert row.hit_rate_ci[0] < 0.95 and row.enemy_hit_rate_ci[1] > 0.1


@pytest.mark.parametrize("battles", [2, 3, 5, 20])
@pytest.mark.parametrize(("rounds", "chance"), [(1, 0.5), (3, 0.9), (35, 0.6), (35, 0.97)])
def test_each_interval_covers_the_truth_about_95_times_in_100(battles, rounds, chance):
    """Battles differ in their chances, as they do when a bot learns well or badly."""
    rng, tries = np.random.default_rng(0), 500
    shape = (tries, battles)
    wins = rng.binomial(rounds, rng.beta(60 * chance, 60 * (1 - chance), shape))
    scores = 100 * wins + rng.gamma(8 * rounds, 5, shape)
    enemy_scores = 100 * (rounds - wins) + rng.gamma(4 * rounds, 5, shape)
    shots = rng.poisson(30 * rounds, shape)
    hits = rng.binomial(shots, rng.beta(20, 80, shape))
    columns = np.stack([wins, scores, enemy_scores, shots, hits], axis=-1)
    rows = [summarise("", [BattleResult(rounds, *b, 0, 0) for b in each]) for each in columns]
    share = (scores / (scores + enemy_scores)).mean()
    for name, truth in {"win_rate": chance, "score_share": share, "hit_rate": 0.2}.items():
        lows, highs = np.transpose([getattr(row, f"{name}_ci") for row in rows])
        assert ((lows <= truth) & (truth <= highs)).mean() > 0.915, name
        if battles == 20:  # and is no wider than it needs to be
            needed = 2 * 1.96 * np.std([getattr(row, name) for row in rows])
            assert np.mean(highs - lows) < 1.25 * needed, name


def test_share_is_a_mean_over_battles_and_hit_rate_is_pooled():
    row = summarise(
        "x", [BattleResult(2, 2, 900, 100, 90, 9, 0, 0), BattleResult(2, 1, 5, 5, 10, 9, 0, 0)]
    )
    assert (row.score_share, row.win_rate, row.hit_rate) == pytest.approx((0.7, 0.75, 0.18))
    assert (row.enemy_hit_rate, row.enemy_hit_rate_ci) == (0, None)
