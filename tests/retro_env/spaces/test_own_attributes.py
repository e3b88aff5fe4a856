import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO

from retro_env import register_attribute
from retro_env.sb3 import make_vec_env
from retro_env.spaces.attributes import ATTRIBUTES
from retro_env.training import evaluate, export, train

SHORT = {"battles": 2, "rounds": 2, "max_ticks": 100}


def energy_lead(sight):
    return sight.percept.me.energy - sight.percept.enemy.energy


@pytest.fixture(autouse=True)
def registered():
    before = dict(ATTRIBUTES)
    register_attribute("energy_lead", energy_lead, -20, 10)
    yield
    ATTRIBUTES.clear()
    ATTRIBUTES.update(before)


def test_it_is_observed_beside_the_built_in_ones(play, script):
    env = gym.make("RetroDuel-v0", attributes=["targeting", "Energy Lead", "own_x"])
    plain, names = gym.make("RetroDuel-v0"), env.unwrapped.attribute_names
    for each in (env, plain):
        each.reset(seed=0)
    actions = script(env.action_space, 600)
    seen, expected = play(env, actions).observation, play(plain, actions).observation
    np.testing.assert_array_equal(seen[:, :48], expected)
    lead = 200 * (seen[:, names.index("own_energy")] - seen[:, names.index("enemy_energy")])
    np.testing.assert_allclose(seen[:, 48], np.clip(lead, -20, 10) / 20, atol=1e-5)
    assert (env.observation_space.low[48], env.observation_space.high[48]) == (-1, 0.5)
    assert seen[:, 48].min() == -1


def test_a_policy_file_uses_it_and_says_when_it_is_missing(tmp_path):
    model = PPO("MlpPolicy", make_vec_env(attributes=["energy_lead", "distance"]), seed=0)
    path = export(model, tmp_path / "policy.npz")
    assert evaluate(path, **SHORT) == evaluate(model, **SHORT)
    register_attribute("energy_lead", energy_lead, -100, 100)
    with pytest.raises(ValueError, match=r"registered with the range \[-20"):
        evaluate(path)
    del ATTRIBUTES["energy_lead"]
    with pytest.raises(ValueError, match=r"'energy_lead'.*register_attribute"):
        evaluate(path)


def test_it_trains(tmp_path):
    run = train(
        out=tmp_path / "run", attributes=["energy_lead", "gun_heat"], steps=1, envs=4, battles=0
    )
    assert evaluate(run, **SHORT)[0].battles == 2


def test_a_fault_in_it_is_raised_from_the_step():
    register_attribute("strays", lambda sight: sight.incoming[10 * sight.percept.tick].x, 0, 1)
    env = gym.make("RetroDuel-v0", attributes=["strays"])
    env.reset(seed=0)
    env.step(env.action_space.sample())
    with pytest.raises(RuntimeError, match="index out of range: strays"):
        env.step(env.action_space.sample())


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (("Distance", energy_lead, 0, 1), "already names"),
        (("a,b", energy_lead, 0, 1), "without commas"),
        (("energy_lead", energy_lead, 1, 1), "low below high"),
        (("energy_lead", energy_lead, 0, np.inf), "finite"),
        (("energy_lead", 3, 0, 1), "function of one argument"),
        (("energy_lead", lambda sight: (1, 2), 0, 1), "one number"),
        (("energy_lead", lambda sight: sight.energy, 0, 1), "Sight has no field 'energy'"),
    ],
)
def test_a_bad_one_is_refused_and_registers_nothing(arguments, fault):
    before = dict(ATTRIBUTES)
    with pytest.raises((ValueError, TypeError), match=fault):
        register_attribute(*arguments)
    assert before == ATTRIBUTES
