"""Bad input gets a clear error, and leaves the state untouched."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from numpy.testing import assert_equal

import retro_env

BAD_TACTICAL = [
    ([3, 0, 0, 0], "out of range"),
    ([0, 0, 21, 0], "out of range"),
    ([0, -1, 0, 0], "out of range"),
    ([0, 0, 0, 0.5], "out of range"),
    ([0, 0, np.inf, 0], "out of range"),
    (np.array([0, 0, 0, 2**64 - 1], np.uint64), "out of range"),
    ([0, np.nan, 0, 0], "NaN"),
    ([0, 0, 0], r"shape \(4,\)"),
    ([[0, 0, 0, 0]], r"shape \(4,\)"),
    ([0, [0, 0], 0, 0], r"shape \(4,\)"),
    (1, r"shape \(4,\)"),
    (None, "Expected numbers"),
    (list("0000"), "Expected numbers"),
    ([0, 0, 0, 1j], "Expected numbers"),
    ({"fire": 1}, "Expected numbers"),
]
BAD_ACTIONS = [
    *(("RetroDuel-v0", {}, *bad) for bad in BAD_TACTICAL),
    ("RetroDuel-v0", {"actions": "raw"}, [0, 0, np.nan, 0], "NaN"),
    ("RetroDuel-v0", {"actions": "raw"}, np.zeros(5), r"shape \(4,\)"),
    ("RetroDuel-v0", {"radar": "manual"}, [0, 0, 0, 0, 6], "out of range"),
    ("RetroAim-v0", {}, 21, r"out of range.*Discrete\(21\)"),
    ("RetroDodge-v0", {}, -1, "out of range"),
    ("RetroDodge-v0", {}, [1, 2], "shape"),
]


def twins(name="RetroDuel-v0", **settings):
    envs = [gym.make(name, **settings).unwrapped for _ in range(2)]
    for env in envs:
        env.reset(seed=0)
    return envs


@pytest.mark.parametrize(("name", "settings", "action", "message"), BAD_ACTIONS)
def test_a_bad_action(name, settings, action, message, script, play):
    env, twin = twins(name, **settings)
    actions = script(env.action_space, 40)
    assert_equal(play(env, actions), play(twin, actions))
    with pytest.raises(ValueError, match=message):
        env.step(action)
    assert_equal(play(env, actions), play(twin, actions))


@pytest.mark.parametrize("action", [(2, 1, 0, 3), [2.0, 1.0, 0.0, 3.0], np.int8([2, 1, 0, 3])])
def test_a_good_action_in_another_type(action):
    env, twin = twins()
    assert_equal(env.step(action), twin.step(np.array([2, 1, 0, 3])))


@pytest.mark.parametrize("num_threads", [1, 2])
def test_one_bad_action_in_a_batch_moves_no_env(num_threads, script, play):
    env, twin = (gym.make_vec("RetroDuel-v0", 130, num_threads=num_threads) for _ in range(2))
    assert_equal(env.reset(seed=0), twin.reset(seed=0))
    actions = script(env.action_space, 20)
    bad = actions[0].copy()
    bad[129, 3] = 7
    with pytest.raises(ValueError, match=r"of env 129.*out of range"):
        env.step(bad)
    with pytest.raises(ValueError, match=r"shape \(130, 4\)"):
        env.step(actions[0, 0])
    assert_equal(play(env, actions), play(twin, actions))


@pytest.mark.parametrize("seed", [-1, 1.5, "7", [1]])
def test_a_bad_seed(seed, script, play):
    env, twin = twins()
    with pytest.raises(ValueError, match="seed"):
        env.reset(seed=seed)
    actions = script(env.action_space, 20)
    assert_equal(play(env, actions), play(twin, actions))


@pytest.mark.parametrize(
    "keywords",
    [
        {"seed": [1, 2]},
        {"seed": [1, 2, -3]},
        {"seed": 1.5},
        {"seed": "abc"},
        {"options": {"reset_mask": np.ones(2, bool)}},
        {"options": {"reset_mask": [0, 1, 2]}},
        {"seed": [1, 2, -3], "options": {"reset_mask": np.array([False, True, True])}},
    ],
)
def test_a_bad_reset_of_a_batch(keywords, script, play):
    env, twin = (gym.make_vec("RetroDuel-v0", 3) for _ in range(2))
    assert_equal(env.reset(seed=0), twin.reset(seed=0))
    with pytest.raises(ValueError, match=r"seed|reset_mask"):
        env.reset(**keywords)
    actions = script(env.action_space, 20)
    assert_equal(play(env, actions), play(twin, actions))


def test_a_step_before_reset_or_after_the_end():
    env, action = gym.make("RetroDuel-v0", max_ticks=1).unwrapped, [0, 0, 0, 0]
    with pytest.raises(ResetNeeded, match=r"reset\(\) before step"):
        env.step(action)
    env.reset()
    assert env.step(action)[3]
    with pytest.raises(ResetNeeded, match="episode is over"):
        env.step(action)
    batch = gym.make_vec("RetroDuel-v0", 2)
    with pytest.raises(ResetNeeded):
        batch.step([action] * 2)
    with pytest.raises(ResetNeeded):
        batch.reset(options={"reset_mask": np.array([True, False])})


def test_a_frame_before_reset():
    with pytest.raises(ResetNeeded):
        gym.make_vec("RetroDuel-v0", 2, render_mode="rgb_array").render()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"opponent": "nobody"}, "Unknown bot 'nobody'.*simplebot.*orbiter.*linear"),
        ({"opponent": "orbiter+laser"}, "Unknown gun 'laser'.*head-on"),
        ({"opponent": "hover+linear"}, "Unknown movement 'hover'.*stop-and-go"),
        ({"opponent": "linear+orbiter"}, "Unknown movement 'linear'"),
        ({"opponent": "orbiter+"}, "Unknown gun ''"),
        ({"opponent": ""}, "Unknown bot ''"),
        ({"opponent": "x" * 5000}, "Unknown bot"),
        ({"opponent": "a\0b"}, "Unknown bot"),
        ({"opponent": None}, "Unknown bot None"),
        ({"opponent": []}, "number of opponents"),
        ({"opponent": ["still", 3]}, "Unknown bot 3"),
        ({"attributes": "all"}, "targeting, perceptual"),
        ({"attributes": ["distance", "speed"]}, "Unknown attribute 'speed'.*enemy_flight_time"),
        ({"attributes": ["distance", "Distance"]}, "distance more than once"),
        ({"attributes": []}, "attributes must be"),
        ({"attributes": None}, "attributes must be"),
        ({"actions": "continuous"}, "tactical, raw"),
        ({"radar": True}, "lock, manual"),
        ({"reward": "dense"}, "score, sparse"),
        ({"episode": "match"}, "round, battle"),
        ({"rounds": 0}, "rounds must be"),
        ({"rounds": 2.5}, "rounds must be"),
        ({"rounds": True}, "rounds must be"),
        ({"frame_skip": 0}, "frame_skip must be"),
        ({"max_ticks": 10**9}, "max_ticks must be"),
        ({"width": 399}, "width must be from 400 to 5000"),
        ({"height": float("nan")}, "height must be"),
        ({"width": "800"}, "width must be"),
        ({"power": 3}, "RetroAim-v0 alone"),
        ({"actions": "aim", "power": 4}, "power must be"),
        ({"actions": "aim", "movement": "simplebot"}, "Unknown movement"),
        ({"actions": "aim", "movement": None}, "Unknown movement None"),
        ({"actions": "aim", "frame_skip": 2}, "frame_skip must be 1"),
        ({"actions": "dodge", "radar": "manual"}, "tactical or raw"),
        ({"render_mode": "ansi"}, "human, rgb_array"),
        ({"num_envs": 0}, "number of envs"),
        ({"num_envs": 10**6}, "number of envs"),
        ({"num_threads": 0}, "num_threads"),
        ({"autoreset_mode": "sometimes"}, "NextStep, SameStep, Disabled"),
        ({"max_episode_steps": 0}, "max_episode_steps"),
    ],
)
def test_a_bad_setting(settings, message):
    with pytest.raises(ValueError, match=message):
        gym.make_vec("RetroDuel-v0", **settings)


@pytest.mark.parametrize(
    "make", [gym.make, gym.make_vec, lambda _, **s: retro_env.parallel_env(**s)]
)
def test_an_unknown_setting(make):
    with pytest.raises(TypeError, match=r"Unknown setting 'frameskip'.*frame_skip"):
        make("RetroDuel-v0", frameskip=2)


def test_names_in_any_case_and_spacing(script, play):
    typed = gym.make("RetroDuel-v0", opponent=" Stop and Go + HEAD_ON\n", attributes="Perceptual ")
    clean = gym.make("RetroDuel-v0", opponent="stop-and-go+head-on", attributes="perceptual")
    assert_equal(typed.reset(seed=0), clean.reset(seed=0))
    actions = script(clean.action_space, 100)
    assert_equal(play(typed, actions), play(clean, actions))


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut short", b"\x80\x04N."])
def test_a_damaged_policy_file_as_the_opponent(content, tmp_path):
    (tmp_path / "policy.npz").write_bytes(content)
    with pytest.raises(ValueError, match=r"policy\.npz"):
        gym.make("RetroDuel-v0", opponent=tmp_path / "policy.npz")
