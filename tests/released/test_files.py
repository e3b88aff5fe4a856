"""Files saved by release 0.1.0 open whole. test_trajectories.py pins how they play."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from commands import retro
from stable_baselines3 import DQN, PPO, SAC

from retro_env.agents.policies.policy import read_policy
from retro_env.training import export
from retro_env.training.wavesim.recorder import record_battle
from retro_env.training.wavesim.recording import read_recording

FILES = Path(__file__).with_name("files")
RUNS = {"league": PPO, "hints": PPO, "raw": PPO, "sac": SAC, "dqn": DQN}


@pytest.mark.parametrize("name", RUNS)
def test_sb3_loads_a_checkpoint_with_the_weights_of_its_policy_file(name, tmp_path):
    model, stored = RUNS[name].load(FILES / name / "checkpoint.zip"), read_policy(FILES / name)
    exported = read_policy(export(model, tmp_path / "again.npz", **stored.about.settings))
    assert exported.arrays().keys() == stored.arrays().keys()
    for key, array in stored.arrays().items():
        np.testing.assert_allclose(exported.arrays()[key], array, atol=1e-6)


@pytest.mark.parametrize("name", RUNS)
def test_a_run_resumes_from_where_it_stopped(name, tmp_path):
    folder = shutil.copytree(FILES / name, tmp_path / name)
    before = read_policy(folder)
    steps = before.about.origin.steps
    retro("train", "--resume", "--out", folder, "--steps", steps + 256, "--battles", 0)
    after = read_policy(folder)
    assert steps < after.about.origin.steps <= steps + 512
    assert after.settings == before.settings
    # A few updates move the weights far less than a new draw would.
    assert np.abs(after.arrays()["weight_0"] - before.arrays()["weight_0"]).mean() < 0.02


def test_an_evolution_resumes(tmp_path):
    folder = shutil.copytree(FILES / "evolved", tmp_path / "evolved")
    for target in ("walls", "spinner", "wanderer", "orbiter", "skipper"):
        retro("record", "orbiter+circular", target, "--rounds", 2, "--out", tmp_path / "battles")
    before = json.loads((folder / "checkpoint.json").read_text())["history"]
    retro("evolve", tmp_path / "battles", "--resume", "--out", folder, "--generations", 3)
    after = json.loads((folder / "checkpoint.json").read_text())["history"]
    assert after[:2] == before and len(after) == 3


def test_a_recording_holds_the_battle_that_it_was_made_from():
    stored = read_recording(FILES / "recording.npz")
    played = record_battle("orbiter+circular", "walls", rounds=1)
    for name, array in vars(played).items():
        np.testing.assert_array_equal(getattr(stored, name), array)
