"""RetroAim-v0 and RetroDodge-v0."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Discrete

HEAD_ON = 10
STOP, ONWARD = 1 * 5 + 2, 2 * 5 + 2


def make(name, seed=0, **settings):
    env = gym.make(name, **settings)
    env.reset(seed=seed)
    assert isinstance(env.action_space, Discrete)
    env.action_space.seed(seed)
    return env


@pytest.mark.parametrize("settings", [{}, {"episode": "battle", "rounds": 3}])
@pytest.mark.parametrize("opponent", ["oscillator", "rammer+head-on", "simplebot"])
def test_aiming_takes_one_step_a_shot_and_tells_which_shots_hit(opponent, settings, episode):
    for seed in range(4):
        env = make("RetroAim-v0", seed, opponent=opponent, **settings)
        steps = episode(env, env.action_space.sample)
        last, shots = steps.info[-1], [info["shot"] for info in steps.info]
        assert [shot for shot in shots if shot >= 0] == list(range(last["shots"]))
        assert shots.count(-1) <= settings.get("rounds", 1)  # a round may end before its shot
        hits = [info["hit_shots"][info["hit_shots"] >= 0].tolist() for info in steps.info]
        assert steps.reward.tolist() == list(map(len, hits))
        assert len({shot for step in hits for shot in step}) == steps.reward.sum() == last["hits"]
        assert all(shot <= max(shots[: i + 1]) for i, step in enumerate(hits) for shot in step)


def test_a_hit_is_credited_to_the_action_that_aimed_it(episode):
    for seed in range(5):
        env = make("RetroAim-v0", seed, opponent="still", movement="orbiter")
        plan = np.random.default_rng(seed).choice([0, HEAD_ON, 20], 1000)
        steps = episode(env, iter(plan).__next__)
        hit = {shot for info in steps.info for shot in info["hit_shots"].tolist()} - {-1}
        landed = range(1, max(hit) + 1)  # the first may be fired from close by
        assert [shot in hit for shot in landed] == [plan[shot] == HEAD_ON for shot in landed]


def test_the_aimers_power_and_movement_are_settings(episode):
    env = make("RetroAim-v0", opponent="still", movement="still", power=1)
    steps = episode(env, HEAD_ON)
    assert steps.info[-1]["hits"] == 25
    assert not steps.observation[:, env.unwrapped.attribute_names.index("own_velocity")].any()


def test_the_dodger_only_moves_and_pays_for_each_hit(episode):
    def hits_taken(action):
        steps = episode(
            make("RetroDodge-v0", opponent="still+head-on", width=2000, height=2000), action
        )
        last = steps.info[-1]
        assert last["shots"] == 0 and steps.reward.sum() == -last["enemy_hits"]
        return last["enemy_hits"] / last["enemy_shots"]

    assert hits_taken(STOP) > 0.7 > 0.3 > hits_taken(ONWARD)


def test_a_gun_named_alone_fires_at_the_dodger(episode):
    assert episode(make("RetroDodge-v0", opponent="circular"), STOP).info[-1]["outcome"] == -1
