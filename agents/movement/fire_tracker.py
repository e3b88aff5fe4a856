"""Finding out, from a bullet alone, when and from where the enemy fired it.

This makes no use of fire detection, so a missed or false detection cannot spoil what is learned.
"""

import numpy as np

from retro_env.jit.arithmetic import maximum
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import assign
from retro_env.jit.trig import sincos
from retro_env.sight.state import LOGGED_TICKS, Sight, wave_of
from retro_env.sight.waves import Wave, offset_at, retime, squared_distance
from retro_env.sim.percept import BULLETS_COLLIDED, HIT_BY_BULLET, Event, Projectile
from retro_env.sim.rules import bullet_speed

NOT_FOUND = -1


@kernel
def shows_bullet(event: Event) -> bool:
    return (event.kind == HIT_BY_BULLET) | (event.kind == BULLETS_COLLIDED)


@kernel
def enemy_bullet(event: Event) -> Projectile:
    return event.bullet if event.kind == HIT_BY_BULLET else event.enemy_bullet


@routine
def aim_tick(sight: Sight, event: Event) -> int:
    """The logged tick whose firing position fits the bullet best. It was fired two ticks later."""
    bullet, own, now = enemy_bullet(event), sight.own, sight.percept.tick
    dx, dy = sincos(bullet.heading)
    speed, best, least = bullet_speed(bullet.power), NOT_FOUND, np.inf
    for tick in range(maximum(own.first_wave, now - LOGGED_TICKS + 1), now - 1):
        wave = wave_of(own, tick)
        # A shooter that stands still fits several ticks; the one in which it paid is the true one.
        paid = wave_of(own, tick + 1).shooter_energy - wave_of(own, tick + 2).shooter_energy
        doubt = 0.0 if abs(paid - bullet.power) < 1e-3 else 0.002 if paid != 0.0 else 0.004
        # A collision shows a bullet one step back, or two if it had yet to move in this tick.
        collided = int(event.kind == BULLETS_COLLIDED)
        for back in range(collided, 2 * collided + 1):
            flown = speed * (now - tick - 1 - back)
            error = doubt + squared_distance(wave, bullet.x - flown * dx, bullet.y - flown * dy)
            if error < least:
                best, least = tick, error
    return best


@kernel
def trace(sight: Sight, event: Event, wave: Wave) -> float:
    """Make `wave` that of the event's bullet, and return the bullet's offset on it, or NaN."""
    tick, bullet = aim_tick(sight, event), enemy_bullet(event)
    if tick == NOT_FOUND:
        return np.nan
    assign(wave, wave_of(sight.own, tick))
    retime(wave, sight.percept, bullet_speed(bullet.power))
    dx, dy = sincos(bullet.heading)
    return offset_at(wave, wave.x + 100.0 * dx, wave.y + 100.0 * dy)
