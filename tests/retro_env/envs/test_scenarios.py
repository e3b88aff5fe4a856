import copy
import warnings

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import retro_env
from retro_env.sb3 import make_vec_env
from retro_env.sim.duel import bullet_states

START = [(100, 200, 1.0), (300, 400, 2.0)]
IDLE = [1, 2, 10, 0]


def named(env, *names):
    return env.state()[..., [env.state_names.index(name) for name in names]]


def poses(env):
    return named(env, "own_x", "own_y", "own_heading", "enemy_x", "enemy_y", "enemy_heading")


def test_start_and_energy_hold_for_one_episode():
    env = gym.make("RetroDuel-v0", opponent="still").unwrapped
    env.reset(seed=0, options={"start": START, "energy": (30, 98)})
    assert_allclose(poses(env), np.ravel(START))
    assert named(env, "own_energy", "enemy_energy").tolist() == [30, 98]
    observations = [env.step(IDLE)[0] for _ in range(20)]
    assert not np.any([each[env.attribute_names.index("wave_0_power")] for each in observations])
    env.reset()
    assert named(env, "own_energy", "enemy_energy", "round").tolist() == [100, 100, 1]
    assert poses(env)[0] != 100


def test_a_batch_takes_one_value_for_all_or_one_for_each():
    starts = [START, None, START[::-1]]
    options = {"start": starts, "energy": [10, 20, 30], "opponent": ["walls", None, "rammer"]}
    vector, sb3 = gym.make_vec("RetroDuel-v0", 3), make_vec_env(n_envs=3, seed=0)
    sb3.set_options([{name: options[name][index] for name in options} for index in range(3)])
    assert_array_equal(vector.reset(seed=0, options=options)[0], sb3.reset())
    assert_allclose(poses(vector)[[0, 2]], [np.ravel(START), np.ravel(START[::-1])])
    assert named(vector, "enemy_energy").ravel().tolist() == [10, 20, 30]
    assert vector.opponent_names == ["orbiter+linear", "walls", "rammer"]
    vector.reset(options={"energy": (5, 6), "reset_mask": np.array([False, True, True])})
    assert named(vector, "enemy_energy").ravel().tolist() == [10, 6, 6]
    sb3.reset()
    assert named(sb3, "enemy_energy").ravel().tolist() == [100] * 3


def met(env, episodes):
    """The opponents of each env's next episodes, which all last 5 ticks."""
    infos = [env.step(np.array([IDLE] * env.num_envs))[3] for _ in range(5 * episodes)]
    return [[env.opponent_names[info["opponent"]] for info in step] for step in infos[4::5]]


def test_a_curriculum_takes_effect_at_the_next_episode():
    env = make_vec_env(n_envs=2, seed=0, opponent=["still", "walls"], max_ticks=5)
    env.set_opponent_weights([1, 0])
    env.reset()
    env.set_opponent_weights([0, 1])
    assert met(env, 2) == [["still"] * 2, ["walls"] * 2]
    env.set_opponent("simplebot")
    assert met(env, 40)[1:] == [["simplebot"] * 2] * 39
    env.env_method("set_opponent", "Still", indices=1)
    assert met(env, 2)[1] == ["simplebot", "still"]
    env.seed(0)
    env.reset()
    assert met(env, 1) == [["walls"] * 2]


def test_a_chosen_opponent_plays_as_if_it_were_the_setting_and_keeps_what_it_learns(play, script):
    chosen, set_ = gym.make("RetroDuel-v0"), gym.make("RetroDuel-v0", opponent="simplebot")
    chosen.reset(seed=1, options={"opponent": "simplebot"})
    set_.reset(seed=1)
    actions = script(set_.action_space, 500)
    for _ in range(3):
        assert_array_equal(play(chosen, actions).observation, play(set_, actions).observation)
        chosen.reset(options={"opponent": "SimpleBot"})
        set_.reset()


def test_a_new_opponent_leaves_the_other_envs_battles_alone(script):
    envs = [gym.make_vec("RetroDuel-v0", 2, opponent="simplebot") for _ in range(2)]
    runs = []
    for env, opponent in zip(envs, ("champion", None), strict=True):
        env.reset(seed=0)
        for step, actions in enumerate(script(env.single_action_space, 1600).reshape(-1, 2, 4)):
            if step == 400:
                env.reset(options={"opponent": opponent, "reset_mask": np.array([True, False])})
            observations = env.step(actions)[0]
        runs.append(observations)
    assert_array_equal(runs[0][1], runs[1][1])
    assert (runs[0][0] != runs[1][0]).any()


