"""Active shadows: what each aim would gain by hitting, and which places it would shield."""

import numpy as np

from retro_env.agents.grandmaster.shadows import FLYING, Bullets, chance_below, shadows_of
from retro_env.agents.grandmaster.surfing import AIMS, Search, swing
from retro_env.agents.grandmaster.waves import EnemyWaves
from retro_env.agents.guns.learned.aim import peak
from retro_env.agents.guns.learned.state import BINS, HEAD_ON_BIN
from retro_env.agents.neighbours.density import gaussian
from retro_env.control.mind import Mind
from retro_env.jit.annotations import Floats
from retro_env.jit.arithmetic import clamp, rint, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, broadcast, load, store
from retro_env.jit.memory import scratch, viewer
from retro_env.jit.records import Array, Record
from retro_env.jit.trig import relative, sincos
from retro_env.sight.state import Sight
from retro_env.sight.waves import arrival
from retro_env.sim.rules import bullet_speed

# In the gun's bins: all of them, and wider aims either side, which can only shield.
WIDE = 3.0 * np.arange(1, (AIMS - BINS) // 2 + 1)
PLACES = np.concatenate([np.arange(BINS), -WIDE, BINS - 1 + WIDE]).astype(np.float32)
LATE_SHARE = 0.85  # of its gain, for an aim that holds the shot up
LEAST_WARNING = 3.5  # ticks; a shot cannot shield us from a wave that arrives sooner
bullets_space, bullets_at = scratch(np.uint8, Bullets.dtype.itemsize), viewer(Bullets)
heading_space = scratch(np.float32, AIMS)


class Shooting(Record):
    hit_weight: float  # of a hit on the enemy, beside a hit on us that is as costly
    active_shadows: bool  # whether shots are chosen for their shadows too


@kernel
def sigmoid(logit: Floats) -> Floats:
    small = gaussian(2.0 * abs(logit))
    return where(logit < 0.0, small, 1.0) / (1.0 + small)


@routine
def list_aims(
    sight: Sight,
    mind: Mind,
    shooting: Shooting,
    logits: Array,
    bin_angle: float,
    reach: tuple[float, float],
    search: Search,
) -> None:
    """Those within `reach`, a range of turns from where the gun points, and the best of all."""
    shot, shots, pointing = mind.shot, search.shots, sight.percept.gun_heading
    best = clamp(peak(logits, -1.0, BINS), 0.0, BINS - 1.0)
    shift, step = best - rint(best), sight.enemy.direction * bin_angle
    hit = shooting.hit_weight * swing(shot.power)
    shots.count = 0
    for aim in range(AIMS if shooting.active_shadows else BINS):
        heading = shot.bearing + (PLACES[aim] + shift - HEAD_ON_BIN) * step
        in_reach = reach[0] <= relative(heading - pointing) <= reach[1]
        if in_reach or aim == rint(best):
            gain = hit * sigmoid(float(logits[aim])) if aim < BINS else 0.0
            shots.headings[shots.count] = heading
            shots.gains[shots.count] = gain if in_reach else LATE_SHARE * gain
            shots.count += 1


@routine
def cast_aims(
    sight: Sight, mind: Mind, shooting: Shooting, waves: EnemyWaves, tick: int, search: Search
) -> None:
    """The shadows of the aims, for a shot that leaves from where we stand after `tick`."""
    shot, shots, headings = mind.shot, search.shots, heading_space()
    bullets, speed = bullets_at(bullets_space().ctypes.data), bullet_speed(shot.power)
    for aim in range(AIMS):
        headings[aim] = shots.headings[aim]
    store(bullets.x, 0, broadcast(shot.x))
    store(bullets.y, 0, broadcast(shot.y))
    store(bullets.tick, 0, broadcast(tick))
    for start in range(0, shots.count, F32_LANES):
        dx, dy = sincos(load(headings, start))
        store(bullets.step_x, 0, dx * speed)
        store(bullets.step_y, 0, dy * speed)
        for number in range(search.count):
            incoming = waves.waves[search.indices[number]]
            timely = arrival(incoming.wave, tick, shot.x, shot.y) > LEAST_WARNING
            store(bullets.last_step, 0, broadcast(FLYING * (timely & shooting.active_shadows)))
            ends = shadows_of(sight.percept, incoming.wave, bullets)
            for end in range(len(ends)):
                store(shots.shadows[number, end], start, chance_below(incoming, ends[end]))
