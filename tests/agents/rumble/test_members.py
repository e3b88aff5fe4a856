"""Each trait does what its name says."""

import numpy as np
import pytest

from retro_env import play_battles
from retro_env.agents.rumble import TRAINING_SEEDS, bot_of, patterns
from retro_env.agents.rumble.traits import TRAITS
from retro_env.jit.records import new
from retro_env.training.wavesim.recorder import record_battle

PLAIN = {
    **{"movement": "orbit", "distance": (350, 480), "pull": (0.5, 1), "speed": 8, "leg": (18, 28)},
    **{"reversals": "random", "wall_habit": "smooth", "tolerance": 1, "lead": 1, "segments": 5},
    **{"depth": (20, 60), "virtual_guns": 6, "power": (1.9, 2.1), "range": 10_000},
}


def bot(**levels):
    """Members with these levels; any other trait has its plain level, or else its first."""
    kind = {
        name: [level == (PLAIN | levels).get(name, trait.levels[0]) for level in trait.levels]
        for name, trait in TRAITS.items()
    }
    assert all(map(any, kind.values()))
    return bot_of(TRAINING_SEEDS, {"only": {"weight": 1, **kind}})


def hit_rate(shooter, target):
    results = play_battles(shooter, target, range(8), rounds=6)
    return results.hits.sum() / results.shots.sum()


def recorded(**levels):
    """The member's and its enemy's rows, and the member's shots."""
    recording = record_battle(bot(**levels), "wanderer", rounds=3, max_ticks=700)
    late = recording.tick > 50
    return recording.tanks[late, 0], recording.tanks[late, 1], recording.shot[late, 0, 0]


@pytest.mark.parametrize(
    ("gun", "target", "duller_gun"),
    [
        ("averaged", "walls", "head-on"),
        ("linear", "walls", "head-on"),
        ("random-lead", "walls", "trailing"),
        ("circular", "spinner", "linear"),
        ("pattern", "spinner", "linear"),
        ("lateral-pattern", "oscillator", "linear"),
        ("segmented", "stop-and-go", "head-on"),
        ("anti-surfer", "stop-and-go", "head-on"),
        ("knn", "stop-and-go", "head-on"),
        ("random", "surfer", "head-on"),
        ("virtual", "spinner", "linear"),
        ("virtual", "stop-and-go", "circular"),
    ],
)
def test_a_gun_hits_the_movement_that_it_is_for(gun, target, duller_gun):
    assert hit_rate(bot(gun=gun), target) > hit_rate(bot(gun=duller_gun), target) + 0.05


@pytest.mark.parametrize("movement", ["stop-and-go", "surf", "strong-surf"])
def test_dodgers_dodge_simple_aim(movement):
    shooter = "orbiter+linear"
    assert hit_rate(shooter, bot(movement=movement)) < 0.8 * hit_rate(shooter, bot())


def test_a_member_gives_up_a_habit_that_gets_it_hit():
    habit = {"movement": "stop-and-go"}
    stubborn = hit_rate("orbiter+knn", bot(**habit))
    assert hit_rate("orbiter+knn", bot(**habit, tolerance=(0.06, 0.18))) < 0.7 * stubborn


def test_members_keep_their_distances():
    def distance(**levels):
        me, enemy, _ = recorded(**levels)
        return np.median(np.linalg.norm(me[:, :2] - enemy[:, :2], axis=1))

    near, far = distance(distance=(100, 220)), distance(distance=(480, 650))
    assert distance(movement="ram") < near < 280 < far
    assert distance(movement="lurk") > distance(movement="wander")


def test_a_mirror_stands_opposite_its_enemy():
    me, enemy, _ = recorded(movement="mirror")
    assert np.median(np.linalg.norm(me[:, :2] + enemy[:, :2] - (800, 600), axis=1)) < 80


@pytest.mark.parametrize("movement", ["circles", "shuttle", "orbit", "walls", "wander", "lurk"])
def test_speeds_and_pauses_hold(movement):
    def speeds(**levels):
        return abs(recorded(movement=movement, reversals="uneven", **levels)[0][:, 3])

    steady = speeds()
    assert speeds(speed=(3, 5)).max() <= 5 and steady.max() == 8
    assert (speeds(pause=(12, 45)) == 0).mean() > (steady == 0).mean() + 0.05


def test_only_careless_members_crash():
    def crashes(habit):
        speed = abs(recorded(wall_habit=habit, reversals="never")[0][:, 3])
        return np.sum((speed[:-1] > 2) & (speed[1:] == 0))

    assert crashes("crash") > 3 * max(crashes("bounce"), crashes("smooth"))


def test_power_hesitation_and_range_decide_the_shots():
    def shots(**levels):
        me, enemy, powers = recorded(**levels)
        distances = np.linalg.norm(me[:, :2] - enemy[:, :2], axis=1)
        return powers[powers > 0], distances[powers > 0], np.mean(powers > 0)

    powers, _, rate = shots(power=1)
    assert np.median(powers) == 1 and shots(power=1, hesitation=(8, 50))[2] < 0.7 * rate
    powers, distances, _ = shots(power=1, power_rule="by-distance")
    assert np.corrcoef(powers, distances)[0, 1] < -0.6
    assert shots(range=(150, 500), distance=(220, 350))[1].max() < 520


def test_the_longest_match_is_that_of_a_naive_search():
    def naive(symbols, depth, sequel):
        def length(end):
            same = symbols[end - depth + 1 : end + 1] == symbols[-depth:]
            return np.cumprod(same[::-1]).sum()

        oldest = max(len(symbols) - patterns.CAPACITY, 0)
        ends = range(oldest + depth, len(symbols) - sequel)
        longest, end = max(((length(end), end) for end in ends), default=(0, -1))
        return end if longest else -1

    random = np.random.default_rng(0)
    for count in (0, 5, 40, 300, 2000, patterns.CAPACITY + 500):
        symbols, log = random.integers(3, size=count), new(patterns.Log, count=count)
        log.symbols[np.arange(count) % patterns.CAPACITY] = symbols
        for depth in (3, 20):
            assert patterns.longest_match(log, depth, 10) == naive(symbols, depth, 10)
