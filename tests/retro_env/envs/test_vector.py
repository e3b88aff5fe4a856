import copy
import gc
import pickle
import threading

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import retro_env

pytestmark = pytest.mark.filterwarnings("error")
# Rounds end both ways, and battles change opponents, within a few hundred steps.
BRISK = {"opponent": ["rammer+head-on", "orbiter+linear"], "rounds": 2, "max_ticks": 250}


def pair(mode, name="RetroDuel-v0", kind="sync", **settings):
    """The native env, and Gymnasium's own over single envs."""
    options = {"autoreset_mode": mode}
    return (
        gym.make_vec(name, 3, **options, **settings),
        gym.make_vec(name, 3, kind, options, **settings),
    )


def assert_covers(info, expected):
    """The native env also gives the reward's components in a step that resets."""
    for key in (key for key in expected if key[0] != "_"):
        mask = expected[f"_{key}"]
        assert info[f"_{key}"][mask].all(), key
        if not key.startswith(("damage", "bonus", "hit_shots")) and key != "shot":
            assert_array_equal(info[f"_{key}"], mask, key)
        if key == "final_info":
            assert_covers(info[key], expected[key])
        else:
            assert info[key].dtype == expected[key].dtype, key
            assert_equal(list(info[key][mask]), list(expected[key][mask]), key)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("RetroDuel-v0", {"frame_skip": 4}),
        ("RetroDuel-v0", {"frame_skip": 9, "actions": "raw", "episode": "battle"}),
        ("RetroAim-v0", {}),
        ("RetroDodge-v0", {"frame_skip": 4}),
    ],
)
def test_it_equals_gymnasiums_vector_env(mode, name, settings, script):
    native, plain = pair(mode, name, **BRISK, **settings)
    assert native.metadata["autoreset_mode"] is mode
    for space in ("observation", "action", "single_observation", "single_action"):
        assert getattr(native, f"{space}_space") == getattr(plain, f"{space}_space")
    assert_equal(native.reset(seed=5), plain.reset(seed=5))
    endings = np.zeros(2)
    for actions in script(native.action_space, 200):
        (*arrays, info), (*expected, expected_info) = native.step(actions), plain.step(actions)
        assert_equal(arrays, expected)
        assert [array.dtype for array in arrays] == [array.dtype for array in expected]
        assert_covers(info, expected_info)
        endings += np.sum(arrays[2:], axis=1)
        done = arrays[2] | arrays[3]
        if mode is AutoresetMode.DISABLED and done.any():
            with pytest.raises(ResetNeeded):
                native.step(actions)
            options = {"reset_mask": done}
            assert_equal(native.reset(options=options), plain.reset(options=dict(options)))
            assert "reset_mask" in options
    assert endings.all()


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("episode", ["round", "battle"])
def test_max_episode_steps_truncates_as_a_time_limit_does(mode, episode, script, play):
    native, plain = pair(mode, max_episode_steps=40, frame_skip=4, episode=episode, **BRISK)
    assert_equal(native.reset(seed=5), plain.reset(seed=5))
    actions = script(native.action_space, 200)
    steps = play(native, actions)
    assert_equal(steps[:4], play(plain, actions)[:4])
    assert steps.truncated[39].any()


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_masked_reset_with_a_list_of_seeds_leaves_the_others_alone(mode, script, play):
    runs = []
    for env in pair(mode):
        actions = script(env.action_space, 50)
        env.reset(seed=[9, 4, 6])
        play(env, actions)
        mask = np.array([False, True, True])
        start, _ = env.reset(seed=[1, None, 2], options={"reset_mask": mask})
        runs.append((start, *play(env, actions)[:4]))
    assert_equal(*runs)


def test_the_autoreset_mode_belongs_to_the_instance():
    same = gym.make_vec("RetroDuel-v0", 2, autoreset_mode="SameStep")
    assert gym.make_vec("RetroDuel-v0", 2).metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert same.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP


@pytest.mark.parametrize("opponent", [BRISK["opponent"], "simplebot"])
def test_a_seed_gives_one_trajectory_at_any_batch_size_and_thread_count(opponent, script, play):
    def run(first, count, **options):
        settings = {**BRISK, "opponent": opponent, "frame_skip": 5}
        env = gym.make_vec("RetroDuel-v0", count, **settings, **options)
        env.reset(seed=first)
        return play(env, actions[:, first : first + count])

    actions = script(gym.make_vec("RetroDuel-v0", 133).action_space, 120)
    wide = run(0, 133)
    for threads in (2, 5):
        assert_equal(run(0, 133, num_threads=threads), wide)
    for first, count in ((0, 1), (61, 9), (132, 1)):
        assert_equal(run(first, count)[:4], [part[:, first : first + count] for part in wide[:4]])