def test_each_battle_draws_its_field():
    field = {"width": (600, 1200), "height": [400, 500], "render_mode": "rgb_array"}
    env = gym.make_vec("RetroDuel-v0", 200, rounds=2, **field)
    env.reset(seed=0)
    first = named(env, "width", "height")
    assert_allclose([first.min(0), first.max(0)], [(600, 400), (1200, 500)], atol=25)
    assert (named(env, "own_x", "own_y") < first).all()
    assert {env._draw(row).shape for row in range(3)} == {(333, 800, 3)}
    env.reset()
    assert_array_equal(named(env, "width", "height"), first)
    env.reset()
    assert (named(env, "width", "height") != first).all()


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"strat": START}, "Unknown reset option 'strat'.*start"),
        ({"start": START[:1]}, "two finite poses"),
        ({"start": [(700, 100, 0), (100, 100, 0)]}, "inside the field of 600"),
        ({"start": "corner"}, "two finite poses"),
        ({"energy": 0}, "energy must be"),
        ({"energy": (50, np.nan)}, "energy must be"),
        ({"energy": 50, "opponent": "nobody"}, "Unknown bot"),
        ({"opponent": 4}, "index"),
        ("start", "must be a dict"),
    ],
)
def test_bad_options_leave_the_env_as_it_was(options, fault):
    env = gym.make("RetroDuel-v0", width=(600, 800)).unwrapped
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match=fault):
        env.reset(seed=1, options=options)
    assert_array_equal(env.step(IDLE)[0], twin.step(IDLE)[0])
    assert_array_equal(env.reset()[0], twin.reset()[0])
    assert env.opponent_names == twin.opponent_names


@pytest.mark.parametrize("width", [(900, 600), (300, 600), (600, 700, 800), (600, np.inf), "wide"])
def test_bad_ranges_are_refused(width):
    with pytest.raises(ValueError, match="width must be from 400"):
        gym.make("RetroDuel-v0", width=width)


@pytest.mark.parametrize("name", ["max_ticks", "frame_skip", "opponent", "num_threads", "settings"])
def test_a_setting_cannot_seem_to_change(name):
    env = make_vec_env(n_envs=2)
    before = env.get_attr(name)
    with pytest.raises(AttributeError, match="cannot be set"):
        env.set_attr(name, 5)
    assert env.get_attr(name) == before
    with pytest.raises(AttributeError, match="cannot be set"):
        gym.make("RetroDuel-v0").set_wrapper_attr("max_ticks", 5)


def test_the_state_has_every_bullet_and_lies_in_its_space():
    env = retro_env.parallel_env()
    env.reset(seed=0, options={"start": [(30, 30, 0), (770, 570, 0)]})
    most = 0
    for _ in range(300):
        env.step({"tank_0": [1, 2, 4, 1], "tank_1": [1, 2, 16, 4]})
        state, bullets = (
            dict(zip(env.state_names, env.state(), strict=True)),
            bullet_states(env.arena.envs[0].world),
        )
        assert env.state() in env.state_space
        slots = [name[:-5] for name in state if name.endswith("_power") and state[name]]
        shown = [
            [
                slot.startswith("enemy"),
                *(state[slot + key] for key in ("x", "y", "heading", "power")),
            ]
            for slot in slots
        ]
        assert_allclose(sorted(shown), sorted(bullets), rtol=1e-6)
        most = max(most, len(bullets))
    assert most >= 6


def test_the_robots_view_shows_nothing_that_it_is_not_told():
    """Two enemies that differ only in their aim look alike until a bullet shows itself."""

    def frames(gun, view):
        env = gym.make(
            "RetroDuel-v0", opponent=f"still+{gun}", render_mode="rgb_array", render_view=view
        )
        env.reset(seed=0, options={"start": [(100, 100, 0), (700, 500, 0)]})
        return [(env.step([2, 2, 10, 3]), env.render()[50:])[1] for _ in range(50)][::7]

    assert_array_equal(frames("head-on", "robot"), frames("random", "robot"))
    assert not np.array_equal(frames("head-on", "full"), frames("random", "full"))


def test_seeding_every_round_against_a_bot_that_learns_is_pointed_out(episode):
    def rounds(opponent, seeds):
        env = gym.make("RetroDuel-v0", opponent=opponent, max_ticks=5)
        for seed in seeds:
            env.reset(seed=seed, options={"minari_autoseed": True})
            episode(env, IDLE)

    with pytest.warns(UserWarning, match="never gets to learn.*minari_autoseed"):
        rounds("orbiter+knn", range(5))
    with warnings.catch_warnings(action="error"):
        rounds("orbiter+linear", range(5))
        rounds("orbiter+knn", [0, None, None, None, None])
