import csv

import numpy as np
import pytest

from retro_env.training.evaluation.ratings import ratings
from retro_env.training.evaluation.tournament import CrossPlay


def test_ratings_recover_the_strengths_behind_the_shares():
    strengths = np.array([1800, 1500, 1400, 1300])
    shares = 1 / (1 + 10 ** ((strengths - strengths[:, None]) / 400))
    np.fill_diagonal(shares, np.nan)
    assert ratings(shares) == pytest.approx(strengths, abs=2)


def test_a_clean_sweep_has_a_finite_rating():
    best, worst = ratings(np.array([[np.nan, 1], [0, np.nan]]))
    assert worst + 400 < best < 3000


def test_names_stay_text(tmp_path):
    shares = np.array([[np.nan, 0.75], [0.25, np.nan]])
    table = CrossPlay(
        ["=1+1", r"$\oops$, b"], np.array([1600, 1400]), shares, np.dstack([shares] * 2)
    )
    table.write_csv(tmp_path / "table.csv")
    table.draw(tmp_path / "table.png")
    assert list(csv.reader((tmp_path / "table.csv").read_text().splitlines())) == [
        ["player", "rating", "'=1+1", r"$\oops$, b"],
        ["'=1+1", "1600", "", "0.7500"],
        [r"$\oops$, b", "1400", "0.2500", ""],
    ]
