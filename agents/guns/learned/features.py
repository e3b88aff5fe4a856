"""The enemy's situation as the learned gun sees it, mirrored so that it orbits clockwise."""

import numpy as np

from retro_env.agents.guns.learned.state import CAPACITY, FEATURES, IN_FLIGHT, Experience, Pose
from retro_env.jit.arithmetic import maximum, minimum
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, load, pack, store
from retro_env.jit.records import Array
from retro_env.sight.state import Sight
from retro_env.sight.walls import room, wall_distance
from retro_env.sight.waves import Wave

# A feature x is squashed to x / (|x| + knee), so that small values are told apart best.
KNEES = {
    "lateral velocity": 40,
    "advancing velocity": 20,
    "flight time": 50,
    "acceleration": 1,
    "forward MEA": 20,
    "reverse MEA": 20,
    "since deceleration": 12,
    "turn rate": 0.05,
    "speed": 40,
    "gear": 1,
    "wall ahead": 150,
    "wall behind": 150,
    "wall distance": 60,
    "heading from the line of fire": 2,
    "since reversal": 25,
    "since a change of speed": 10,
    "since deceleration, in flight times": 0.7,
    "since reversal, in flight times": 1,
    "length of the last run": 30,
    "current GuessFactor": 4,
    "moved in 6 ticks": 150,
    "moved in 15 ticks": 300,
    "moved in 36 ticks": 500,
    "drifted in 15 ticks": 40,
    "distance": 500,
    "since our shot": 25,
    "since its shot": 20,
    "since our hit": 25,
    "until our next bullet arrives": 20,
    "energy": 40,
    "own lateral velocity": 20,
    "direction": 1,
}
KNEE_VALUES = np.array(list(KNEES.values()), np.float32)
LONG_AGO = 200
SHORT, MEDIUM, LONG = LOOKS_BACK = (6, 15, 36)  # in ticks


@kernel
def pose_of(memory: Experience, number: int) -> Pose:
    return memory.ticks[number & (CAPACITY - 1)].pose


@kernel
def moved(memory: Experience, ticks: int) -> tuple[float, float]:
    """How far the enemy has come, forward and to the side, in the latest ticks."""
    now = pose_of(memory, memory.count - 1)
    then = pose_of(memory, maximum(memory.count - 1 - ticks, memory.round_start))
    x, y = now.x - then.x, now.y - then.y
    return x * now.dx + y * now.dy, (x * now.dy - y * now.dx) * now.direction


@routine
def describe(sight: Sight, memory: Experience, wave: Wave, out: Array) -> None:
    """In the order of KNEES, for a wave of this tick."""
    percept, track, enemy = sight.percept, sight.enemy, sight.percept.enemy
    number = memory.count - 1
    pose = pose_of(memory, number)
    gear = pose.dx * enemy.dx + pose.dy * enemy.dy
    next_bullet = wave.flight_time
    if memory.landed < memory.fired:
        next_bullet -= number - memory.pending_shots[memory.landed % IN_FLIGHT].number
    forward, sideways = moved(memory, MEDIUM)
    present = (
        wave.lateral_velocity,
        wave.advancing_velocity,
        wave.flight_time,
        wave.acceleration,
        wave.forward_mea * wave.speed,
        wave.reverse_mea * wave.speed,
        wave.since_deceleration,
        track.turn_rate * wave.direction,
        abs(enemy.velocity),
        gear,
        room(percept, enemy.x, enemy.y, float(pose.dx), float(pose.dy)),
        room(percept, enemy.x, enemy.y, -float(pose.dx), -float(pose.dy)),
        wall_distance(percept, enemy.x, enemy.y),
        track.heading_cos * gear,
        track.since_reversal,
        number - memory.last_speed_change,
    )
    past = (
        wave.since_deceleration / wave.flight_time,
        track.since_reversal / wave.flight_time,
        memory.last_run,
        wave.guess_factor,
        moved(memory, SHORT)[0],
        forward,
        moved(memory, LONG)[0],
        sideways,
        sight.distance,
        minimum(percept.tick - track.shot_tick, LONG_AGO),
        minimum(percept.tick - sight.own.shot_tick, LONG_AGO),
        minimum(number - memory.last_hit, LONG_AGO),
        next_bullet,
        enemy.energy,
        sight.own.lateral_velocity * wave.direction,
        wave.direction,
    )
    store(out, 0, pack(present))
    store(out, F32_LANES, pack(past))
    for start in range(0, FEATURES, F32_LANES):
        values = load(out, start)
        store(out, start, values / (abs(values) + load(KNEE_VALUES, start)))
