"""Ratings on the Elo scale from a matrix of score shares."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

MEAN_RATING = 1500
_POINTS_PER_LOGIT = 400 / np.log(10)
_PRIOR = 1e-3  # keeps the rating of a player who takes every point finite


def ratings(shares: np.ndarray) -> np.ndarray:
    """Fit a Bradley-Terry model to `shares[i, j]`, i's share against j; NaN where they never met.

    A lead of 400 points predicts ten times the opponent's score.
    """
    played = ~np.isnan(shares)
    won = np.nan_to_num(shares)

    def loss(strength: np.ndarray) -> tuple[float, np.ndarray]:
        lead = strength[:, None] - strength
        value = -(won * log_expit(lead)).sum() + _PRIOR * strength @ strength / 2
        return value, (played * expit(lead) - won).sum(1) + _PRIOR * strength

    strength = minimize(loss, np.zeros(len(shares)), jac=True).x
    return MEAN_RATING + _POINTS_PER_LOGIT * (strength - strength.mean())
