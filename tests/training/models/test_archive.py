import base64
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from typer.testing import CliRunner

from retro_env.sb3 import make_vec_env
from retro_env.training import evaluate
from retro_env.training.cli.app import build
from retro_env.training.models.archive import read_model

RELEASED = Path(__file__).parents[2] / "released/files"
SMALL = {"buffer_size": 100, "learning_starts": 20, "batch_size": 8}
MODELS = {
    "a2c": lambda: A2C("MlpPolicy", make_vec_env(radar="manual"), policy_kwargs=RELU),
    "elu": lambda: PPO("MlpPolicy", make_vec_env(), policy_kwargs={"activation_fn": torch.nn.ELU}),
    "dqn": lambda: DQN("MlpPolicy", make_vec_env("RetroAim-v0", power=1), **SMALL).learn(30),
    "sac": lambda: SAC("MlpPolicy", make_vec_env(actions="raw", frame_skip=5), **SMALL).learn(22),
    "td3": lambda: TD3("MlpPolicy", make_vec_env(actions="raw"), policy_kwargs=RELU, **SMALL),
}
RELU = {"activation_fn": torch.nn.ReLU, "net_arch": [9, 5]}


@pytest.mark.parametrize("name", MODELS)
def test_a_zip_gives_the_actions_of_its_model(name, scrambled, battle, tmp_path):
    model = scrambled(MODELS[name]())
    model.save(path := tmp_path / "model.zip")
    observations = np.array([model.observation_space.sample() for _ in range(20)])
    np.testing.assert_array_equal(
        *(
            each.predict(observations, deterministic=True)[0]
            for each in (model, read_model(path).policy)
        )
    )
    assert battle(path)[2] == pytest.approx(battle(model)[2], abs=3 * (name in ("sac", "td3")))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_no_pickle_is_run(tmp_path):
    PPO("MlpPolicy", make_vec_env()).save(path := tmp_path / "model.zip")
    trap = pickle.dumps(Trap(sprung := tmp_path / "sprung"), 2)

    def in_data(members):
        data = json.loads(members["data"])
        for value in data.values():
            if isinstance(value, dict) and ":serialized:" in value:
                value[":serialized:"] = base64.b64encode(trap).decode()
        members["data"] = json.dumps(data)

    rewritten(path, in_data)
    assert evaluate(path, battles=1, rounds=1)[0].battles == 1
    rewritten(path, lambda members: members.update({"policy.pth": trap}))
    with pytest.raises(ValueError, match="not a usable SB3 model"):
        evaluate(path)
    assert not sprung.exists()


def test_a_damaged_zip_is_named(tmp_path):
    PPO("MlpPolicy", make_vec_env()).save(whole := tmp_path / "model.zip")
    with zipfile.ZipFile(whole) as archive:
        data = json.loads(archive.read("data"))
    path, random = tmp_path / "damaged.zip", np.random.default_rng(0)
    keys = ["policy_class", "policy_kwargs", "observation_space", "action_space", "_last_obs"]
    for key in keys:
        for value in (7, "text", [], {"n": -1}, {"low": "[x]", ":serialized:": "AA=="}):
            path.write_bytes(whole.read_bytes())
            rewritten(path, lambda m, d=data | {key: value}: m.update(data=json.dumps(d)))
            with pytest.raises(ValueError, match=r"damaged\.zip is not a usable SB3 model"):
                read_model(path)
    for length in random.integers(whole.stat().st_size, size=5):
        path.write_bytes(whole.read_bytes()[:length])
        with pytest.raises(ValueError, match="not a usable SB3 model"):
            read_model(path)


def test_a_zip_without_settings_needs_them_from_the_command(battle, tmp_path):
    path, out = RELEASED / "raw/checkpoint.zip", tmp_path / "raw.npz"
    with pytest.raises(ValueError, match="Pass the frame_skip="):
        evaluate(path)
    result = CliRunner().invoke(
        build(), ["export", str(path), "--out", str(out), "--frame-skip", "2"]
    )
    assert result.exit_code == 0
    assert battle(out) == battle(RELEASED / "raw")
    assert battle(RELEASED / "hints/checkpoint.zip") == battle(RELEASED / "hints")
