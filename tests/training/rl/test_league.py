import numpy as np
import pytest

from retro_env import play_battles
from retro_env.agents.policies.policy import About, Policy
from retro_env.arena.settings import Settings
from retro_env.arena.state import Result
from retro_env.jit.records import zeros
from retro_env.training.rl.league import SNAPSHOTS, League
from retro_env.training.rl.scoreboard import Scoreboard


def constant(fire):
    settings = Settings(actions="raw", attributes=["distance"])
    about = About(env="RetroDuel-v0", settings=settings.stored(), layers=1)
    return Policy(about, [np.zeros((4, 1))], [np.array([0, 0, 0, fire])])


def test_those_who_beat_us_are_favoured_and_empty_seats_never_drawn():
    board, results = Scoreboard(3 + SNAPSHOTS), zeros(Result, 3)
    results[["opponent", "score", "enemy_score", "steps"]] = [
        (0, 90, 10, 500),
        (1, 10, 90, 500),
        (2, 10, 90, 250),
    ]
    board.record(results.repeat(300))
    weights = League(["walls", "rammer", "still"], constant(0)).weights(board)
    assert weights[1] > 5 * weights[0] > 0 and not weights[3:].any()
    assert weights[2] / weights[1] == pytest.approx(2, rel=0.02)  # the same number of steps


def test_a_snapshot_takes_the_oldest_seat_and_plays_from_it():
    league = League(["walls"], constant(0))
    for number in range(SNAPSHOTS + 1):
        league.add_snapshot(number, constant(fire=number == SNAPSHOTS))
    assert sorted(league.snapshots) == list(range(1, SNAPSHOTS + 1))
    assert league.weights(Scoreboard(1 + SNAPSHOTS)).all()
    results = [
        play_battles(bot, "still", [0], rounds=1, max_ticks=40) for bot in league.opponents[1:]
    ]
    assert [result.shots[0] for result in results] == [1] + [0] * (SNAPSHOTS - 1)


def test_past_selves_never_crowd_out_a_lone_baseline():
    board, results = Scoreboard(1 + SNAPSHOTS), zeros(Result, 1)
    results[["opponent", "score", "enemy_score", "steps"]] = (0, 95, 5, 300)
    board.record(results.repeat(1000))
    league = League(["walls"], constant(0))
    league.add_snapshot(1, constant(0))
    steps = league.weights(board) * board.lengths
    assert steps[1:].sum() / steps.sum() == pytest.approx(1 / 3)
