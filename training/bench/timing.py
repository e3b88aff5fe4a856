"""Steps per second of each interface. Actions are drawn beforehand, to time the env alone."""

import contextlib
import itertools
import time
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

import retro_env
from retro_env.agents import ReferencePolicy
from retro_env.training.evaluation.players import find_player

DUEL, ENVS, BATCHES = "RetroDuel-v0", 256, 251
WARM_UP = 400  # steps, which take the envs out of lockstep


def draw(space: gym.Space) -> list[Any]:
    space.seed(0)
    return [space.sample() for _ in range(BATCHES)]


def rate(step: Callable[[Any], Any], actions: Sequence[Any], seconds: float, warm_up: int) -> float:
    """Calls a second: the median of stretches of about a tenth of `seconds`."""
    stream, start = itertools.cycle(actions), time.perf_counter()
    for action in itertools.islice(stream, warm_up):
        step(action)
    calls = max(1, round(warm_up * seconds / 10 / (time.perf_counter() - start)))
    rates: list[float] = []
    while len(rates) < 10:
        start = time.perf_counter()
        for action in itertools.islice(stream, calls):
            step(action)
        rates.append(calls / (time.perf_counter() - start))
    return float(np.median(rates))


def single(seconds: float, env_id: str = DUEL, rendered: bool = False, **settings: Any) -> float:
    env = gym.make(env_id, render_mode="rgb_array" if rendered else None, **settings)
    env.reset(seed=0)

    def step(action: Any) -> None:
        _, _, terminated, truncated, _ = env.step(action)
        if rendered:
            env.render()
        if terminated or truncated:
            env.reset()

    with contextlib.closing(env):
        return rate(step, draw(env.action_space), seconds, 60 if rendered else WARM_UP)


def vector(seconds: float, envs: int = ENVS, env_id: str = DUEL, **settings: Any) -> float:
    env = gym.make_vec(env_id, envs, **settings)
    env.reset(seed=0)
    speed = envs * rate(env.step, draw(env.action_space), seconds, WARM_UP)
    env.close()
    return speed


def sb3(seconds: float) -> float:
    from retro_env.sb3 import make_vec_env

    env = make_vec_env(DUEL, ENVS, seed=0)
    env.reset()
    actions = draw(gym.vector.utils.batch_space(env.action_space, ENVS))
    return ENVS * rate(env.step, actions, seconds, WARM_UP)


def pettingzoo(seconds: float) -> float:
    env = retro_env.parallel_env()
    env.reset(seed=0)

    def step(actions: Any) -> None:
        env.step(actions)
        if not env.agents:
            env.reset()

    return rate(step, draw(gym.spaces.Dict(env.action_spaces)), seconds, WARM_UP)


def _battle(env: Any, choose: Callable[[], Any]) -> float:
    """Ticks a second of the env alone, until its duels average one whole battle."""
    episodes, steps, seconds = 0, 0, 0.0
    while episodes < env.num_envs * env.settings.rounds:
        action, start = choose(), time.perf_counter()
        _, _, terminated, truncated, _ = env.step(action)
        seconds += time.perf_counter() - start
        episodes, steps = episodes + int((terminated | truncated).sum()), steps + 1
    return steps * env.num_envs * env.settings.frame_skip / seconds


def whole_battles(opponent: str, rounds: int, envs: int = ENVS) -> float:
    """With random actions. A learning opponent slows as its memory fills."""
    env = gym.make_vec(DUEL, envs, opponent=opponent, rounds=rounds)
    env.reset(seed=0)
    return _battle(env, itertools.cycle(draw(env.action_space)).__next__)


def played_battles(policy: str, opponent: str, rounds: int, envs: int, attributes: str) -> float:
    """A policy plays, and then its actions are timed again in an env with these attributes."""
    settings = find_player(policy).env_settings(opponent=opponent, rounds=rounds)
    settings["attributes"] = "targeting"  # the player has an adviser of its own
    env, script = gym.make_vec(DUEL, envs, **settings), []
    player = ReferencePolicy(policy, env)
    env.reset(seed=0)

    def choose() -> Any:
        script.append(player.predict()[0].astype(np.int8))
        return script[-1]

    _battle(env, choose)
    settings["attributes"] = attributes
    env = gym.make_vec(DUEL, envs, **settings)
    env.reset(seed=0)
    return _battle(env, iter(script).__next__)


def evaluation(rounds: int) -> float:
    """Ticks a second of the battles that `retro eval simplebot` plays, on one core."""
    retro_env.play_battles("simplebot", "orbiter+linear", [0], rounds=1)
    start = time.perf_counter()
    results = retro_env.play_battles("simplebot", "orbiter+linear", range(16), rounds=rounds)
    return float(results.ticks.sum() / (time.perf_counter() - start))
