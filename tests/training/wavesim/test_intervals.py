import numpy as np
import pytest

from retro_env.training.wavesim.results import mean_gain, mean_rate


@pytest.mark.parametrize("bots", [2, 5, 26])
@pytest.mark.parametrize("shots", [30, 1000])  # of one round, and of a whole battle
def test_means_over_bots_cover_the_truth(bots, shots):
    rng = np.random.default_rng(0)
    chances = rng.beta(4, 16, (500, bots))
    baselines = rng.binomial(shots, chances)
    improved = baselines + rng.binomial(shots - baselines, 0.025)  # it hits 1 in 40 of the misses
    covered = []
    for baseline, better in zip(baselines / shots, improved / shots, strict=True):
        rate = mean_rate(baseline)[1]
        gain = mean_gain(better, baseline)[1]
        covered.append([rate[0] <= 0.2 <= rate[1], gain[0] <= 0.02 <= gain[1]])
    assert np.mean(covered, axis=0).min() > 0.92
