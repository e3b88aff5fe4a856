import os
import signal

import numpy as np
import pytest
from distributed import LocalCluster

from retro_env.agents.policies.policy import read_policy
from retro_env.training import evaluate
from retro_env.training.evaluation.executor import Executor
from retro_env.training.rl import launch
from retro_env.training.rl.run import Run

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
TINY = {"steps": 256, "envs": 16, "n_steps": 8}


@pytest.fixture(scope="module")
def cluster():
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=2, threads_per_worker=2, scheduler_kwargs=scheduler, **LOOPBACK
    ) as cluster:
        yield cluster


def test_battles_are_the_same_on_a_cluster_that_loses_a_worker(cluster):
    evaluate("orbiter+linear", ["walls+linear", "spinner"], 1, 1)  # compiled once, for all
    victim = cluster.workers[0].pid
    unfinished = []

    def kill_one(done, total):
        if not unfinished:
            unfinished.append(sum(len(w.processing) for w in cluster.scheduler.workers.values()))
            os.kill(victim, signal.SIGKILL)

    match = {"policy": "orbiter+linear", "opponent": ["walls+linear", "spinner"], "battles": 100}
    remote = evaluate(
        **match, executor=Executor(scheduler=cluster.scheduler_address), report=kill_one
    )
    assert unfinished[0] > 0
    assert remote == evaluate(**match)


def test_training_runs_are_the_same_on_a_cluster(cluster, tmp_path):
    executors = {"here": Executor(1), "away": Executor(scheduler=cluster.scheduler_address)}
    weights = []
    for name, executor in executors.items():
        runs = [Run(tmp_path / name / str(seed)) for seed in range(2)]
        jobs = [(launch.plan(run, False, "", seed=n, **TINY), run) for n, run in enumerate(runs)]
        weights.append(
            [read_policy(run.folder).arrays() for run in launch.train_all(jobs, executor)]
        )
    np.testing.assert_equal(*weights)
    match = {"policy": runs[0].folder, "battles": 2, "rounds": 2}
    assert evaluate(**match, executor=executors["away"]) == evaluate(**match)
