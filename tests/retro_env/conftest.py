import copy
from typing import Any, NamedTuple

import numpy as np
import pytest


class Step(NamedTuple):
    observation: Any
    reward: Any
    terminated: Any
    truncated: Any
    info: Any


@pytest.fixture(scope="session")
def script():
    """`script(space, count)` is a fixed list of random actions."""

    def draw(space, count, seed=0):
        space = copy.deepcopy(space)
        space.seed(seed)
        if hasattr(space, "nvec"):  # much faster than sampling one at a time
            return space.np_random.integers(space.nvec, size=(count, *space.shape))
        return np.array([space.sample() for _ in range(count)])

    return draw


@pytest.fixture(scope="session")
def play():
    """`play(env, actions)` gives every step, stacked. It resets a single env after each episode."""

    def run(env, actions):
        steps = []
        for action in actions:
            steps.append(Step(*env.step(action)))
            if not hasattr(env, "num_envs") and (steps[-1].terminated or steps[-1].truncated):
                env.reset()
        *arrays, infos = zip(*steps, strict=True)
        return Step(*map(np.array, arrays), list(infos))

    return run


@pytest.fixture(scope="session")
def episode():
    """`episode(env, policy)` plays to the end of one. `policy` is an action, or makes one."""

    def run(env, policy):
        steps = []
        while not steps or not (steps[-1].terminated or steps[-1].truncated):
            steps.append(Step(*env.step(policy() if callable(policy) else policy)))
        *arrays, infos = zip(*steps, strict=True)
        return Step(*map(np.array, arrays), list(infos))

    return run
