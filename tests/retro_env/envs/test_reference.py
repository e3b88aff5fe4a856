"""A bot in the agent's seat, through every interface."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from numpy.testing import assert_array_equal, assert_equal

import retro_env
from retro_env.agents import ReferencePolicy


def follow(env, bot, steps, seed=0):
    policy = ReferencePolicy(bot, env)
    observation, actions = env.reset(seed=seed)[0], []
    for _ in range(steps):
        actions.append(policy.predict(observation)[0])
        assert env.action_space.contains(actions[-1])
        observation = env.step(actions[-1])[0]
    return np.array(actions)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in retro_env.ENV_SETTINGS),
        ("RetroDuel-v0", {"radar": "manual"}),
        ("RetroDuel-v0", {"actions": "raw", "radar": "manual"}),
    ],
)
def test_it_acts_alike_on_single_native_and_gymnasiums_vector_envs(name, settings):
    steps = 8 if "Aim" in name else 80
    native = follow(gym.make_vec(name, 2, **settings), "simplebot", steps)
    assert_array_equal(
        follow(gym.make_vec(name, 2, "sync", **settings), "simplebot", steps), native
    )
    assert_array_equal(follow(gym.make(name, **settings), "simplebot", steps, 1), native[:, 1])
    assert len(np.unique(native)) > 1


def share(bot, opponent, **settings):
    """In 16 battles of 3 rounds."""
    env = gym.make_vec(
        "RetroDuel-v0", 16, opponent=opponent, episode="battle", rounds=3, **settings
    )
    policy, scores = ReferencePolicy(bot, env), {}
    observations, _ = env.reset(seed=0)
    while len(scores) < 16:
        observations, _, terminated, truncated, info = env.step(policy.predict(observations)[0])
        for i in np.flatnonzero(terminated | truncated):
            scores.setdefault(i, info["score"][i] / (info["score"][i] + info["enemy_score"][i]))
    return np.mean(list(scores.values()))


@pytest.mark.parametrize("bot", ["simplebot", "oscillator+circular"])
def test_with_raw_actions_it_scores_as_it_does_natively(bot):
    native = retro_env.play_battles(bot, "orbiter+linear", range(16), rounds=3)
    shares = native.score / (native.score + native.enemy_score)
    margin = 2 * shares.std(ddof=1) / 4 * 2**0.5
    assert share(bot, "orbiter+linear", actions="raw") == pytest.approx(shares.mean(), abs=margin)


def test_with_tactical_actions_simplebot_still_wins():
    assert share("simplebot", "orbiter+linear") > 0.75


def test_asking_changes_neither_the_duel_nor_the_answer(script, play):
    env, twin = gym.make("RetroDuel-v0"), gym.make("RetroDuel-v0")
    policies = [ReferencePolicy(bot, env) for bot in ("simplebot", "orbiter+random")]
    assert_equal(env.reset(seed=0), twin.reset(seed=0))
    for action in script(env.action_space, 100):
        for policy in policies:
            assert_equal(policy.predict(), policy.predict())
        assert_equal(env.step(action), twin.step(action))
    env_copy, policy_copy = copy.deepcopy((env, policies[0]))
    for _ in range(50):
        action = policies[0].predict()[0]
        assert_equal(policy_copy.predict()[0], action)
        assert_equal(env.step(action), env_copy.step(action))


def test_bad_use_is_refused():
    env = gym.make("RetroDuel-v0")
    with pytest.raises(ValueError, match="Unknown bot"):
        ReferencePolicy("nobody", env)
    with pytest.raises(ResetNeeded):
        ReferencePolicy("orbiter", env).predict()
    for foreign in (gym.make("CartPole-v1"), gym.make_vec("CartPole-v1", 2, "sync")):
        with pytest.raises(TypeError, match="one of retro-env's"):
            ReferencePolicy("orbiter", foreign)
    with pytest.raises(TypeError, match="one open seat"):
        ReferencePolicy("orbiter", retro_env.parallel_env())
