"""Bullet shadows: the places on a wave at which the enemy's bullet would meet one of ours."""

import numpy as np

from retro_env.agents.grandmaster.bins import place_at
from retro_env.agents.grandmaster.waves import CELLS, CELLS_PER_BIN, EnemyWave
from retro_env.jit.annotations import Floats, Lanes
from retro_env.jit.arithmetic import ceil, clamp, fma, maximum, minimum, sqrt, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, bits, broadcast, lane_value, load, set_bits, store
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array, Record, array, f32
from retro_env.jit.trig import sincos
from retro_env.sight.waves import Wave
from retro_env.sim import percept as told
from retro_env.sim.percept import Percept
from retro_env.sim.rules import bullet_speed

FLYING = 1e6  # the last step of a bullet that has not ended
LEAST_CLOSING = 0.05  # a bullet that runs along or away from a wave is not counted on
CELL_CENTRES = np.arange(CELLS, dtype=np.float32) + 0.5
light_space, place_space = scratch(np.float32, CELLS), scratch(np.float32, F32_LANES)


class Bullets(Record):
    """Bullets of ours, one in each lane. After tick t each has taken `t - tick` steps."""

    x: list[float] = array(f32, F32_LANES)
    y: list[float] = array(f32, F32_LANES)
    step_x: list[float] = array(f32, F32_LANES)
    step_y: list[float] = array(f32, F32_LANES)
    tick: list[float] = array(f32, F32_LANES)
    last_step: list[float] = array(f32, F32_LANES)  # 0 for no bullet


class OwnBullets(Record):
    """The latest. Those that have ended stay, since the shadows that they cast do."""

    count: int  # fired; the next lane holds the shot that is planned
    headings: list[float] = array(float, F32_LANES)
    bullets: Bullets


@routine
def plan_bullet(
    own: OwnBullets, x: float, y: float, heading: float, power: float, tick: int
) -> None:
    """The next shot will leave from where we stand after `tick`."""
    lane, bullets, speed = own.count % F32_LANES, own.bullets, bullet_speed(power)
    dx, dy = sincos(heading)
    bullets.x[lane], bullets.y[lane], bullets.tick[lane] = x, y, tick
    bullets.step_x[lane], bullets.step_y[lane] = speed * dx, speed * dy
    bullets.last_step[lane], own.headings[lane] = FLYING, heading


@kernel
def cancel_planned(own: OwnBullets) -> bool:
    """Returns whether a shot was planned."""
    lane = own.count % F32_LANES
    planned, own.bullets.last_step[lane] = own.bullets.last_step[lane] > 0.0, 0.0
    return planned


@routine
def follow_bullets(percept: Percept, own: OwnBullets) -> bool:
    """Returns whether a shadow that was counted on is gone."""
    lost = False
    for number in range(percept.event_count):
        kind, bullet = percept.events[number].kind, percept.events[number].bullet
        if kind == told.FIRED:
            plan_bullet(own, bullet.x, bullet.y, bullet.heading, bullet.power, percept.tick - 1)
            own.count += 1
            cancel_planned(own)
        elif kind == told.BULLET_HIT or kind == told.BULLETS_COLLIDED:
            for age in range(1, F32_LANES):
                lane = (own.count - age) % F32_LANES
                if (
                    abs(own.headings[lane] - bullet.heading) < 1e-6
                    and own.bullets.last_step[lane] == FLYING
                ):
                    own.bullets.last_step[lane] = percept.tick - 1 - own.bullets.tick[lane]
                    lost = True
                    break
    return lost


@kernel
def span(wave: Wave, bullets: Bullets, first: Lanes, last: Lanes) -> tuple[Lanes, Lanes]:
    """The places that bullets cover between two numbers of steps."""
    x, y, ended = load(bullets.x, 0), load(bullets.y, 0), load(bullets.last_step, 0)
    step_x, step_y = load(bullets.step_x, 0), load(bullets.step_y, 0)
    first, last = clamp(first, 0.0, ended), clamp(last, 0.0, ended)
    start = place_at(wave, fma(first, step_x, x), fma(first, step_y, y))
    end = place_at(wave, fma(last, step_x, x), fma(last, step_y, y))
    return minimum(start, end), maximum(start, end)


