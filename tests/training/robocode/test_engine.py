import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from retro_env import Robot
from retro_env.training.robocode import speed
from retro_env.training.robocode.battle import Battle, play_battle

ENDLESS = """
from retro_env.training.robocode.engine import launch
from retro_env.training.robocode.install import find_install
from retro_env.training.robocode.robots import RobotIndex
from retro_env.training.robocode.wire import Frame
install = find_install()
robots = [RobotIndex([install.robots]).find("sample.Walls").packed()] * 2
with launch(install) as engine:
    engine.start_battle(robots, 10_000)
    while engine.receive()[0] != Frame.ROUND:
        pass
    print(engine.process.pid, flush=True)
    while True:
        engine.receive()
"""


class Ponderer(Robot):
    """Thinks for far longer than the engine allows, in 40 turns in a row."""

    def act(self):
        time.sleep(0.02 * (self.percept.round == 0 and self.percept.tick < 40))
        return super().act()


def test_our_side_skips_no_turns_and_a_seed_fixes_the_battle(engine):
    def battle(kind):
        pilots = kind("orbiter+linear", 1), Robot("orbiter+linear", 2)
        return play_battle(engine, *pilots, Battle(2, seed=5))

    cores = os.sched_getaffinity(0)
    slow, quick = battle(Ponderer), battle(Robot)
    assert slow.skipped_turns.tolist() == [0, 0]
    assert (slow.ticks, slow.result()) == (quick.ticks, quick.result())
    assert os.sched_getaffinity(0) == cores


def test_no_port_is_open(engine):
    process = Path(f"/proc/{engine.process.pid}")
    held = {str(descriptor.readlink()) for descriptor in process.glob("fd/*")}
    tables = [*process.glob("net/tcp*"), *process.glob("net/udp*")]
    rows = [row.split() for table in tables for row in table.read_text().splitlines()[1:]]
    assert tables and not held & {f"socket:[{row[9]}]" for row in rows}


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_jvm_outlives_python(install, tmp_path, ending):
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as python:
        jvm = int(python.stdout.readline())
        assert is_running(jvm) and list(tmp_path.iterdir())
        python.send_signal(ending)
    deadline = time.monotonic() + 30 * (ending == signal.SIGKILL)
    while is_running(jvm) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_running(jvm)
    assert not list(tmp_path.iterdir())


def test_the_engine_can_be_timed(install):
    assert 0 < speed.ticks_per_second(warm_up=0, battles=1, rounds=1) < float("inf")
