import numpy as np
import pytest

from retro_env.sb3 import make_vec_env
from retro_env.training.rl.scoreboard import Scoreboard


def test_share_rewards_weigh_a_battles_points_by_the_share_against_its_opponent():
    env = make_vec_env(n_envs=8, seed=0, opponent=["walls+head-on", "still+linear"], rounds=1)
    board, totals, met = Scoreboard(2), np.zeros(8), set()
    board.totals[:, :2] = [[900, 100], [100, 100]]
    env.reset()
    for _ in range(1000):
        _, _, dones, infos = env.step(np.tile([2, 2, 10, 5], (8, 1)))
        totals += board.share_rewards(env.arena, dones)
        for index in np.flatnonzero(dones):
            info, share = infos[index], [0.9, 0.5][infos[index]["opponent"]]
            expected = 0.02 * ((1 - share) * info["score"] - share * info["enemy_score"])
            assert totals[index] == pytest.approx(expected)
            totals[index] = 0
            met.add(info["opponent"])
    assert met == {0, 1}
