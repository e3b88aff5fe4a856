"""Rules from the engine's source on which no recorded round depends, and the Duel interface."""

import copy
import math
import pickle

import numpy as np
import pytest

from retro_env import Command, Duel
from retro_env.sim import percept

IDLE = Command()
APART = [(100, 300, math.pi / 2), (700, 300, 0)]


def run(duel, ticks, first=IDLE, second=IDLE):
    for _ in range(ticks):
        duel.step(first, second)
    return duel


def set_energy(duel, first, second):
    for tank, energy in zip(duel._world.tanks, (first, second), strict=True):
        tank.body.energy = energy
    return duel


@pytest.mark.parametrize(("cap", "speed"), [(-5, 5), (5, 5), (20, 8), (math.inf, 8)])
def test_max_speed_is_taken_by_its_size_and_capped(cap, speed):
    assert run(Duel(start=APART), 12, Command(math.inf, cap)).tanks[0].velocity == speed


@pytest.mark.parametrize(("miss", "snaps"), [(9e-6, True), (-9e-6, True), (2e-5, False)])
def test_a_turn_that_ends_by_a_compass_point_snaps_to_it(miss, snaps):
    duel = Duel(start=[(100, 300, math.pi - 0.1), APART[1]])
    heading = run(duel, 1, Command(turn=0.1 + miss)).tanks[0].heading
    assert heading == (math.pi if snaps else pytest.approx(math.pi + miss, abs=1e-12))


def test_a_turn_cut_short_by_its_limit_does_not_snap():
    duel = Duel(start=[(100, 300, math.pi - math.radians(10) - 5e-6), APART[1]])
    assert run(duel, 1, Command(turn=1)).tanks[0].heading == pytest.approx(
        math.pi - 5e-6, abs=1e-12
    )


def test_inactivity_takes_the_last_tenth_at_once_and_then_kills():
    duel = run(set_energy(Duel(start=APART), 0.25, 50), 451)
    assert duel.tanks[0].energy == 0.25
    assert [run(duel, 1).tanks[0].energy for _ in range(2)] == [pytest.approx(0.15), 0]
    assert not duel.done
    assert [(tank.alive, tank.score) for tank in run(duel, 1).tanks] == [(False, 0), (True, 60)]


def test_a_death_adds_ten_to_the_pool_which_resets_the_idle_count():
    duel = run(set_energy(Duel(start=APART), 0.15, 50), 453)
    assert duel.done and (duel._world.idle_ticks, duel._world.idle_pool) == (1, 0)


def test_two_can_die_together_and_neither_survives():
    duel = set_energy(Duel(start=[(100, 300, math.pi / 2), (300, 310, -math.pi / 2)]), 9, 9)
    while not duel.done:
        duel.step(Command(fire=3), Command(fire=3))
    assert [tank.alive for tank in duel.tanks] == [False, False]
    assert all(0 < tank.score < 60 for tank in duel.tanks)


@pytest.mark.parametrize(("gap", "seen"), [(1217, True), (1219, False)])
def test_the_radar_reaches_the_nearest_side_of_a_tank(gap, seen):
    duel = Duel(2000, 600, [(100, 300, 1.3), (100 + gap, 300, 0)])
    assert run(duel, 1, Command(radar_turn=0.6)).tanks[0].scanned == seen


def test_a_robot_that_does_not_stir_does_not_scan():
    assert not run(Duel(start=APART), 1).tanks[0].scanned
    assert run(Duel(start=APART), 1, Command(radar_turn=1e-3)).tanks[0].scanned


def crosses(first, second):
    """Plain segment intersection, for segments (x, y, x, y)."""
    steps = np.array([first[2:] - first[:2], second[:2] - second[2:]]).T
    if np.linalg.det(steps) == 0:
        return False
    along = np.linalg.solve(steps, second[:2] - first[:2])
    return ((along > 1e-9) & (along < 1 - 1e-9)).all()


def test_no_two_bullets_pass_through_each_other():
    """The simulator tests pairs only in ticks that it foresees."""
    random, collisions = np.random.default_rng(0), 0
    for seed in range(12):
        duel, before = Duel(start=[(300, 300, 1.5), (500, 300, 4.7)], seed=seed), {}
        while not duel.done and duel.tick < 250:
            commands = []
            for tank, line in zip(duel.tanks, (math.pi / 2, 3 * math.pi / 2), strict=True):
                turn = line + random.normal(0, 0.3) - tank.gun_heading
                commands.append(Command(gun_turn=turn, fire=random.uniform(0.1, 1)))
            duel.step(*commands)
            told = duel.percepts[0]
            collisions += (
                told.events["kind"][: told.event_count] == percept.BULLETS_COLLIDED
            ).sum()
            now = {(b.owner, b.heading): (b.x, b.y) for b in duel.bullets}
            steps = [(key[0], np.array(before[key] + now[key])) for key in now.keys() & before]
            assert not any(crosses(a, b) for i, a in steps for j, b in steps if i < j)
            before = now
    assert collisions > 10


def test_starts_are_inside_apart_and_seeded():
    duels = [Duel(400, 400, seed=seed) for seed in range(300)]
    poses = np.array([[tank[:5] for tank in duel.tanks] for duel in duels])
    assert 36 <= poses[..., :2].min() < 40 and 360 < poses[..., :2].max() <= 364
    assert abs(poses[:, 0, :2] - poses[:, 1, :2]).max(1).min() >= 36
    assert (poses[..., 2:] == poses[..., 2:3]).all()
    assert Duel(400, 400, seed=7).tanks == duels[7].tanks != duels[8].tanks


@pytest.mark.parametrize(
    "clone", [Duel.copy, copy.deepcopy, lambda d: pickle.loads(pickle.dumps(d))]
)
def test_a_copy_goes_on_alike_and_apart(clone):
    push = Command(100, turn=0.02, fire=1)
    duel = run(Duel(seed=3), 35, push, push)
    twin, tanks = clone(duel), duel.tanks
    run(twin, 20, push, push)
    assert duel.tanks == tanks
    assert (run(duel, 20, push, push).tanks, duel.bullets) == (twin.tanks, twin.bullets)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"width": 100}, "width must be from 400"),
        ({"height": math.nan}, "height must be"),
        ({"start": [(1, 2, 3)]}, "two finite poses"),
        ({"start": [(5, 300, 0), (400, 300, 0)]}, "inside the field"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        Duel(**settings)


def test_a_bad_command_moves_nothing():
    duel = Duel(seed=0)
    with pytest.raises(ValueError, match="turn is NaN"):
        duel.step(Command(50), Command(turn=math.nan))
    assert duel.tick == 0 and duel.tanks == Duel(seed=0).tanks
