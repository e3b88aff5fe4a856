import multiprocessing
import os
import random
import signal
import time

import numpy as np
import pytest

from retro_env.agents.policies.policy import read_policy
from retro_env.training import evaluate
from retro_env.training.rl import launch
from retro_env.training.rl.run import Run

TINY = {"envs": 16, "n_steps": 8, "batch_size": 64, "layers": [8]}


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    monkeypatch.setattr("retro_env.training.rl.trainer.plot_curve", lambda *_: None)


def train(folder, resume=False, options=None, **choices):
    run = Run(folder)
    launch.train(launch.plan(run, resume, "retro train", **choices), run, **options or {})
    return run


def test_the_defaults_learn_to_win(tmp_path):
    (row,) = evaluate(train(tmp_path, steps=1_000_000).policy, battles=4)
    assert row.win_rate > 0.7


def test_a_seed_fixes_the_run(tmp_path):
    runs = [
        train(tmp_path / str(n), steps=500, seed=seed, **TINY) for n, seed in enumerate([1, 1, 2])
    ]
    first, again, other = (read_policy(run.policy).weights[0] for run in runs)
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    "choices",
    [
        {"algo": "sac", "actions": "raw", "learning_starts": 100},
        {"algo": "dqn", "env": "RetroDodge-v0", "learning_starts": 100},
        {"env": "RetroAim-v0"},
        {"league": True, "opponent": ["walls", "rammer"], "rounds": 1, "max_ticks": 10},
    ],
    ids=lambda choices: str(next(iter(choices.values()))),
)
def test_each_kind_of_run_trains_and_resumes(choices, tmp_path):
    run = train(tmp_path, steps=512, **TINY, **choices)
    before = read_policy(run.policy)
    kept = read_policy(train(tmp_path, resume=True).policy)
    np.testing.assert_equal(kept.arrays(), before.arrays())
    after = read_policy(train(tmp_path, resume=True, steps=768).policy)
    assert (before.about.origin.steps, after.about.origin.steps) == (512, 768)
    assert 0 < abs(after.weights[0] - before.weights[0]).max() < 0.1
    assert len(run.read_progress().snapshots) == 4 * ("league" in choices)


def test_a_run_can_start_from_anothers_weights(tmp_path):
    first = train(tmp_path / "first", steps=1, **TINY)
    second = train(tmp_path / "second", steps=1, seed=5, start=str(first.folder), **TINY)
    weights = [read_policy(run.policy).weights[0] for run in (first, second)]
    assert abs(weights[0] - weights[1]).max() < 0.05
    with pytest.raises(ValueError, match="does not fit"):
        train(tmp_path / "third", steps=1, start=str(first.folder))
    assert Run(tmp_path / "third").is_blank


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError, match="--resume"):
        train(tmp_path, steps=1)
    with pytest.raises(ValueError, match="not a run folder"):
        train(tmp_path, resume=True)
    with Run(tmp_path / "run").claimed(), pytest.raises(ValueError, match="Another process"):
        train(tmp_path / "run", steps=1)


def test_ctrl_c_saves(tmp_path):
    def report(_, progress):
        if progress.steps == 256:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, options={"report": report}, minutes=10, **TINY)
    assert Run(tmp_path).read_progress().steps == read_policy(tmp_path).about.origin.steps == 384


def test_a_damaged_checkpoint_is_named_and_left_alone(tmp_path):
    run = train(tmp_path, steps=1, **TINY)
    run.checkpoint.write_bytes(damaged := run.checkpoint.read_bytes()[:-200])
    with pytest.raises(ValueError, match=r"checkpoint\.zip is damaged"):
        train(tmp_path, resume=True, steps=500)
    assert run.checkpoint.read_bytes() == damaged


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_resuming_survives_sigkill_at_any_moment(tmp_path):
    """It saves after every update, so most kills land in the middle of a save."""
    run, moments = train(tmp_path, steps=1, **TINY), random.Random(0)
    for _ in range(6):
        before = run.read_progress().steps
        job = {"resume": True, "options": {"save_seconds": 0}, "steps": 10**9}
        child = multiprocessing.get_context("fork").Process(
            target=train, args=[tmp_path], kwargs=job
        )
        child.start()
        try:
            while child.is_alive() and run.read_progress().steps == before:
                time.sleep(0.01)
            time.sleep(moments.uniform(0, 0.1))
        finally:
            os.kill(child.pid, signal.SIGKILL)
            child.join()
        assert child.exitcode == -signal.SIGKILL and run.read_progress().steps > before
        read_policy(run.policy)
    steps = run.read_progress().steps
    assert train(tmp_path, resume=True, steps=steps + 128).read_progress().steps == steps + 128
    assert not list(tmp_path.glob(".partial*"))
