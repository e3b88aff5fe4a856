import numpy as np

from retro_env import play_battles
from retro_env.agents.policies.policy import About, Policy, stored_settings
from retro_env.arena.settings import Settings
from retro_env.training.rl.league import SNAPSHOTS, League


def constant(fire):
    settings = Settings(actions="raw", attributes=["distance"])
    about = About(env="RetroDuel-v0", settings=stored_settings(settings), layers=1)
    return Policy(about, [np.zeros((4, 1))], [np.array([0, 0, 0, fire])])


def test_those_who_beat_us_are_favoured_and_empty_seats_never_drawn():
    weights = League(["walls", "rammer"], constant(0)).weights(np.array([0.9] + [0.1] * 5))
    assert weights[1] > 10 * weights[0] > 0 and not weights[2:].any()


def test_a_snapshot_takes_the_oldest_seat_and_plays_from_it():
    league = League(["walls"], constant(0))
    for number in range(SNAPSHOTS + 1):
        league.add_snapshot(number, constant(fire=number == SNAPSHOTS))
    assert sorted(league.snapshots) == list(range(1, SNAPSHOTS + 1))
    assert league.weights(np.full(1 + SNAPSHOTS, 0.5)).all()
    results = [
        play_battles(bot, "still", [0], rounds=1, max_ticks=40) for bot in league.opponents[1:]
    ]
    assert [result.shots[0] for result in results] == [1] + [0] * (SNAPSHOTS - 1)
