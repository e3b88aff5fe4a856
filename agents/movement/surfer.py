"""SimpleBot's movement: true surfing of two waves."""

import numpy as np

from retro_env.agents.movement.fire_tracker import shows_bullet, trace
from retro_env.agents.movement.prediction import Plan, first_to_surf, predict_in_threes, squared_gap
from retro_env.agents.movement.views import Bullets, choose_dodged, remember
from retro_env.control.bot import Part
from retro_env.control.mind import DODGED, SURFED_WAVES, Dodge, Mind
from retro_env.control.steering import approach_for, keep_orbit
from retro_env.jit.annotations import Lanes
from retro_env.jit.arithmetic import clamp, copysign, maximum, minimum, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, broadcast, lane_value, load
from retro_env.jit.memory import assign
from retro_env.jit.records import Record, new
from retro_env.sight.state import Sight, wave_of
from retro_env.sight.waves import Wave, factor_of, guess_factor, power_of
from retro_env.sim.percept import HIT_BY_BULLET
from retro_env.sim.rules import MAX_SPEED, bullet_damage

# Lane 3i + j takes way i until the first wave, and way j until the second: reverse, stop, forward.
WAYS = (
    np.array([np.minimum(np.arange(F32_LANES) // 3, 2), np.arange(F32_LANES) % 3], np.float32) - 1
)


class Memory(Record):
    wave: Wave  # a traced or an imagined one
    latest_hit: float
    bullets: Bullets


class Style(Record):
    distance: float  # that it tries to keep
    crowding: float  # the distance at which closeness doubles a place's danger
    fallback: bool


@kernel
def danger(wave: Wave, dodge: Dodge, x: Lanes, y: Lanes) -> Lanes:
    factor, total = guess_factor(wave, x, y), broadcast(0.0)
    for index in range(DODGED):
        total += 1.0 / (1.0 + abs(factor - dodge.factors[index]))
    return total * bullet_damage(power_of(wave))


@kernel
def plan_for(sight: Sight, way: Lanes, approach: Lanes) -> Plan:
    return Plan(copysign(1.0, way + 0.5) * sight.own.direction, approach, abs(way) * MAX_SPEED)


@kernel
def best_of(dangers: Lanes, way: int) -> float:
    """The danger of a first way, with the best of its three sequels."""
    least = minimum(lane_value(dangers, 3 * way), lane_value(dangers, 3 * way + 1))
    return minimum(least, lane_value(dangers, 3 * way + 2))


@kernel
def take_way(
    sight: Sight, mind: Mind, dangers: tuple[float, float, float], approach: float
) -> None:
    """Reverse, stop or go forward, whichever is least dangerous."""
    reverse, stop, forward = dangers
    least = minimum(minimum(reverse, stop), forward)
    way = where(forward == least, 1.0, where(stop == least, 0.0, -1.0))
    direction = copysign(1.0, way + 0.5) * sight.own.direction
    keep_orbit(mind, direction, approach, abs(way) * MAX_SPEED)
    if mind.wants_hints:
        hints, scale = mind.hints, 1.0 / maximum(maximum(maximum(reverse, stop), forward), 1e-12)
        hints.danger_reverse = (reverse - least) * scale
        hints.danger_stop = (stop - least) * scale
        hints.danger_forward = (forward - least) * scale
        hints.advised_orbit, hints.advised_approach = way, approach


@routine
def learn(sight: Sight, mind: Mind, memory: Memory) -> None:
    for index in range(sight.percept.event_count):
        event = sight.percept.events[index]
        offset = trace(sight, event, memory.wave) if shows_bullet(event) else np.nan
        if offset == offset:
            factor = clamp(factor_of(memory.wave, offset), -1.0, 1.0)
            remember(memory.bullets, memory.wave, factor)
            if event.kind == HIT_BY_BULLET:
                memory.latest_hit = factor
            mind.dodges[0].count = mind.dodges[1].count = 0


@kernel
def imagine_wave(sight: Sight, wave: Wave) -> None:
    """Both sides get one scale: by their own MEAs, any way would seem to get equally far."""
    assign(wave, wave_of(sight.own, sight.percept.tick))
    wave.forward_mea = wave.reverse_mea = maximum(wave.forward_mea, wave.reverse_mea)


@kernel
def imagine_shot(sight: Sight, wave: Wave, dodge: Dodge) -> None:
    """The fallback: a head-on shot that has just been fired."""
    imagine_wave(sight, wave)
    dodge.tick, dodge.count = wave.tick, 0
    for index in range(DODGED):
        dodge.factors[index] = 0.0


def surfer(sight: Sight, mind: Mind, memory: Memory, style: Style) -> None:
    dodges, approach = mind.dodges, approach_for(sight.distance, style.distance)
    if sight.percept.event_count:
        learn(sight, mind, memory)
    start = first_to_surf(sight)
    count = minimum(sight.incoming_count - start, SURFED_WAVES)
    for index in range(count):
        wave = sight.incoming[start + index]
        if dodges[index].count == 0 or dodges[index].tick != wave.tick:
            if dodges[1].count and dodges[1].tick == wave.tick:
                assign(dodges[index], dodges[1])
            else:
                choose_dodged(memory.bullets, memory.latest_hit, wave, dodges[index])
    if count:
        first, second = sight.incoming[start], sight.incoming[start + count - 1]
    elif style.fallback:
        first = second = memory.wave
        imagine_shot(sight, first, dodges[0])
        dodges[1].count = 0
    else:
        keep_orbit(mind, sight.own.direction, approach, 0.0)
        return

    plan = plan_for(sight, load(WAYS, 0), broadcast(approach))
    sequel = plan_for(sight, load(WAYS, F32_LANES), broadcast(approach))
    first_x, first_y, second_x, second_y = predict_in_threes(sight, first, second, plan, sequel)
    dangers = danger(first, dodges[0], first_x, first_y)
    if count == SURFED_WAVES:
        dangers += danger(second, dodges[1], second_x, second_y)
    # Distance control: without it, wall smoothing leads straight past the enemy's gun.
    closeness = style.crowding**2 / squared_gap(sight, second_x, second_y)
    dangers *= 1.0 + closeness
    take_way(sight, mind, (best_of(dangers, 0), best_of(dangers, 1), best_of(dangers, 2)), approach)


SURFER = Part(surfer, new(Style, distance=430.0, crowding=150.0, fallback=True))
