"""RetroRobocode-v0 is RetroDuel-v0 on the real engine."""

import copy
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from retro_env import Command, python_bot
from retro_env.arena.rewards import TERMS
from retro_env.training.robocode.referee import RobotError

START = (200.0, 150.0, 0.3), (900.0, 420.0, 1e-9)  # far apart: a ram depends on the shuffles


def make(**arguments):
    return gym.make("RetroRobocode-v0", **arguments)


def jvm_of(env):
    return Path(f"/proc/{env.unwrapped._engine._engine.process.pid}")


class Turret:
    """The twin of trial.Turret."""

    def __call__(self, sight):
        return Command(100.0, turn=0.02, gun_turn=0.1, fire=1.0)


def two_rounds(env, seed):
    """All the numbers that each reset or step gives, and its info."""
    env.action_space.seed(1)
    for each in (seed, None):
        observation, info = env.reset(seed=each, options={"start": START})
        yield observation, info
        while "outcome" not in info:
            *values, info = env.step(env.action_space.sample())
            yield np.hstack([*values, env.unwrapped.state()]), info


@pytest.mark.parametrize(
    "settings",
    [
        {"reward": {name: 1 + number / 7 for number, name in enumerate(TERMS)}},
        {"actions": "raw", "radar": "manual", "frame_skip": 3, "attributes": "adaptive"},
        {"actions": "aim", "reward": "hits", "movement": "still"},
    ],
    ids=["every reward term", "frame skip", "a step a shot"],
)
def test_every_step_equals_the_simulators(jars, settings):
    settings |= {"width": 1000, "height": 500, "max_ticks": 400}
    twin = gym.make("RetroDuel-v0", opponent=python_bot(Turret, "manual"), **settings)
    with make(robot="trial.Turret", robots=jars, **settings) as real:
        assert real.observation_space == twin.observation_space
        assert real.action_space == twin.action_space
        steps = list(two_rounds(real, 0))
    infos = [info for _, info in steps if "outcome" in info]
    assert all(info["shots"] and info["enemy_shots"] for info in infos)
    assert any(info["hits"] for info in infos) or "radar" in settings

    def agrees(seed):
        return all(
            np.allclose(ours, theirs, atol=1e-4, rtol=1e-6)
            and info.keys() == twin_info.keys()
            and all(np.allclose(value, twin_info[name]) for name, value in info.items())
            for (ours, info), (theirs, twin_info) in zip(steps, two_rounds(twin, seed), strict=True)
        )

    # Whether two bullets meet may depend on the order in which they move, which a seed draws.
    assert any(map(agrees, range(32)))


def test_gymnasiums_checker_and_no_jvm_is_left(install):
    with make(robot="sample.Walls", render_mode="rgb_array") as env, warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        copy.deepcopy(env).close()
        check_env(env.unwrapped, skip_render_check=True)
        env.reset(seed=0)
        full = env.render()
        env.unwrapped.render_view = "robot"
        assert full.shape == (600, 800, 3) and (env.render() != full).any()
        jvm = jvm_of(env)
        assert jvm.exists()
    assert not jvm.exists()


def test_rounds_battles_and_opponents(jars):
    def now():
        return dict(zip(env.unwrapped.state_names, env.unwrapped.state(), strict=True))

    def finish():
        while not any((step := env.step(env.action_space.sample()))[2:4]):
            pass
        return step[2:]

    settings = {"rounds": 3, "max_ticks": 20, "width": (400, 900), "frame_skip": 8}
    with make(robot="trial.Diarist", robots=jars, **settings) as env:
        env.reset(seed=0)
        seen = []
        for episode in range(7):
            seen.append((now()["round"], now()["width"]))
            if episode % 2:  # the others are abandoned
                terminated, truncated, info = finish()
                assert (terminated, truncated, info["ticks"], info["outcome"]) == (0, 1, 20, 0)
                with pytest.raises(ResetNeeded):
                    env.step(env.action_space.sample())
            env.reset()
        assert [number for number, _ in seen] == [0, 1, 2, 0, 1, 2, 0]
        assert len({width for _, width in seen}) == 3

        env.reset(options={"opponent": "sample.fire"})
        assert now()["round"] == 0
        assert env.unwrapped.opponent_names[finish()[2]["opponent"]] == "sample.Fire"
        for options, message in [
            ({"energy": 50}, "no setting for a tank's energy"),
            ({"start": [(100, 100, 0), (120, 130, 0)]}, "places no tank on another"),
            ({"opponent": "simplebot"}, "unknown robot"),
            ({"strat": START}, "reset option"),
        ]:
            with pytest.raises(ValueError, match=message):
                env.reset(options=options)
        env.reset()
        assert now()["round"] == 1
        with pytest.raises(ValueError, match="action"):
            env.step([9, 9, 99, 9])
        assert now()["tick"] == 0

        env.reset(options={"opponent": "trial.Stumbler"})
        with pytest.warns(UserWarning, match="has crashed.*stage fright"):
            finish(), env.reset(), finish()
        with pytest.raises(RobotError, match="security violation"):
            env.reset(options={"opponent": "trial.Scribbler"}), finish(), env.reset()
        env.reset(seed=0)
        assert (now()["width"], finish()[2]["opponent"]) == (seen[0][1], 0)


def test_rams_are_counted(install):
    with make(robot="sample.RamFire", actions="raw", reward={"enemy_rams": 1}) as env:
        env.reset(seed=0)
        while not (step := env.step(np.array([0, 0, 0, -1], np.float32)))[1]:
            assert not step[2]
    assert step[1] == 1 and step[4]["damage_taken"] == pytest.approx(1.2)


def test_a_whole_battle_as_one_episode(install):
    settings = {"episode": "battle", "rounds": 2, "frame_skip": 50, "reward": "sparse"}
    with make(robot="sample.TrackFire", actions="raw", **settings) as env:
        env.reset(seed=0)
        total, terminated = 0, False
        while not terminated:
            _, reward, terminated, _, info = env.step(np.array([0, 0, 0, -1], np.float32))
            total += reward
    assert (total, info["losses"], info["outcome"]) == (-2, 2, -1)
    assert info["enemy_score"] > 2 * 160


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"opponent": "simplebot"}, "with robot=, not opponent="),
        ({"width": 800.5}, "whole numbers"),
        ({"robot": "sample.Wals"}, "Choose from sample.Walls"),
        ({"robot": []}, "at least one robot"),
        ({"robot": 3}, "class name"),
        ({"robots": "no such folder"}, "not a folder"),
        ({"frame_skip": 0}, "frame_skip must be"),
    ],
)
def test_bad_settings_are_refused(install, arguments, message):
    with pytest.raises((ValueError, OSError), match=message):
        make(**arguments)


def test_in_subprocesses(install):
    from stable_baselines3.common.vec_env import SubprocVecEnv

    envs = SubprocVecEnv([lambda: gym.make("retro_env:RetroRobocode-v0", max_ticks=5)] * 2, "fork")
    envs.reset()
    tasks = [task for child in envs.processes for task in Path(f"/proc/{child.pid}/task").iterdir()]
    jvms = [pid for task in tasks for pid in (task / "children").read_text().split()]
    for _ in range(5):
        _, _, dones, infos = envs.step(np.zeros((2, 4), int))
    envs.close()
    assert dones.all() and infos[1]["TimeLimit.truncated"]
    assert len(jvms) == 2 and not any(Path(f"/proc/{pid}").exists() for pid in jvms)
