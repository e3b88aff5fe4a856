"""Following the shots at one tank, from their forecast to their outcome."""

from retro_env.agents.policies.waves.forecast import (
    HEADS,
    Forecast,
    Forecaster,
    Query,
    make_forecast,
)
from retro_env.agents.policies.waves.history import (
    BULLETS,
    FEATURES,
    SHOTS,
    VISIT_TICKS,
    VISITS,
    History,
    cover,
    place_of,
    remember,
    situation,
)
from retro_env.jit.arithmetic import clamp, maximum, sqrt
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import assign
from retro_env.jit.records import Record, array, f32
from retro_env.jit.trig import sincos
from retro_env.sight.attributes import hit_rate
from retro_env.sight.state import Track, wave_of
from retro_env.sight.waves import (
    Wave,
    guess_factor,
    has_reached,
    radius,
    retime,
    squared_distance,
)
from retro_env.sim.percept import Body, Percept, Projectile
from retro_env.sim.rules import bullet_speed

IN_FLIGHT = 8  # as many as a gun can fire while a bullet crosses the radar's range
CROSSING_TICKS = 3  # after a wave reaches a tank's centre, its bullet can hit for this long
MATCH_TICKS = 2.5  # a bullet belongs to a wave whose front is within this much flight of it
EXAMPLES = 16
MISSES_PER_EXAMPLE = 6  # a miss says little, so one stands for this many
RECORD_RATE = 0.02  # at which a head's record fades
EARLY_SHOTS = 50.0  # the count of shots that shows as a half


class Shot(Record):
    forecast: Forecast
    wave: Wave
    flying: bool
    shown: bool  # its bullet has hit something
    reached: int  # the tick in which the wave reached the tank, or 0
    low: float  # the places that the tank covered then
    high: float


class Example(Record):
    """A query, and whether its outcome lay between two places. Training reads these."""

    query: Query
    low: f32
    high: f32
    inside: f32
    weight: f32  # 0 in an empty slot


class Target(Record):
    """All that is kept about one tank."""

    shot_count: int
    miss_count: int
    example_count: int
    outcome_count: int
    records: list[float] = array(f32, HEADS)  # each head's mean vote for the outcomes, less 1
    shots: list[Shot] = array(Shot, IN_FLIGHT)
    examples: list[Example] = array(Example, EXAMPLES)
    history: History


@routine
def foresee(target: Target, track: Track, wave: Wave, weights: Forecaster, out: Forecast) -> None:
    facts = out.query.facts
    for index, value in enumerate(situation(track, wave)):
        facts[index] = clamp(value, 0.0, 1.0)
    facts[FEATURES] = track.shots / (track.shots + EARLY_SHOTS)
    facts[FEATURES + 1] = sqrt(hit_rate(track))
    for head in range(HEADS):
        facts[FEATURES + 2 + head] = 0.5 + target.records[head]
    make_forecast(target.history, weights, out)


@routine
def add_example(target: Target, shot: Shot, low: float, high: float, inside: bool) -> None:
    example = target.examples[target.example_count % EXAMPLES]
    assign(example.query, shot.forecast.query)
    example.low, example.high, example.inside = low, high, inside
    example.weight = 1.0 if inside else MISSES_PER_EXAMPLE
    target.example_count += 1


@routine
def add_outcome(target: Target, shot: Shot, place: float) -> None:
    """What a shot's forecast was about has been seen at `place`."""
    add_example(target, shot, place - 0.5, place + 0.5, True)
    target.outcome_count += 1
    rate = maximum(1.0 / (target.outcome_count + 3.0), RECORD_RATE)
    for head in range(HEADS):
        vote = shot.forecast.votes[head, int(place)] - 1.0
        target.records[head] += rate * (vote - target.records[head])


@routine
def add_shot(target: Target, track: Track, percept: Percept) -> Shot:
    """Begin to follow the track's latest shot. Its forecast is left to the caller."""
    target.shot_count = track.shots
    shot = target.shots[track.shots % IN_FLIGHT]
    assign(shot.wave, wave_of(track, track.shot_tick))
    retime(shot.wave, percept, track.bullet_speed)
    shot.flying, shot.shown, shot.reached = track.shot_tick >= track.first_wave, False, 0
    return shot


@routine
def add_bullet(
    target: Target, track: Track, bullet: Projectile, tick: int, is_outcome: bool
) -> None:
    """A bullet has shown itself, by hitting the tank or another bullet."""
    best, least = -1, MATCH_TICKS * bullet_speed(bullet.power)
    for index in range(IN_FLIGHT):
        shot = target.shots[index]
        flown = sqrt(squared_distance(shot.wave, bullet.x, bullet.y))
        error = abs(radius(shot.wave, tick - 1.5) - flown)
        if shot.flying and not shot.shown and error < least:
            best, least = index, error
    if best >= 0:
        shot, (dx, dy) = target.shots[best], sincos(bullet.heading)
        wave, shot.shown = shot.wave, True
        place = place_of(guess_factor(wave, wave.x + 100.0 * dx, wave.y + 100.0 * dy))
        remember(target.history, BULLETS, track, wave, place)
        if is_outcome:
            add_outcome(target, shot, place)


@kernel
def follow(target: Target, track: Track, body: Body, tick: int, ours: bool) -> None:
    """Note the waves that reach a tank in this tick, and the shots that have passed it.

    The forecast of one of `ours` is about where the tank is found, which is always seen. That of
    an enemy's shot is about its bullet, of which a miss shows only that it was somewhere else.
    """
    for aimed in range(track.newly_arrived, track.in_flight):
        if aimed % VISIT_TICKS == 0:
            wave = wave_of(track, aimed)
            remember(
                target.history, VISITS, track, wave, place_of(guess_factor(wave, body.x, body.y))
            )
    for index in range(IN_FLIGHT):
        shot = target.shots[index]
        if not shot.flying:
            continue
        if shot.reached == 0 and has_reached(shot.wave, tick, body.x, body.y):
            place = place_of(guess_factor(shot.wave, body.x, body.y))
            remember(target.history, SHOTS, track, shot.wave, place)
            shot.reached, (shot.low, shot.high) = tick, cover(shot.wave, body.x, body.y)
            if ours:
                add_outcome(target, shot, place)
        elif shot.reached and tick > shot.reached + CROSSING_TICKS:
            shot.flying = False
            if not (ours or shot.shown):
                target.miss_count += 1
                if target.miss_count % MISSES_PER_EXAMPLE == 0:
                    add_example(target, shot, shot.low, shot.high, False)
