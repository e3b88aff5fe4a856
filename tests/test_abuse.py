"""Every opponent, action mode and field size, under extreme actions.

The long run: RETRO_ABUSE_STEPS=200000000 pytest tests/test_abuse.py -k extreme
"""

import itertools
import math
import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import retro_env
from retro_env.arena.rewards import TERMS
from retro_env.control.registry import entries
from retro_env.spaces.attributes import ATTRIBUTES, NAMES

# A failed bounds check in a bot's part can only be printed, which pytest turns into a warning.
pytestmark = pytest.mark.filterwarnings("error")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

STEPS = int(float(os.environ.get("RETRO_ABUSE_STEPS", 2_000_000)))
ENVS = 67  # more than a thread's share, and no multiple of a block
FIELDS = [(400, 400), (800, 600), (5000, 5000), (400, 5000), (1600.5, 1200.25)]
MODES = {
    "tactical": {},
    "raw": {"actions": "raw", "reward": "sparse", "attributes": "perceptual"},
    "tactical-manual": {"radar": "manual", "attributes": NAMES, "episode": "battle", "rounds": 3},
    "raw-manual": {"actions": "raw", "radar": "manual", "frame_skip": 3, "num_threads": 2},
    "aim": {"actions": "aim", "power": 0.1, "autoreset_mode": "SameStep"},
    "dodge": {"actions": "dodge", "frame_skip": 2, "autoreset_mode": "SameStep"},
}
TICKS_A_SHOT = 11
EXTREMES = [-np.inf, -1e300, -1.0, -1e-9, -5e-324, 0.0, 5e-324, 1e-9, 0.03, 1.0, 1e300, np.inf]
# A hit costs the two tanks 2p and adds 5p to the idle pool, so 200 energy buys 50 respites.
LONGEST_ROUND = 51 * 451 + 2000
MEGABYTE = 2**20


def opponents():
    """Every named bot, and every movement and gun at least once."""
    movements, guns = list(entries("movement")), list(entries("gun"))
    pairs = zip(itertools.cycle(movements), itertools.cycle(guns))
    count = max(len(movements), len(guns))
    return [*entries("bot"), *map("+".join, itertools.islice(pairs, count))]


def extreme_actions(space, random):
    """Each env keeps its values for its own typical time, from one step to a whole round."""

    counts = space.nvec if hasattr(space, "nvec") else space.high + 1

    def draw():
        if space.dtype.kind == "f":
            usual, ends = random.uniform(-1, 1, space.shape), random.choice(EXTREMES, space.shape)
        else:
            usual, ends = (
                random.integers(counts),
                random.integers(2, size=space.shape) * (counts - 1),
            )
        return np.where(random.random(space.shape) < 0.5, usual, ends)

    actions = draw()
    chance = np.geomspace(1, 1e-3, len(actions)).reshape(-1, *[1] * (actions.ndim - 1))
    while True:
        pool = [(random.random(space.shape) < chance, draw()) for _ in range(64)]
        for index in random.integers(len(pool), size=1024):
            np.copyto(actions, pool[index][1], where=pool[index][0] if index else True)
            yield actions


def assert_sound(env, field):
    """Observations are clamped, which could hide a NaN, so look behind them too."""
    for seat_bots in env.arena.seats:
        sights = seat_bots.sights
        percepts = sights.columns["percept"]
        me = percepts["me"].ravel()[: len(sights)]
        for name, side in zip("xy", field, strict=True):
            assert (abs(me[name] - side / 2) <= side / 2 - 18 + 1e-9).all(), name
        assert (abs(me["velocity"]) <= 8).all() and (me["energy"] >= 0).all()
        assert (percepts["tick"] <= LONGEST_ROUND).all()
        assert np.isfinite(seat_bots.minds.columns["command"].tolist()).all()


def reserved_bytes():
    """Unlike resident memory, this does not grow as a bot first fills the room that it has."""
    return int(Path("/proc/self/statm").read_text().split()[5]) * os.sysconf("SC_PAGE_SIZE")


@linux_only
@pytest.mark.parametrize("field", FIELDS, ids=str)
@pytest.mark.parametrize("mode", MODES)
def test_extreme_actions(mode, field):
    settings = {"opponent": opponents(), "max_ticks": 10**6, **MODES[mode]}
    env = gym.make_vec("RetroDuel-v0", ENVS, width=field[0], height=field[1], **settings)
    seed = 1000 * (list(MODES).index(mode) * len(FIELDS) + FIELDS.index(field))
    actions = extreme_actions(env.action_space, np.random.default_rng(seed))
    low, high = env.observation_space.low, env.observation_space.high
    assert env.observation_space.contains(env.reset(seed=seed)[0])
    steps = math.ceil(
        STEPS / len(MODES) / len(FIELDS) / ENVS / (TICKS_A_SHOT if mode == "aim" else 1)
    )
    for step in range(steps):
        observations, rewards, _, truncated, _ = env.step(next(actions))
        assert ((observations >= low) & (observations <= high)).all(), step
        assert math.isfinite(rewards.sum()) and not truncated.any(), step
        if step % 32 == 0:
            assert_sound(env, field)
        if step == steps // 10:
            settled = reserved_bytes()
    assert reserved_bytes() - settled < 8 * MEGABYTE
    env.close()


