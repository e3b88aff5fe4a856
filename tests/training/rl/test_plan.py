"""A run means the same thing wherever and however it goes on."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from retro_env.agents.policies.policy import read_policy
from retro_env.training import evaluate, train
from retro_env.training.cli.app import build
from retro_env.training.rl.run import Run

RELEASED = Path(__file__).parents[2] / "released/files"
TINY = {"steps": 128, "envs": 16, "n_steps": 8, "layers": [8], "max_ticks": 200}
MATCH = {"battles": 2, "rounds": 1}


@pytest.fixture(autouse=True)
def at_home(tmp_path, monkeypatch, no_curves):
    (tmp_path / "home").mkdir()
    monkeypatch.chdir(tmp_path / "home")


@pytest.fixture
def move_away(tmp_path, monkeypatch):
    """Leaves nothing but the run, under another name and seen from another folder."""

    def move(run):
        moved = shutil.move(run.folder, tmp_path / "moved + renamed")
        monkeypatch.chdir(tmp_path)
        shutil.rmtree("home")
        return Run(moved.name)

    return move


def scores(*arguments):
    return [(row.score_share, row.hit_rate) for row in evaluate(*arguments, **MATCH)]


def contents(run):
    return {path: path.read_bytes() for path in run.folder.rglob("*") if path.is_file()}


def test_a_run_holds_its_opponents(move_away):
    shutil.copytree(RELEASED / "raw", "runs/a")
    shutil.copytree(RELEASED / "evolved", "my guns")
    shutil.copy(train("source", **TINY).checkpoint, "model.zip")
    opponents = ["runs/a", "walls+my guns", "my guns", "model.zip", "spinner"]
    run = train("runs/b", opponent=opponents, league=True, **TINY | {"steps": 256})
    expected = scores(run, opponents)
    run = move_away(run)
    assert scores(run.policy) == expected
    assert len(scores(run.snapshot(1))) == len(opponents)
    train(run, resume=True, opponent=opponents, steps=384)
    assert run.read_progress().steps == 384
    child = train("child", start=run, steps=1)
    shutil.rmtree(run)
    assert child.read_config().settings["opponent"] == opponents
    assert len(scores(child)) == len(opponents)


def test_a_run_of_version_1_takes_in_its_opponents_when_it_resumes(move_away):
    shutil.copytree(RELEASED / "raw", "rival")
    run = Run(shutil.copytree(RELEASED / "hints", "old"))
    saved = json.loads(run.settings.read_text())
    saved["settings"]["opponent"] = ["rival"]
    run.settings.write_text(json.dumps(saved))
    train(run, resume=True, steps=saved["steps"] + 1)
    expected = scores(run, "rival")
    assert scores(move_away(run)) == expected


def test_a_start_keeps_every_setting_that_is_not_given():
    source = train("a", hints=True, greedy=True, frame_skip=2, gamma=0.9, seed=4, **TINY)
    run = train("b", start=source.policy, opponent="walls", learning_rate=1e-9, steps=1)
    changes = {"opponent": ["walls"], "learning_rate": 1e-9, "steps": 1, "seed": 0}
    expected = source.read_config().choices() | changes | {"start": "a/policy.npz"}
    assert run.read_config().choices() == expected
    for name, array in read_policy(source).arrays().items():
        np.testing.assert_allclose(read_policy(run).arrays()[name], array, atol=1e-5)
    assert not train("c", start=source, reward="sparse", steps=1).read_config().share_reward


@pytest.mark.parametrize(
    "change",
    [
        {"attributes": "gun_heat,distance"},
        {"layers": "8,8"},
        {"hints": True},
        {"algo": "dqn"},
        {"actions": "raw"},
        {"env": "RetroAim-v0"},
    ],
)
def test_a_start_refuses_what_would_change_the_meaning_of_the_weights(change):
    source = train("a", attributes="distance,gun_heat", **TINY)
    with pytest.raises(ValueError, match=f"trained with {next(iter(change))}"):
        train("b", start=source, **change)
    assert not Path("b").exists()


def test_a_run_that_never_saved_still_holds_the_weights_that_it_starts_from(move_away):
    source = train("a", **TINY)
    weights = read_policy(source).weights[0]
    run = train("b", start=source, learning_rate=1e-9, seed=1, steps=1)
    run.checkpoint.unlink(), run.policy.unlink()
    run = train(move_away(run), resume=True)
    np.testing.assert_allclose(read_policy(run).weights[0], weights, atol=1e-5)


def lose_the_checkpoint(run):
    run.checkpoint.unlink()


def restore_an_old_checkpoint(run):
    old = run.checkpoint.read_bytes()
    train(run, resume=True, steps=256)
    run.checkpoint.write_bytes(old)


def drop_in_another_policy(run):
    shutil.copy(train("other", seed=1, **TINY).policy, run.policy)


def edit_the_settings(run):
    run.settings.write_text(run.settings.read_text().replace('"frame_skip": 2', '"frame_skip": 4'))


@pytest.mark.parametrize(
    ("meddle", "message"),
    [
        (lose_the_checkpoint, r"checkpoint\.zip is missing"),
        (restore_an_old_checkpoint, "would replace it"),
        (drop_in_another_policy, "would replace it"),
        (edit_the_settings, "trained with frame_skip 2"),
    ],
)
def test_resuming_never_loses_or_misreads_a_policy(meddle, message):
    run = train("a", **TINY)
    meddle(run)
    before = contents(run)
    with pytest.raises((ValueError, OSError), match=message):
        train(run, resume=True, steps=512)
    assert contents(run) == before


def test_the_recorded_command_makes_the_same_run():
    choices = {"reward": {"hits": 1, "wall_hits": -0.1}, "width": (600, 900), "greedy": True}
    run = train(
        "a", attributes=["distance", "gun_heat"], opponent="self", battles=1, **choices, **TINY
    )
    assert run.evaluation[0].opponent == "orbiter+linear"
    words = [*shlex.split(run.read_config().command)[1:], "--out", "b", "--battles", "0"]
    CliRunner().invoke(build(), words, catch_exceptions=False)
    assert Run("b").read_config().choices() == run.read_config().choices()
    np.testing.assert_equal(read_policy("b").arrays(), read_policy(run).arrays())


def test_resuming_adds_no_seed():
    train("a", seed=[0, 1], workers=1, **TINY)
    with pytest.raises(FileNotFoundError, match="no run to resume in a/seed-2"):
        train("a", resume=True, seed=[0, 2])
