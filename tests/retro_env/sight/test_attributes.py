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
from retro_env.spaces.attributes import HINTS, NAMES, PERCEPTUAL, RANGES, find_attributes
from retro_env.spaces.observation import observe, select

FIELD = new(Percept, width=800, height=600)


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


MEASURED = [name for name in NAMES if name not in HINTS]  # the hints are a bot's opinions


class Truth:
    """One tank as the other's target, worked out from the simulator's states alone."""

    def __init__(self):
        self.history, self.direction, self.steady, self.straight = [], 1.0, 0, 0

    def attributes(self, target, shooter, speed):
        bearing = math.atan2(target.x - shooter.x, target.y - shooter.y)
        lateral = target.velocity * math.sin(target.heading - bearing)
        before = self.history[-1][0] if self.history else target
        gain, direction = (
            abs(target.velocity) - abs(before.velocity),
            np.sign(round(lateral, 6)) or self.direction,
        )
        self.steady = 0 if gain < -1e-6 else self.steady + 1
        self.straight = self.straight + 1 if direction == self.direction else 0
        self.direction, gap = direction, np.subtract(target[:2], shooter[:2])
        meas = escape_angles(FIELD, *shooter[:2], *gap, speed, direction, abs(lateral))
        self.history.append((target, shooter, speed, direction, meas))
        return {
            "flight_time": np.hypot(*gap) / speed,
            "lateral_velocity": abs(lateral),
            "advancing_velocity": -target.velocity * math.cos(target.heading - bearing),
            "acceleration": gain,
            "forward_mea": meas[0],
            "reverse_mea": meas[1],
            "since_deceleration": self.steady,
            "since_reversal": self.straight,
            "guess_factor": self.factor(next(self.arrived(), None)),
            "direction": direction,
            "velocity": target.velocity,
            "speed": abs(target.velocity),
            "heading_sin": math.sin(target.heading - bearing),
            "heading_cos": math.cos(target.heading - bearing),
            "turn_rate": wrap(target.heading - before.heading) * direction,
            "wall_ahead": to_wall(target, 1),
            "wall_behind": to_wall(target, -1),
            "wall_distance": min(target.x, target.y, 800 - target.x, 600 - target.y) - 18,
            "energy": target.energy,
            "mea_ahead": meas[int(direction < 0 and abs(lateral) < 1e-6)],
            "mea_behind": meas[int(direction > 0 or abs(lateral) >= 1e-6)],
            "clockwise_velocity": lateral,
            "clockwise_mea": meas[int(direction < 0)],
            "anticlockwise_mea": meas[int(direction > 0)],
            "x": target.x / 800,
            "y": target.y / 600,
            "heading": target.heading,
            "dx": math.sin(target.heading),
            "dy": math.cos(target.heading),
        }

    def left(self, aimed):
        """Ticks until a wave arrives. It starts where the shooter stood a tick after aiming."""
        gap = math.dist(self.history[aimed + 1][1][:2], self.history[-1][0][:2])
        return gap / self.history[aimed][2] - (len(self.history) - 1 - aimed)

    def arrived(self):
        return (aimed for aimed in range(len(self.history) - 3, -1, -1) if self.left(aimed) <= 0)

    def factor(self, aimed):
        if aimed is None:
            return 0
        (then, _, _, direction, meas), source = self.history[aimed], self.history[aimed + 1][1]
        aim, now = (math.atan2(t.x - source.x, t.y - source.y) for t in (then, self.history[-1][0]))
        offset = wrap(now - aim) * direction
        return offset / meas[int(offset < 0)]


@pytest.mark.parametrize("seed", [1, 4])  # in these, the radar misses no scan
def test_every_attribute_follows_from_the_true_state(seed):
    env = gym.make("RetroDuel-v0", opponent="wanderer+linear", attributes=MEASURED).unwrapped
    env.reset(seed=seed, options={"energy": 190})
    lows, highs = np.transpose([RANGES[name] for name in MEASURED])
    world, own, enemy, shots, varied = env.arena.envs[0].world, Truth(), Truth(), [], []
    for tick in range(260):
        action = [0 if tick % 37 == 0 else 1 if tick % 50 < 6 else 2, 2, 10, 5]
        observation = env.step(action)[0] * highs
        tanks, bullets = tank_states(world), world.bullets[: world.bullet_count]
        expected = {}
        for prefix, truth, pair in (("own", own, tanks), ("enemy", enemy, tanks[::-1])):
            expected |= {f"{prefix}_{k}": v for k, v in truth.attributes(*pair, 14.0).items()}
        if world.tanks[1].shots > len(shots):
            shots.append(tick - 2)
        flying = set(bullets["shot"][bullets["owner"] == 1].tolist())
        waves = [t for number, t in enumerate(shots) if number in flying and own.left(t) > -18 / 14]
        for number, aimed in enumerate([*sorted(waves, key=own.left), None, None][:2]):
            values = (60, 0, 0, 0)
            if aimed is not None:
                values = (
                    own.left(aimed),
                    own.factor(aimed),
                    2,
                    own.history[aimed][3] * own.direction,
                )
            names = (
                f"wave_{number}_{key}" for key in ("arrival", "guess_factor", "power", "direction")
            )
            expected |= dict(zip(names, values, strict=True))
            clockwise = 0 if aimed is None else own.history[aimed][3] * values[1]
            expected[f"wave_{number}_front_factor"] = clockwise * np.sign(
                expected["own_heading_sin"]
            )
        bearing = math.atan2(tanks[1].x - tanks[0].x, tanks[1].y - tanks[0].y)
        expected |= {
            "distance": math.dist(tanks[0][:2], tanks[1][:2]),
            "gun_heat": tanks[0].gun_heat,
            "enemy_gun_heat": tanks[1].gun_heat,
            "gun_bearing": wrap(bearing - tanks[0].gun_heading),
            "radar_bearing": wrap(bearing - tanks[0].radar_heading),
            "side_bearing": (bearing - tanks[0].heading) % np.pi - np.pi / 2,
            "wall_front": to_wall(tanks[0]._replace(velocity=1), 1),
            "wall_rear": to_wall(tanks[0]._replace(velocity=1), -1),
            "scan_age": 0,
            "hit_rate": world.tanks[0].hits / max(world.tanks[0].shots, 1),
            "enemy_hit_rate": world.tanks[1].hits / max(world.tanks[1].shots, 1),
            "field_width": 800,
            "field_height": 600,
        }
        if tick >= 130:  # before the first scan, the enemy's past is not known
            true = np.clip([expected[name] for name in MEASURED], lows, highs)
            wrong = [
                name
                for name, error in zip(MEASURED, abs(observation - true) / highs, strict=True)
                if error > 1e-3
            ]
            assert not wrong, tick
            varied.append(true)
    assert (np.ptp(varied, axis=0) > 0).sum() >= len(MEASURED) - 7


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
