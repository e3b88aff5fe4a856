"""Python code must not crash the interpreter, so each case has a process of its own."""

import subprocess
import sys
import textwrap

import gymnasium as gym
import pytest

from retro_env import Command, Robot

CASES = {
    "threads share an env": """
        from retro_env.sb3 import make_vec_env
        envs = gym.make_vec("RetroDuel-v0", 100, opponent="simplebot"), make_vec_env(n_envs=100)
        for env in envs:
            env.reset()
            def work(_):
                for step in range(600):
                    env.step(np.tile([step % 3, 2, 10, 3], (100, 1)))
                    if step % 100 == 0:
                        copy.deepcopy(env.state()), env.reset()
            list(ThreadPoolExecutor(3).map(work, range(3)))
            assert all(row in env.state_space for row in env.state())
    """,
    "a bot keeps its sight": """
        kept = []
        class Keeper:
            def __call__(self, sight):
                kept.append(sight)
                return retro_env.Command()
        env = gym.make_vec("RetroDuel-v0", 500, opponent=Keeper)
        env.reset(seed=0)
        distances = [float(sight.distance) for sight in kept]
        del env
        gc.collect()
        litter = [np.ones(1 << 20) for _ in range(20)]
        assert [sight.distance for sight in kept] == distances
    """,
    "a copy outlives its robot": """
        robot, duel = retro_env.Robot("simplebot", 0), retro_env.Duel(seed=0)
        robot.percept = duel.percepts[0]
        twin, expected = copy.deepcopy(robot), robot.act()
        del robot
        gc.collect()
        litter = [np.ones(1 << 16) for _ in range(50)]
        assert twin.act() == expected
    """,
    "ctrl-c with a bot in python": """
        class Idler:
            def __call__(self, sight):
                return retro_env.Command()
        env = gym.make_vec("RetroDuel-v0", 8, opponent=Idler, frame_skip=3)
        env.reset(seed=0)
        action = env.action_space.sample()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for attempt in range(200):
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-3 + attempt * 1e-5)
                for _ in range(20_000):
                    env.step(action)
            except KeyboardInterrupt:
                continue
            raise SystemExit("an interrupt was swallowed")
    """,
    "another env ends pygame": """
        os.environ["SDL_VIDEODRIVER"] = "dummy"
        for mode in ("rgb_array", "human"):
            env = gym.make("RetroDuel-v0", render_mode=mode)
            for _ in range(3):
                other = gym.make("CartPole-v1", render_mode=mode)
                env.reset(), env.render(), other.reset(), other.render(), other.close()
            env.close()
    """,
}
IMPORTS = """
import copy, gc, os, signal
from concurrent.futures import ThreadPoolExecutor
import gymnasium as gym, numpy as np, retro_env
"""


@pytest.mark.parametrize("name", CASES)
def test_it_survives(name):
    code = IMPORTS + textwrap.dedent(CASES[name])
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


def test_a_bot_cannot_step_the_env_that_it_plays_in():
    class Meddler:
        def __call__(self, sight):
            if sight.percept.tick == 1:
                env.step(env.action_space.sample())
            return Command()

    env = gym.make("RetroDuel-v0", opponent=Meddler).unwrapped
    env.reset(seed=0)
    with pytest.raises(RuntimeError, match="cannot step or reset"):
        env.step(env.action_space.sample())
    env.step(env.action_space.sample())


@pytest.mark.parametrize(("field", "value"), [("event_count", 10**9), ("me", (float("nan"),) * 7)])
def test_an_impossible_percept_is_refused(field, value):
    robot = Robot("champion")
    robot.percept[field] = value
    with pytest.raises(ValueError, match="impossible"):
        robot.act()
