"""`wave-ppo` with raw actions."""

import numpy as np
import pytest
from stable_baselines3 import PPO

from retro_env import play_battles
from retro_env.agents import ReferencePolicy
from retro_env.agents.policies.policy import read_policy
from retro_env.agents.policies.waves.outlook import install_forecasters
from retro_env.sb3 import make_vec_env
from retro_env.spaces.attributes import ATTRIBUTES
from retro_env.training import evaluate, export, train
from retro_env.training.rl.waves.env import VecOutlook
from retro_env.training.rl.waves.hindsight import NEEDED, hitting_turns


@pytest.mark.parametrize("frame_skip", [1, 3])
@pytest.mark.parametrize("velocity", [0, 8, -5])
def test_the_turn_that_would_have_hit_leads_an_enemy_that_drives_straight(velocity, frame_skip):
    ticks = frame_skip * np.arange(40.0)
    across = velocity * (ticks - 20)
    values = {"own_x": 0.5, "own_y": 0.1, "enemy_x": 0.5 + across / 2000, "enemy_y": 0.3}
    values |= {"field_width": 2000, "field_height": 1000, "gun_bearing": 0.25}
    values |= {"distance": np.hypot(across, 200), "enemy_flight_time": np.hypot(across, 200) / 14}
    columns = [np.broadcast_to(values[name], 40) / ATTRIBUTES[name].size for name in NEEDED]
    observations = np.stack(columns, 1)[:, None].astype(np.float32)
    starts = (np.arange(40) == 30)[:, None]
    turns, widths = (each[:, 0] for each in hitting_turns(observations, NEEDED, starts, frame_skip))

    # The shot leaves a step later, and meets the enemy where both have taken the same time.
    flight = max(np.roots([velocity**2 - 14**2, 2 * velocity * across[6], across[6] ** 2 + 200**2]))
    lead = np.arctan2(across[6] + velocity * flight, 200) - np.arctan2(across[5], 200)
    assert turns[5] == pytest.approx(0.25 + lead, abs=2e-3)
    assert widths[5] == pytest.approx(np.arctan2(18, 14 * flight), rel=0.01)
    assert not widths[26:30].any() and not widths[-4:].any()  # the round or the rollout ends first


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("raw") / "run"
    return train(folder, actions="raw", opponent="walls+head-on", steps=120_000, envs=32, threads=1)


def test_a_short_run_learns_to_aim(run):
    battles = play_battles(run.policy, "walls+head-on", range(4), rounds=5)
    assert battles.hits.sum() > 0.25 * battles.shots.sum() > 0


def test_the_policy_file_acts_as_torch_does(run, tmp_path):
    model, settings = PPO.load(run.checkpoint), run.read_config().settings
    env = VecOutlook(make_vec_env("RetroDuel-v0", 4, seed=0, **settings))
    install_forecasters(env.weights, model.policy.forecaster_arrays())
    greedy = ReferencePolicy(export(model, tmp_path / "greedy.npz"), env.venv)
    drawing, noise = ReferencePolicy(run.policy, env.venv), []
    observations = env.reset()
    for _ in range(150):
        actions = model.predict(observations, deterministic=True)[0]
        compiled = greedy.predict()[0]
        np.testing.assert_allclose(compiled[:, 1:3], actions[:, 1:3], atol=2e-3)
        noise.append((drawing.predict()[0] - compiled)[:, 1:3])
        observations = env.step(actions)[0]
    deviations = read_policy(run).deviations
    np.testing.assert_allclose(deviations[[0, 1, 3]], model.policy.log_std.detach().exp())
    np.testing.assert_allclose(np.std(noise, (0, 1)), [deviations[1], 0], rtol=0.2, atol=2e-3)


def test_its_checkpoint_plays_as_its_policy_file_does(run):
    short = {"battles": 2, "rounds": 1}
    assert evaluate(run.checkpoint, deterministic=False, **short) == evaluate(run, **short)
