"""A robot gets the time and the starts that it should, whatever else the machine is doing."""

import os
import signal
import threading
import time

import numpy as np
import pytest

from retro_env import Robot
from retro_env.training.robocode.battle import Battle, play_battle
from retro_env.training.robocode.cores import Core
from retro_env.training.robocode.engine import launch
from retro_env.training.robocode.robots import RobotIndex

NAMES = ["Foreman", "Dawdler", "Clerk", "Gambler"]


@pytest.fixture(scope="module")
def fight(install, jars):
    robots = {name: RobotIndex([jars]).find(f"trial.{name}").packed() for name in NAMES}
    with launch(install) as engine:

        def play(name, bot="orbiter+linear", rounds=1, seed=0):
            battle = Battle(rounds, seed=seed, recorded=True)
            return play_battle(engine, Robot(bot, 0), robots[name], battle)

        play.jvm = engine.process.pid
        yield play


def test_a_robot_may_wait_for_its_own_threads(fight):
    assert fight("Foreman").skipped_turns.tolist() == [0, 0]


def test_time_without_a_processor_is_not_charged(fight):
    def withhold():
        for _ in range(2):
            time.sleep(0.15)
            os.kill(fight.jvm, signal.SIGSTOP)
            time.sleep(1.5)
            os.kill(fight.jvm, signal.SIGCONT)

    thief = threading.Thread(target=withhold)
    thief.start()
    battle = fight("Foreman", rounds=2)
    thief.join()
    assert battle.skipped_turns.tolist() == [0, 0]


def test_a_robot_that_keeps_oversleeping_skips_turns(fight):
    ours, theirs = fight("Dawdler").skipped_turns
    assert ours == 0 and theirs > 0


def test_a_robot_may_format_dates_and_numbers(fight):
    assert fight("Clerk").faults == ({}, {})


def test_a_seed_fixes_every_start_and_the_robots_random_numbers(fight):
    def starts(battle):
        return np.array([tanks[0][["x", "y", "heading"]].tolist() for tanks, _ in battle.history])

    first, again = fight("Gambler", rounds=3), fight("Gambler", rounds=3)
    assert (first.ticks, first.result()) == (again.ticks, again.result())
    other_bot = fight("Gambler", "oscillator+head-on", rounds=3)
    assert other_bot.ticks != first.ticks
    np.testing.assert_array_equal(starts(first), starts(other_bot))
    assert not np.isin(starts(first), starts(fight("Gambler", rounds=3, seed=1))).any()


def test_battles_spread_over_the_cores_and_move_to_one_that_comes_free(monkeypatch):
    cores = {os.getpid() * 10 + number for number in range(2)}  # that no real battle claims
    monkeypatch.setattr(os, "sched_getaffinity", lambda thread: cores)
    first, second, third, fourth = claims = [Core() for _ in range(4)]
    assert {first.number, second.number} == {third.number, fourth.number} == cores
    assert not third.improve()
    second.release()
    fourth.release()
    assert third.improve() and third.number != first.number
    for claim in claims:
        claim.release()
