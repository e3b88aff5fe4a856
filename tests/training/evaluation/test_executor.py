import os
import signal
import threading
import time

import joblib
import numpy as np
import pytest
from distributed import LocalCluster

from retro_env import Command, python_bot, register_attribute
from retro_env.agents.policies.policy import read_policy
from retro_env.control.registry import Entry, entries
from retro_env.spaces.attributes import ATTRIBUTES
from retro_env.training import evaluate, train
from retro_env.training.evaluation import executor
from retro_env.training.evaluation.executor import Executor

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
TINY = {"steps": 256, "envs": 16, "n_steps": 8}


def local_cluster(workers):
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        n_workers=workers, threads_per_worker=2, scheduler_kwargs=scheduler, **LOOPBACK
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as cluster:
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


def test_a_collected_job_never_runs_again(cluster, tmp_path):
    def job(number):
        with (tmp_path / str(number)).open("a") as file:
            print(os.getpid(), file=file)
        time.sleep(0.2 if number < 4 else 1)
        return os.getpid()

    results = Executor(scheduler=cluster.scheduler_address).map(job, range(12))
    collected = [next(results) for _ in range(4)]
    time.sleep(0.3)  # for the scheduler to hear that they were
    os.kill(collected[0], signal.SIGKILL)
    assert len(list(results)) == 8
    assert [len((tmp_path / str(n)).read_text().split()) for n in range(4)] == [1] * 4


def test_a_worker_with_other_code_is_reported(cluster, monkeypatch):
    monkeypatch.setattr("retro_env.training.evaluation.cluster.code_version", lambda: "9.9")
    with pytest.raises(ValueError, match=r"worker has retro-env .* machine has retro-env 9\.9"):
        Executor(scheduler=cluster.scheduler_address).check()


def test_a_cluster_without_workers_is_reported_before_a_run_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr("retro_env.training.evaluation.cluster.NO_WORKER_SECONDS", 1)
    with local_cluster(0) as empty, pytest.raises(ConnectionError, match="no workers"):
        train(tmp_path / "run", scheduler=empty.scheduler_address)
    assert not any(tmp_path.iterdir())


@pytest.fixture
def registered(monkeypatch):
    """An attribute and a bot that only this process has, and a bot that cannot be pickled."""

    class Sitter:
        def __call__(self, sight):
            return Command()

    class Locked(Sitter):
        lock = threading.Lock()

    monkeypatch.setitem(ATTRIBUTES, "lead", None)  # so that it is taken out afterwards
    register_attribute("lead", lambda sight: sight.percept.me.energy - 50.0, -100, 100)
    for name, bot in (("sitter", Sitter), ("locked", Locked)):
        monkeypatch.setitem(entries("bot"), name, Entry(python_bot(bot), ""))


def test_runs_are_the_same_in_any_process(cluster, registered, tmp_path, monkeypatch):
    """The cluster's workers are in another folder, so they cannot see the opponent's."""
    monkeypatch.chdir(tmp_path)
    opponents = [train("rival", **TINY), "sitter"]
    places = {"here": {"workers": 1}, "local": {}, "away": {"scheduler": cluster.scheduler_address}}
    weights = []
    for name, place in places.items():
        runs = train(
            name, seed=[0, 1], opponent=opponents, attributes="lead,distance", **place, **TINY
        )
        weights.append([read_policy(run).arrays() for run in runs])
    np.testing.assert_equal(weights[1:], [weights[0]] * 2)
    match = {"policy": runs[0], "opponent": opponents[0], "battles": 2, "rounds": 2}
    assert evaluate(**match, executor=Executor(**places["away"])) == evaluate(**match)
    with pytest.raises(ValueError, match="bot 'locked' cannot reach a worker"):
        train("locked-out", opponent="locked", **places["away"], **TINY)


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")
def test_processes_join_in_only_when_that_pays_and_works(tmp_path, monkeypatch):
    here, mark = os.getpid(), tmp_path / "helped"

    def process_id(job):
        """The first job lasts until another process has done the last and begun the next."""
        if job == "next to last":
            mark.touch()
        while job == "first" and not mark.exists():
            time.sleep(0.01)
        if job == "dies elsewhere" and os.getpid() != here:
            mark.touch()
            os._exit(1)
        return os.getpid()

    def ran_here(*jobs):
        mark.unlink(missing_ok=True)
        return [each == here for each in Executor(2).map(process_id, jobs)]

    assert ran_here(1, 2, 3) == [True] * 3
    monkeypatch.setattr(executor, "PATIENCE_SECONDS", 0)
    assert ran_here("first", "next to last", "last") == [True, False, False]
    assert ran_here("first", "dies elsewhere") == [True] * 2
    assert ran_here(*[threading.Lock()] * 3) == [True] * 3