@routine
def shadows_of(percept: Percept, wave: Wave, bullets: Bullets) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """For each bullet, the low and high ends of two nested spans. Each stops half the bullets.

    Steps of the same tick that cross always collide. A step meets the other bullet's step of the
    tick before only if it is taken first, which is half the time.
    """
    x, y = load(bullets.x, 0) - wave.x, load(bullets.y, 0) - wave.y
    step_x, step_y = load(bullets.step_x, 0), load(bullets.step_y, 0)
    # The wave's radius as a bullet starts; they meet after `steps`, the root of a quadratic.
    start = (load(bullets.tick, 0) - (wave.tick + 1.0)) * wave.speed
    along, square = fma(x, step_x, y * step_y), fma(step_x, step_x, step_y * step_y)
    closing, gap = start * wave.speed - along, fma(x, x, y * y) - start * start
    discriminant = closing * closing - (square - wave.speed * wave.speed) * gap
    steps = gap / (closing + sqrt(maximum(discriminant, 0.0)))
    radius = fma(steps, wave.speed, start)
    # Along our bullet's path, the enemy's would pass this many ticks earlier for each step.
    ratio = -fma(steps, square, along) / (radius * wave.speed)
    meet_x, meet_y = fma(steps, step_x, x) + wave.x, fma(steps, step_y, y) + wave.y
    room = minimum(
        minimum(meet_x, percept.width - meet_x), minimum(meet_y, percept.height - meet_y)
    )
    meets = (discriminant > 0.0) & (radius > 1.0) & (ratio > LEAST_CLOSING) & (room > 0.0)
    steps, stretch = where(meets, steps, -FLYING), 1.0 / where(meets, ratio, 1.0)
    rest = ceil(steps) - steps
    done = 1.0 - rest
    # Either way from the meeting, a span ends where the two bullets' ticks come to differ by more.
    inner_after, inner_before = minimum(rest, done * stretch), minimum(done, rest * stretch)
    after = minimum(maximum(rest, done * stretch), minimum(rest + 1.0, (done + 1.0) * stretch))
    before = minimum(maximum(done, rest * stretch), minimum(done + 1.0, (rest + 1.0) * stretch))
    # The enemy's bullet has no step before its first.
    after = minimum(after, radius * stretch * (1.0 / wave.speed))
    inner_low, inner_high = span(wave, bullets, steps - inner_before, steps + inner_after)
    low, high = span(wave, bullets, steps - before, steps + after)
    return inner_low, inner_high, low, high


@kernel
def cell_of(place: Floats) -> Floats:
    return clamp((place + 0.5) * CELLS_PER_BIN, 0.0, CELLS)


@routine
def dim(light: Array, low: float, high: float, depth: float) -> None:
    low, high = cell_of(low), cell_of(high)
    for start in range(int(low) & -F32_LANES, minimum(int(high) + 1, CELLS), F32_LANES):
        centres = load(CELL_CENTRES, start)
        covered = maximum(minimum(centres + 0.5, high) - maximum(centres - 0.5, low), 0.0)
        store(light, start, maximum(load(light, start) - depth * covered, 0.0))


@routine
def shade(percept: Percept, incoming: EnemyWave, bullets: Bullets, depth: float) -> None:
    """Bring `below` up to date. `depth` is 1, or 0 to ignore shadows."""
    light = light_space()
    for start in range(0, CELLS, F32_LANES):
        store(light, start, broadcast(1.0))
    inner_low, inner_high, low, high = shadows_of(percept, incoming.wave, bullets)
    for lane in set_bits(0, bits(high > low)):
        dim(light, lane_value(inner_low, lane), lane_value(inner_high, lane), 0.5 * depth)
        dim(light, lane_value(low, lane), lane_value(high, lane), 0.5 * depth)
    dim(light, incoming.touched_low, incoming.touched_high, 1.0)
    chance, below = np.float32(0.0), incoming.below
    for first in range(0, CELLS, CELLS_PER_BIN):
        share = incoming.density[first // CELLS_PER_BIN] * np.float32(1.0 / CELLS_PER_BIN)
        within = np.float32(0.0)
        for cell in range(first, first + CELLS_PER_BIN):
            below[cell] = chance + within
            within += share * light[cell]
        chance += within
    below[CELLS] = below[CELLS + 1] = chance
    incoming.shaded = True


@routine
def chance_below(incoming: EnemyWave, places: Lanes) -> Lanes:
    """The chance that the wave has a live bullet before each place."""
    cells, values, slopes = cell_of(places), place_space(), place_space()
    wholes = maximum(ceil(cells) - 1.0, 0.0)
    store(values, 0, wholes)
    for lane in range(F32_LANES):
        cell = np.uint64(np.int32(values[lane]))
        values[lane], slopes[lane] = incoming.below[cell], incoming.below[cell + np.uint64(1)]
    return fma(load(slopes, 0) - load(values, 0), cells - wholes, load(values, 0))