@pytest.mark.parametrize("name", retro_env.ENV_SETTINGS)
def test_nothing_returned_changes_later(name, script):
    env = gym.make_vec(name, 4, autoreset_mode="SameStep", **BRISK)
    returned = [env.reset(seed=0)]
    copies = copy.deepcopy(returned)
    for actions in script(env.action_space, 30 if "Aim" in name else 260):
        returned.append(env.step(actions))
        copies.append(copy.deepcopy(returned[-1]))
    assert any("final_obs" in step[-1] for step in returned)
    assert repr(returned[-20:]) == repr(copies[-20:])
    for step, kept in zip(returned, copies, strict=True):
        assert pickle.dumps(copy.deepcopy(step)) == pickle.dumps(kept)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_episode_statistics_and_info_lists(mode, script):
    env = gym.make_vec("RetroDuel-v0", 4, autoreset_mode=mode, frame_skip=4, **BRISK)
    env = wrappers.DictInfoToList(wrappers.RecordEpisodeStatistics(env))
    env.reset(seed=0)
    episodes = 0
    for actions in script(env.action_space, 200):
        _, _, terminated, truncated, infos = env.step(actions)
        for index in np.flatnonzero(terminated | truncated):
            last = infos[index].get("final_info", infos[index])
            assert_allclose(infos[index]["episode"]["r"] * 100, last["score"] - last["enemy_score"])
            episodes += 1
        if mode is AutoresetMode.DISABLED and (terminated | truncated).any():
            env.reset(options={"reset_mask": terminated | truncated})
    assert episodes > 8


def test_gymnasiums_vector_wrappers_work_as_on_its_own_env(script, play):
    def wrapped(env):
        env = wrappers.ClipAction(wrappers.RescaleAction(env, np.float32(-2), np.float32(2)))
        env = wrappers.NormalizeObservation(wrappers.FlattenObservation(env))
        env = wrappers.ClipReward(wrappers.NormalizeReward(env), -5.0, 5.0)
        env.reset(seed=0)
        return play(env, actions)[:4]

    native, plain = pair(AutoresetMode.NEXT_STEP, actions="raw", frame_skip=4, **BRISK)
    actions = 3 * script(native.action_space, 100)
    assert_equal(wrapped(native), wrapped(plain))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_async_vector_env_after_threads_have_run(script, play):
    threaded = gym.make_vec("RetroDuel-v0", 128, num_threads=2)
    threaded.reset()
    threaded.step(threaded.action_space.sample())
    native, forked = pair(AutoresetMode.NEXT_STEP, kind="async", frame_skip=4, **BRISK)
    assert_equal(native.reset(seed=2), forked.reset(seed=2))
    actions = script(native.action_space, 100)
    assert_equal(play(native, actions)[:4], play(forked, actions)[:4])
    forked.close()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_copy_goes_on_alike(clone, mode, script, play):
    env = gym.make_vec(
        "RetroDuel-v0", 70, num_threads=2, autoreset_mode=mode, frame_skip=5, **BRISK
    )
    env.reset(seed=0)
    actions = script(env.action_space, 50)
    assert play(env, actions).truncated[-1].any()
    twin = clone(env)
    expected = play(env, actions)
    env.close()
    del env
    assert_equal(play(twin, actions)[:4], expected[:4])


@pytest.mark.parametrize("closing", [True, False])
def test_threads_end_with_their_env(closing):
    before = set(threading.enumerate())
    env = gym.make_vec("RetroDuel-v0", 256, num_threads=3)
    env.reset()
    env.step(env.action_space.sample())
    helpers = set(threading.enumerate()) - before
    assert len(helpers) == 2
    if closing:
        env.close()
    else:
        del env
        gc.collect()
    for helper in helpers:
        helper.join(30)
        assert not helper.is_alive()


def test_each_env_has_its_own_frame():
    env = gym.make_vec("RetroDuel-v0", 2, render_mode="rgb_array")
    env.reset(seed=0)
    single = gym.make("RetroDuel-v0", render_mode="rgb_array")
    single.reset(seed=1)
    first, second = env.render()
    assert_array_equal(second, single.render())
    assert (first != second).any()
