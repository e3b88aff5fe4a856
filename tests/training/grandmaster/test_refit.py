import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from retro_env.agents.grandmaster.danger.weights import read_weights
from retro_env.agents.grandmaster.shipped import SETTINGS
from retro_env.agents.guns.learned import LEARNED
from retro_env.agents.guns.learned.state import FEATURES
from retro_env.training.cli.app import build
from retro_env.training.grandmaster.dataset import collect
from retro_env.training.grandmaster.model import Model
from retro_env.training.learned_gun.model import Model as GunModel
from retro_env.training.wavesim.collisions import collisions_of
from retro_env.training.wavesim.recorder import record_battle
from retro_env.training.wavesim.recording import POWER, write_recording


@pytest.fixture(scope="module")
def recording():
    return record_battle("simplebot", "orbiter+linear", rounds=12)


def test_torch_and_the_compiled_model_agree(recording):
    torch.manual_seed(0)
    model = Model().eval()
    examples = collect(recording, model.export()).examples
    assert len(examples) > 0.9 * (recording.shot[:, 1, POWER] > 0).sum()
    expected = model(examples["evidence"]).softmax(1).detach().numpy()
    np.testing.assert_allclose(examples["density"], expected, atol=3e-3)


def test_the_shipped_model_finds_a_linear_guns_bullets(recording):
    assert collect(recording, SETTINGS.danger).information() > 1.5


def test_bullets_said_to_collide_hit_nothing_and_end_once(recording):
    reported, ours, theirs = collisions_of(recording).T
    assert len(set(ours)) == len(set(theirs)) == len(reported) > 0
    assert not recording.hit[ours, 0].any() and not recording.hit[theirs, 1].any()
    assert (reported > np.maximum(ours, theirs)).all()


def test_a_gun_that_is_adopted_is_exported_as_it_was():
    model, weights = GunModel(np.ones((1, FEATURES), np.float32)), LEARNED.aim.parameters
    model.adopt(weights)
    for name in weights.dtype.names:
        np.testing.assert_allclose(model.export()[name], weights[name], rtol=1e-4, atol=2e-6)


def test_refit_learns_where_the_bullets_go(recording, tmp_path):
    write_recording(tmp_path / "battle.npz", recording)
    (tmp_path / "out").mkdir()
    out = tmp_path / "out" / "danger.npz"
    words = ["refit", "danger", tmp_path, "--out", out, "--epochs", 6, "--check", tmp_path]
    result = CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False)
    assert "shipped" in result.stdout
    assert collect(recording, read_weights(out)).information() > 1.5
