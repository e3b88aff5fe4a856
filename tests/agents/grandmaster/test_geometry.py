"""The grandmaster's geometry, against the simulator and against brute force."""

import math

import numpy as np
import pytest

from retro_env import Command, Duel
from retro_env.agents.grandmaster.bins import BINS, BINS_PER_MEA, HEAD_ON_BIN
from retro_env.agents.grandmaster.intersection import touched
from retro_env.agents.grandmaster.shadows import OwnBullets, plan_bullet, shade
from retro_env.agents.grandmaster.shield import SIDESTEP, intercept
from retro_env.agents.grandmaster.waves import CELLS_PER_BIN, EnemyWave
from retro_env.jit.records import new
from retro_env.sight.waves import Wave
from retro_env.sim.geometry import separation
from retro_env.sim.percept import BULLETS_COLLIDED, Percept

FIRST_SHOT = 30  # the tick after which both guns are cool


def offset_of(place, speed):
    return np.arcsin((place - HEAD_ON_BIN) / BINS_PER_MEA * 8 / speed)


def wave_from(x, y, target, speed, tick, direction=1):
    aimed_at = {"target_x": target[0], "target_y": target[1], "direction": direction}
    return new(Wave, x=x, y=y, speed=speed, tick=tick, **aimed_at)


def collides(ours, theirs, powers, delay, seed):
    """Each side is an x, a y and a heading. Ours fires `delay` ticks after theirs."""
    duel = Duel(start=[(x, y, heading % math.tau) for x, y, heading in (ours, theirs)], seed=seed)
    for tick in range(FIRST_SHOT + 25):
        fires = tick == FIRST_SHOT + delay, tick == FIRST_SHOT
        duel.step(*(Command(fire=power * due) for power, due in zip(powers, fires, strict=True)))
        told = duel.percepts[0]
        if tick > FIRST_SHOT and BULLETS_COLLIDED in told.events["kind"][: told.event_count]:
            return True
    return False


def test_precise_intersection_gives_the_angles_whose_bullets_touch_the_tank():
    random, places = np.random.default_rng(0), np.linspace(0, BINS, 1281)
    for _ in range(30):
        bearing, speed = random.uniform(0, math.tau), random.uniform(11, 19.7)
        direction, distance = random.choice([-1, 1]), random.uniform(300, 700)
        wave = wave_from(0, 0, (math.sin(bearing), math.cos(bearing)), speed, 0, direction)
        angle = bearing + random.uniform(-0.3, 0.3)
        x, y = distance * math.sin(angle), distance * math.cos(angle)
        tick = round(distance / speed + random.uniform(-0.4, 1.4))
        headings = bearing + direction * offset_of(places, speed)
        steps = speed * np.column_stack([np.sin(headings), np.cos(headings)])
        hits = [separation(*((tick - 1) * step - (x, y)), *step) <= 0 for step in steps]
        low, high = touched(wave, float(tick), x, y)
        pixel = BINS_PER_MEA * speed / 8 / distance
        assert (low, high) == pytest.approx(places[hits][[0, -1]], abs=2.5 * pixel)
        assert touched(wave, tick - 5.0, x, y) == (BINS, 0)


@pytest.mark.parametrize(("power", "delay"), [(2.0, 0), (0.1, 3)])
def test_shadows_stop_the_share_of_bullets_that_the_simulator_does(power, delay):
    ours, own = (400, 500, math.pi - 0.45), new(OwnBullets)
    plan_bullet(own, 400.0, 500.0, ours[2], power, FIRST_SHOT + delay)
    wave = wave_from(400, 100, ours, 14, FIRST_SHOT - 1)
    incoming = new(EnemyWave, wave=wave, density=CELLS_PER_BIN, touched_low=BINS)
    shade(new(Percept, width=800, height=600), incoming, own.bullets, 1.0)
    light = np.diff(incoming.below[:-1])
    shaded = np.flatnonzero(light < 0.999)
    assert 4 <= len(shaded) <= 32
    for cell in range(shaded[0] - 1, shaded[-1] + 2):
        places = (cell + np.linspace(0.02, 0.98, 16)) / CELLS_PER_BIN - 0.5
        stopped = [
            collides(ours, (400, 100, offset), (power, 2.0), delay, 16 * cell + seed)
            for seed, offset in enumerate(offset_of(places, 14))
        ]
        assert light[cell] == pytest.approx(1 - np.mean(stopped), abs=0.35)


def test_an_interception_always_meets_its_bullet():
    random = np.random.default_rng(1)
    for seed in range(20):
        y, power = random.uniform(280, 560), random.uniform(0.1, 3)
        wave = wave_from(400, 100, (400, y), 20 - 3 * power, FIRST_SHOT - 1)
        aim = intercept(wave, 0.0, 400 + SIDESTEP, y, FIRST_SHOT + 2)
        assert collides((400 + SIDESTEP, y, aim), (400, 100, 0.0), (0.1, power), 2, seed)
