"""Bullet shadows: the angles of a wave at which the enemy's bullet would meet one of ours."""

from retro_env.agents.movement.champion.bins import BINS, covered, fill, place_of
from retro_env.jit.arithmetic import clamp, maximum, minimum, sqrt
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, load, store
from retro_env.jit.memory import assign
from retro_env.jit.records import Array, Record, array
from retro_env.jit.trig import sincos
from retro_env.sight.waves import Wave, offset_at, radius, squared_distance
from retro_env.sim import percept as told
from retro_env.sim.percept import Event
from retro_env.sim.rules import bullet_speed

MAX_FLYING = 12
MAX_STEPS = 120  # more than any bullet takes to cross the radar's range


class Flight(Record):
    """One of our bullets. After tick t it has taken `t - tick` steps."""

    x: float
    y: float
    step_x: float
    step_y: float
    heading: float
    tick: int


class Flights(Record):
    count: int
    bullets: list[Flight] = array(Flight, MAX_FLYING)


@kernel
def follow_bullet(flights: Flights, event: Event, tick: int) -> bool:
    """Keep the list up to date. Returns whether the shadows have changed."""
    bullet = event.bullet
    if event.kind == told.FIRED and flights.count < MAX_FLYING:
        flight, speed = flights.bullets[flights.count], bullet_speed(bullet.power)
        dx, dy = sincos(bullet.heading)
        flight.x, flight.y = bullet.x, bullet.y
        flight.step_x, flight.step_y = speed * dx, speed * dy
        flight.heading, flight.tick = bullet.heading, tick - 1
        flights.count += 1
    elif event.kind in (told.BULLET_HIT, told.BULLET_MISSED, told.BULLETS_COLLIDED):
        for index in range(flights.count):
            if abs(flights.bullets[index].heading - bullet.heading) < 1e-9:
                flights.count -= 1
                assign(flights.bullets[index], flights.bullets[flights.count])
                break
    return event.kind in (told.FIRED, told.BULLETS_COLLIDED)


@kernel
def shade(
    light: Array, wave: Wave, flight: Flight, first: float, last: float, depth: float
) -> None:
    """Dim the angles that a bullet covers between two numbers of steps."""
    start = offset_at(wave, flight.x + first * flight.step_x, flight.y + first * flight.step_y)
    end = offset_at(wave, flight.x + last * flight.step_x, flight.y + last * flight.step_y)
    low, high = place_of(wave, minimum(start, end)), place_of(wave, maximum(start, end))
    for place in range(0, BINS, F32_LANES):
        store(light, place, maximum(load(light, place) - depth * covered(place, low, high), 0.0))


@kernel
def steps_apart(wave: Wave, flight: Flight) -> int:
    """A number of steps after which a bullet cannot yet have come near a wave's front."""
    steps = maximum(int(wave.tick) - flight.tick, 0)
    x, y = flight.x + steps * flight.step_x, flight.y + steps * flight.step_y
    gap = sqrt(squared_distance(wave, x, y)) - radius(wave, flight.tick + steps + 1)
    closing = wave.speed + sqrt(flight.step_x**2 + flight.step_y**2)
    return steps + int(clamp(gap / closing, 0.0, MAX_STEPS))


@kernel
def cast(light: Array, wave: Wave, flight: Flight) -> None:
    """Steps of the same tick that cross always collide. A step meets the other bullet's step of the
    tick before only if it is taken first, which is half the time."""
    outer = 0.0
    for steps in range(steps_apart(wave, flight), MAX_STEPS):
        x, y = flight.x + steps * flight.step_x, flight.y + steps * flight.step_y
        inner = sqrt(squared_distance(wave, x, y))
        front = radius(wave, flight.tick + steps - 1)
        if outer > inner and inner < front + wave.speed:
            for lag in range(-1, 2):
                far = front + lag * wave.speed
                first = clamp((outer - far) / (outer - inner), 0.0, 1.0)
                last = clamp((outer - maximum(far - wave.speed, 0.0)) / (outer - inner), 0.0, 1.0)
                if first < last:
                    depth = 1.0 if lag == 0 else 0.5
                    shade(light, wave, flight, steps - 1 + first, steps - 1 + last, depth)
        if inner < front - 2.0 * wave.speed or 0.0 < outer < inner:
            return
        outer = inner


@routine
def cast_shadows(light: Array, wave: Wave, flights: Flights) -> None:
    """For each bin, the chance that a bullet there gets past ours."""
    fill(light, 1.0)
    for index in range(flights.count):
        cast(light, wave, flights.bullets[index])
