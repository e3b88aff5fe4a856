"""The interval of a rate that is averaged over opponents."""

import numpy as np

from retro_env.jit.records import Array
from retro_env.training.evaluation.results import QUANTILE, Interval, wilson


def mean_over_opponents(
    rates: Array, rounds: int, coin_flips: bool = False
) -> tuple[float, Interval | None]:
    """Of `rates[opponent, battle]`, a sample stratified by opponent.

    Rounds that are `coin_flips`, won or lost, never count as more trials than there were rounds.
    """
    from scipy.special import stdtrit

    mean, played = float(rates.mean()), rates.size * rounds
    if rates.size == 1:
        return mean, None
    strata = rates if rates.shape[1] > 1 else rates.T
    if not np.ptp(strata, axis=1).any():
        return mean, wilson(mean, 0.0, played)
    variances = strata.var(axis=1, ddof=1) / strata.shape[1] / len(strata) ** 2
    freedom = strata.size - len(strata)
    if not coin_flips:  # Satterthwaite's, as a few close rivals may give most of the variance
        freedom = (strata.shape[1] - 1) * variances.sum() ** 2 / (variances**2).sum()
    margin = float(stdtrit(freedom, QUANTILE) * np.sqrt(variances.sum()))
    return mean, wilson(mean, margin, played if coin_flips else np.inf)
