import multiprocessing
import os
import random
import signal
import time

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.utils import set_random_seed

from retro_env import Bot
from retro_env.agents.policies.policy import read_policy
from retro_env.training import evaluate, train
from retro_env.training.rl.run import Run
from retro_env.training.rl.train import Listener

TINY = {"envs": 16, "n_steps": 8, "batch_size": 64, "layers": [8]}


pytestmark = pytest.mark.usefixtures("no_curves")


def test_the_defaults_learn_to_win(tmp_path):
    (row,) = evaluate(train(tmp_path, steps=300_000).policy, battles=4)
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


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError, match="--resume"):
        train(tmp_path, steps=1)
    with pytest.raises(ValueError, match="not a run folder"):
        train(tmp_path, resume=True)
    with Run(tmp_path / "run").claimed(), pytest.raises(ValueError, match="Another process"):
        train(tmp_path / "run", steps=1)


def test_ctrl_c_saves(tmp_path):
    class Impatient(Listener):
        def stepped(self, done, progress):
            if progress.steps == 256:
                signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, listener=Impatient(), minutes=10, **TINY)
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
        job = {"resume": True, "save_every": 0, "steps": 10**9}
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


def test_training_leaves_the_callers_generators_and_threads_alone(tmp_path):
    def draws():
        return random.random(), np.random.random(), torch.rand(1).item(), torch.get_num_threads()

    set_random_seed(7)
    expected = draws()
    set_random_seed(7)
    train(tmp_path, steps=1, **TINY)
    assert draws() == expected


def test_a_sweep_gets_runs_that_work_as_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = train(steps=1e2, greedy=True, seed=np.int64(3), max_ticks=40, battles=2, **TINY)
    assert (os.fspath(run), run.read_config().sample) == ("runs/run-1", False)
    assert run.evaluation == evaluate(run, battles=2) and run.replay.exists()
    runs = train(steps=1, seed=range(2), opponent=run, workers=1, **TINY)
    assert [str(each) for each in runs] == ["runs/run-2/seed-0", "runs/run-2/seed-1"]
    train(run, resume=True, steps=256)
    assert run.evaluation == [] and not run.replay.exists()  # they showed the earlier policy


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"lr": 0.1}, "unexpected keyword argument 'lr'.*learning_rate"),
        ({"opponent": Bot()}, "register_bot"),
        ({"seed": [0, -1]}, "seed"),
        ({"battles": 10**9}, "battles"),
        ({"save_every": float("nan")}, "save_every"),
        ({"width": "wide"}, "Cannot read width"),
        ({"out": "ppo_league"}, "already names a bot.*runs/ppo_league"),
        ({"out": "Walls+linear"}, "already names a bot"),
        ({"out": "x" * 300}, "Cannot write"),
        ({"out": "mistyped", "resume": True}, "no run to resume"),
    ],
)
def test_a_bad_keyword_is_refused_before_anything_is_written(
    keywords, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((ValueError, TypeError, OSError), match=message):
        train(**keywords)
    assert not any(tmp_path.iterdir())


def test_an_optimizer_state_of_another_shape_is_refused(tmp_path):
    run = train(tmp_path, algo="ppo", steps=128, **TINY)
    model = PPO.load(run.checkpoint)
    next(iter(model.policy.optimizer.state.values()))["exp_avg"] = torch.zeros(1, 1)
    run.save(model, run.read_progress())
    with pytest.raises(ValueError, match="damaged or does not fit: its optimizer's state"):
        train(tmp_path, resume=True, steps=1000)