@pytest.mark.parametrize("mode", MODES)
def test_no_env_feels_its_extreme_neighbours(mode):
    """Duels share SIMD blocks, so each plays again in another lane and in other company."""
    settings = {"opponent": opponents(), "rounds": 1, "width": 400, "height": 400, **MODES[mode]}
    order = np.random.default_rng(0).permutation(ENVS)[:29]
    wide, few = (gym.make_vec("RetroDuel-v0", count, **settings) for count in (ENVS, len(order)))
    assert_array_equal(wide.reset(seed=0)[0][order], few.reset(seed=order)[0])
    plan = extreme_actions(wide.action_space, np.random.default_rng(0))
    for actions in itertools.islice(plan, 60 if mode == "aim" else 600):
        for expected, got in zip(wide.step(actions)[:4], few.step(actions[order]), strict=False):
            assert (expected[order] == got).all()


@pytest.mark.parametrize("field", FIELDS[::2], ids=str)
@pytest.mark.parametrize("actions", ["tactical", "raw"])
def test_every_round_ends_by_itself_under_one_extreme_action(actions, field):
    settings = {"opponent": opponents(), "frame_skip": 10**6, "max_ticks": LONGEST_ROUND}
    env = gym.make_vec(
        "RetroDuel-v0", 32, actions=actions, width=field[0], height=field[1], **settings
    )
    env.reset(seed=0)
    observations, _, terminated, *_ = env.step(
        next(extreme_actions(env.action_space, np.random.default_rng(0)))
    )
    assert terminated.all() and env.observation_space.contains(observations)
    assert_sound(env, field)


def unruly(sight):
    """An attribute that is often infinite."""
    return 1 / sight.percept.me.velocity


class Wild:
    """A Python opponent with state, which swings between the ends of its actions."""

    def predict(self, observations, state=None, episode_start=None, deterministic=True):
        steps = np.where(episode_start, 0, 0 if state is None else state + 1)
        return (steps[:, None] // [3, 5, 7, 11] % 2) * [2, 4, 20, 6], steps


@pytest.mark.parametrize("rival", ["self", "rumble", Wild()], ids=["self", "rumble", "python"])
def test_extreme_scenarios_rewards_and_attributes(rival, monkeypatch):
    monkeypatch.setitem(ATTRIBUTES, "unruly", None)  # so that it is removed afterwards
    del ATTRIBUTES["unruly"]
    retro_env.register_attribute("unruly", unruly, -3, 3)
    settings = {"attributes": [*NAMES, "unruly"], "reward": dict.fromkeys(TERMS, -1e6)}
    settings |= {"width": (400, 5000), "height": (400, 5000), "rounds": 2, "max_ticks": 150}
    env = gym.make_vec("RetroDuel-v0", ENVS - 1, opponent=rival, num_threads=2, **settings)
    actions = extreme_actions(env.action_space, np.random.default_rng(0))
    corners = [(18, 18, 0), (382, 382, 6.28)], [(18, 18, 0), (54.001, 18, 3.14)]
    for start, energy in itertools.product(corners, [(0.1, 200), (200, 0.1)]):
        env.reset(seed=0, options={"start": start, "energy": energy})
        for step in range(STEPS // 5000):
            observations, rewards, *_ = env.step(next(actions))
            assert env.observation_space.contains(observations), step
            assert np.isfinite(rewards).all() and np.isfinite(env.unwrapped.state()).all(), step
    env.close()


def test_an_extreme_battle_length_overruns_no_bots_memory():
    """Its 100,000 ticks and more go round the guns' and surfers' logs several times."""
    (battle,) = retro_env.play_battles(
        "champion", "simplebot", [0], rounds=120, width=400, height=400
    )
    assert battle.wins + battle.losses > 110 and battle.hits > 0 and battle.enemy_hits > 0


def test_the_extreme_runs_pass_with_bounds_checking():
    checked = {"NUMBA_BOUNDSCHECK": "1", "RETRO_ABUSE_STEPS": str(max(STEPS // 20, 1_000_000))}
    chosen = ["-k", "extreme and not bounds", "-p", "no:cacheprovider", "-qx"]
    command = [sys.executable, "-m", "pytest", __file__, *chosen]
    ran = subprocess.run(command, env=os.environ | checked, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout[-3000:]


@linux_only
def test_256_default_envs_take_under_300_megabytes():
    gym.make("RetroDuel-v0").reset()  # the compiler's memory is not the envs'
    code = """if True:
        import gymnasium, pathlib, retro_env
        env = gymnasium.make_vec("RetroDuel-v0", 256, frame_skip=20)
        env.reset()
        for _ in range(100):
            env.step(env.action_space.sample())
        print(pathlib.Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    """
    assert 1024 * int(subprocess.check_output([sys.executable, "-c", code])) < 300e6


@linux_only
def test_4096_envs_against_simplebot_take_under_8_gigabytes():
    gym.make("RetroDuel-v0", opponent="simplebot")
    before = reserved_bytes()
    env = gym.make_vec("RetroDuel-v0", 4096, opponent="simplebot")
    assert 100e6 < reserved_bytes() - before < 8e9 - 300e6
    env.close()


@linux_only
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"num_envs": 65_536, "opponent": "simplebot"}, "the limit is 16: use at most"),
        ({"num_envs": 10**12}, "from 1 to 65,536"),
        ({"num_threads": 10**6}, "from 1 to 256"),
        ({"opponent": ["still"] * 10**6}, "from 1 to 1,024"),
        ({"rounds": 10**30}, "from 1 to 100,000"),
        ({"width": 1e300}, "from 400 to 5000"),
    ],
)
def test_a_request_beyond_the_limits_is_refused_with_nothing_reserved(settings, message):
    before = reserved_bytes()
    with pytest.raises(ValueError, match=message) as refusal:  # keeps the half-made env alive
        gym.make_vec("RetroDuel-v0", **settings)
    assert reserved_bytes() - before < 100 * MEGABYTE, refusal
