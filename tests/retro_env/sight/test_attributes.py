"""Attributes against plain versions worked out from the true state."""

import math

import gymnasium as gym
import numpy as np
import pytest

from retro_env import Robot
from retro_env.control.mind import Mind
from retro_env.jit.records import new
from retro_env.sight.escape import LEAST_MEA, escape_angles
from retro_env.sim.duel import tank_states
from retro_env.sim.percept import Percept
from retro_env.spaces.attributes import PERCEPTUAL, RANGES, TARGETING, find_attributes
from retro_env.spaces.observation import observe, select


def wrap(angle):
    return (angle + np.pi) % (2 * np.pi) - np.pi


def predicted_mea(source, target, speed, side, velocity):
    """The best of many straight runs, tick by tick, by a tank that need not turn."""
    line = math.atan2(*(target - source))
    headings = line + side * np.radians(np.arange(0, 180, 2.0))
    steps = np.c_[np.sin(headings), np.cos(headings)]
    places, angles, done = np.tile(target, (len(steps), 1)), 0 * headings, headings > 99
    for tick in range(1, 200):
        velocity = min(
            velocity + (2 if velocity <= -2 else 1 - velocity / 2 if velocity < 0 else 1), 8
        )
        places = np.clip(places + velocity * steps, 18, (782, 582))
        angles = np.where(done, angles, side * wrap(np.arctan2(*(places - source).T) - line))
        done |= np.hypot(*(places - source).T) <= speed * tick
        if done.all():
            return max(angles.max(), LEAST_MEA)


def test_the_closed_form_mea_is_close_to_prediction():
    random, field, errors = np.random.default_rng(0), new(Percept, width=800, height=600), []
    while len(errors) < 400:
        source, target = random.uniform(18, (782, 582), (2, 2))
        speed, lateral, way = (
            random.uniform(11, 19.7),
            random.uniform(0, 8),
            random.choice([-1.0, 1.0]),
        )
        if math.dist(source, target) > 200:
            closed = escape_angles(field, *source, *(target - source), speed, way, lateral)
            for angle, sign in zip(closed, (1, -1), strict=True):
                errors.append(
                    abs(angle - predicted_mea(source, target, speed, sign * way, sign * lateral))
                )
    print(f"mean error {np.mean(errors):.4f} rad, 95% within {np.percentile(errors, 95):.4f}")
    assert np.mean(errors) < 0.02 and np.percentile(errors, 95) < 0.05


def to_wall(tank, sign):
    step = (
        sign
        * math.copysign(1, tank.velocity + 1e-6)
        * np.array([math.sin(tank.heading), math.cos(tank.heading)])
    )
    return np.min((np.where(step > 0, (782, 582), 18) - tank[:2]) / (step + 1e-15))


@pytest.mark.parametrize(("prefix", "seat"), [("own", 0), ("enemy", 1)])
def test_a_tanks_attributes_follow_from_its_true_motion(prefix, seat):
    env = gym.make("RetroDuel-v0", opponent="wanderer+linear").unwrapped
    env.reset(seed=1)
    sizes, history, steady = np.array([RANGES[name][1] for name in TARGETING]), [], 0
    for tick in range(1, 220):
        observation = env.step([0 if tick % 37 < 4 else 2, 2, 10, 5])[0] * sizes
        tanks = tank_states(env.arena.envs[0].world)
        target, shooter = tanks[seat], tanks[1 - seat]
        bearing = math.atan2(target.x - shooter.x, target.y - shooter.y)
        gain = abs(target.velocity) - abs(history[-1][0].velocity) if history else 0
        steady = 0 if gain < -1e-6 else steady + 1
        seen = {
            name.removeprefix(f"{prefix}_"): value
            for name, value in zip(TARGETING, observation, strict=True)
        }
        history.append((target, shooter, seen))
        if tick < 110:
            continue
        lateral, distance = (
            target.velocity * math.sin(target.heading - bearing),
            math.dist(target[:2], shooter[:2]),
        )
        expected = {
            "distance": distance,
            "flight_time": distance / 14,
            "lateral_velocity": abs(lateral),
            "advancing_velocity": -target.velocity * math.cos(target.heading - bearing),
            "acceleration": max(gain, -2),
            "since_deceleration": min(steady, 64),
            "direction": np.sign(round(lateral, 6)) or seen["direction"],
            "turn_rate": wrap(target.heading - history[-2][0].heading) * seen["direction"],
            "wall_ahead": min(to_wall(target, 1), 600),
            "wall_behind": min(to_wall(target, -1), 600),
            "energy": target.energy,
        }
        # The latest wave to have reached it started where the shooter stood a tick after aiming.
        age = next(a for a in range(2, 99) if 14 * a >= math.dist(history[-a][1][:2], target[:2]))
        (then, _, wave), source = history[-age - 1], history[-age][1]
        aim, now = (math.atan2(tank.x - source.x, tank.y - source.y) for tank in (then, target))
        offset = wrap(now - aim) * wave["direction"]
        expected["guess_factor"] = np.clip(
            offset / wave["forward_mea" if offset > 0 else "reverse_mea"], -1, 1
        )
        assert {name: seen[name] for name in expected} == pytest.approx(expected, abs=2e-3)


def perceptual_after(earlier_velocity):
    robot, out = Robot("surfer"), np.zeros(len(PERCEPTUAL), np.float32)
    percept = robot.percept
    percept.width, percept.height, percept.scanned, percept.bearing = 800, 600, True, math.pi / 2
    for tick, velocity in enumerate([earlier_velocity] * 40 + [0]):
        percept.tick = tick
        percept["me"] = 100, 150, 0, 0, 1, -velocity, 100
        percept["enemy"] = 500, 150, 0, 0, 1, velocity, 100
        robot.act()
    observe(robot.sight, new(Mind), select(find_attributes("perceptual")), out)
    return out


def test_perceptual_attributes_do_not_depend_on_the_past():
    np.testing.assert_array_equal(perceptual_after(8), perceptual_after(-8))
