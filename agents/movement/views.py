"""What SimpleBot has learned of the enemy's aim, and the three GuessFactors it dodges."""

import numpy as np

from retro_env.agents.neighbours.search import find_nearest, put
from retro_env.agents.neighbours.situation import SITUATION, situation
from retro_env.control.mind import Dodge
from retro_env.jit.arithmetic import minimum
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array, Record, array, f32
from retro_env.sight.waves import Wave

MAX_BULLETS = 2048
ROWS = len(SITUATION)
index_space, square_space = scratch(np.int64, 1), scratch(np.float32, 1)


def view(*names: str) -> Array:
    """Scales that count the named attributes alike, and ignore the rest."""
    return np.array([name in names for name in SITUATION], np.float32)


SIMPLE_VIEW = view("flight_time", "lateral_velocity", "since_deceleration")
NORMAL_VIEW = view("flight_time", "lateral_velocity", "acceleration", "forward_mea", "reverse_mea")


class Bullets(Record):
    """The latest MAX_BULLETS enemy bullets that hit us or our bullets."""

    count: int  # ever stored
    factors: list[float] = array(f32, MAX_BULLETS, wiped=False)
    points: list[int] = array(np.uint8, MAX_BULLETS * ROWS, wiped=False)


@kernel
def remember(bullets: Bullets, wave: Wave, factor: float) -> None:
    point = bullets.count % MAX_BULLETS
    put(bullets.points, ROWS, point, situation(wave))
    bullets.factors[point] = factor
    bullets.count += 1


@routine
def best_match(bullets: Bullets, wave: Wave, scales: Array) -> float:
    found, stored = index_space(), minimum(bullets.count, MAX_BULLETS)
    find_nearest(bullets.points, ROWS, stored, situation(wave), scales, found, square_space())
    return bullets.factors[found[0]]


@kernel
def choose_dodged(bullets: Bullets, latest_hit: float, wave: Wave, dodge: Dodge) -> None:
    """With nothing learned, all three are head-on."""
    dodge.tick, dodge.count, dodge.factors[0] = wave.tick, 3, latest_hit
    dodge.factors[1] = best_match(bullets, wave, SIMPLE_VIEW) if bullets.count else 0.0
    dodge.factors[2] = best_match(bullets, wave, NORMAL_VIEW) if bullets.count else 0.0
