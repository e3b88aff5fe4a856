"""An interrupted contest goes on, and never with the results of another."""

import dataclasses
import importlib
import multiprocessing
import shutil
import subprocess
import sys
import threading
import time

import pytest

from retro_env import Robot, python_bot
from retro_env.control.resolver import find_bot
from retro_env.training.evaluation.executor import Executor
from retro_env.training.robocode import pool
from retro_env.training.robocode.contest import Contest
from retro_env.training.robocode.journal import bot_digest

SCRIPT = """
from pathlib import Path
from retro_env import Command

class Mine:
    def __init__(self):
        self.turn = float(Path(__file__).with_name("weights.txt").read_text())

    def __call__(self, sight):
        return Command(100, turn=self.turn, fire={power} * (sight.percept.round > 5))
"""


def interrupt(done, total):
    if done == 2:
        raise KeyboardInterrupt


def test_resuming(jars, tmp_path, journal):
    folder, out = tmp_path / "robots", tmp_path / "out"
    folder.mkdir()
    jar = shutil.copy(jars / "trial.Gambler_1.0.jar", folder)

    def contest(policy="orbiter+linear", **changes):
        return Contest(policy, **{"folders": [folder], "rounds": 1, "battles": 3, **changes})

    for record in (None, out):
        with pytest.raises(KeyboardInterrupt):
            contest(record=record).play(interrupt, on_failure=lambda error: None)
    assert not pool._idle
    assert contest().resumed == contest(battles=9).resumed == 2
    assert contest(seed=1).resumed == 1  # the battle with that seed is the same battle
    others = [{"policy": "orbiter+circular"}, {"rounds": 2}, {"seed": 2}, {"width": 900}]
    assert [contest(**changes).resumed for changes in others] == [0] * len(others)
    with pytest.raises(FileExistsError):
        contest("orbiter+circular", record=out)

    reports = []
    (resumed,) = contest().play(lambda *counts: reports.append(counts))
    assert reports == [(3, 3)]
    for file in sorted(out.iterdir()):
        file.unlink()
    (whole,) = contest(record=out).play()
    assert dataclasses.replace(resumed, ticks_per_second=whole.ticks_per_second) == whole
    assert len(list(out.iterdir())) == 3 and not list(journal.iterdir())

    with pytest.raises(KeyboardInterrupt):
        contest().play(interrupt)
    with open(jar, "ab") as rebuilt:  # noqa: PTH123
        rebuilt.write(b"\0")
    assert contest().resumed == 0


def test_a_bots_digest_is_the_same_in_another_process():
    names = ["simplebot", "champion", "ppo-duelist", "ppo-league", "orbiter+learned"]
    code = (
        "from retro_env.control.resolver import find_bot\n"
        "from retro_env.training.robocode.journal import bot_digest\n"
        f"print(*(bot_digest(find_bot(name)) for name in {names}))"
    )
    there = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    Robot("ppo-duelist")  # which writes addresses into its parameters
    here = [bot_digest(find_bot(name)) for name in names]
    assert there.stdout.split() == here and len(set(here)) == len(names)


def test_a_python_bots_digest_follows_its_source_and_the_files_it_reads(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def digest(power, weights):
        (tmp_path / "resumed_bot.py").write_text(SCRIPT.format(power=power))
        (tmp_path / "weights.txt").write_text(weights)
        try:
            return bot_digest(python_bot(importlib.import_module("resumed_bot").Mine))
        finally:
            del sys.modules["resumed_bot"]

    first = digest(1, "0.1")
    assert first == digest(1, "0.1")
    assert first not in (digest(2, "0.1"), digest(1, "0.2"))


def test_a_bot_that_cannot_be_identified_is_never_resumed():
    lock = threading.Lock()
    bot = python_bot(lambda: lock)
    assert bot_digest(bot) != bot_digest(bot)


def test_workers_end_when_their_results_are_no_longer_wanted():
    before = set(multiprocessing.active_children())
    results = Executor(2).map(time.sleep, [0] + [5] * 20, long=True)
    next(results)
    del results
    assert set(multiprocessing.active_children()) <= before
