"""SimpleBot's movement, mechanism by mechanism, and what it must achieve."""

import numba
import numpy as np
import pytest

from retro_env import Bot, Mind, Part, Record, Sight, play_battles
from retro_env.agents.guns.knn import KNN
from retro_env.agents.movement import surfer, views
from retro_env.agents.movement.fire_tracker import aim_tick, enemy_bullet, shows_bullet
from retro_env.agents.movement.prediction import Plan, predict_in_threes
from retro_env.control.bot import NoMemory
from retro_env.control.mind import Dodge
from retro_env.control.resolver import find_gun, find_movement
from retro_env.control.steering import keep_orbit
from retro_env.jit.lanes import broadcast, lane_value
from retro_env.jit.records import array, new
from retro_env.sight.state import wave_of
from retro_env.sight.waves import Wave
from retro_env.sim.percept import FIRED

WAVE = {
    "target_y": 400,
    "speed": 14,
    "direction": 1,
    "flight_time": 28,
    "forward_mea": 0.5,
    "reverse_mea": 0.5,
}


def share(battles):
    return np.mean(battles.score / (battles.score + battles.enemy_score))


def test_each_view_matches_on_its_own_attributes():
    bullets, dodge = new(views.Bullets), new(Dodge)
    views.choose_dodged(bullets, 0.0, new(Wave, **WAVE), dodge)
    assert dodge.factors.tolist() == [0, 0, 0]
    views.remember(bullets, new(Wave, **WAVE, acceleration=-2), 0.25)
    views.remember(bullets, new(Wave, **WAVE, since_deceleration=30), 0.5)
    views.remember(bullets, new(Wave, **WAVE, lateral_velocity=8), 0.75)
    views.choose_dodged(bullets, -1.0, new(Wave, **WAVE), dodge)
    assert dodge.factors.tolist() == [-1, 0.25, 0.5]


@numba.njit
def danger_at(wave, dodge, x, y):
    return lane_value(surfer.danger(wave, dodge, broadcast(x), broadcast(y)), 0)


@pytest.mark.parametrize(("speed", "damage"), [(17, 4), (11, 16)])
def test_danger_falls_with_the_gap_and_is_weighted_by_damage(speed, damage):
    wave, dodge = new(Wave, **WAVE | {"speed": speed}), new(Dodge, factors=[0.5, 0, -1])
    danger = danger_at(wave, dodge, 300 * np.sin(0.25), 300 * np.cos(0.25))
    assert danger == pytest.approx(damage * (1 + 1 / 1.5 + 1 / 2.5), rel=1e-4)


class Log(Record):
    count: int
    rows: list[list[float]] = array(float, 100_000, 6)


@numba.njit
def note(log, row):
    for index in range(len(row)):
        log.rows[log.count, index] = row[index]
    log.count += 1


def forecaster(sight: Sight, mind: Mind, wave: Wave, log: Log):
    """Every 40 ticks it predicts where it will be in 12, and after reversing in 25."""
    percept, phase = sight.percept, sight.percept.tick % 40
    first = wave_of(sight.enemy, percept.tick + 1)
    if phase == 0:
        for each, ticks in ((first, 12), (wave, 25)):
            each.x, each.y, each.speed, each.tick = -1e5, 0, 1e5 / (ticks - 0.5), percept.tick
        plan = Plan(broadcast(1.0), broadcast(-0.2), broadcast(8.0))
        places = predict_in_threes(
            sight, first, wave, plan, Plan(-plan.direction, plan.approach, plan.speed)
        )
        note(
            log,
            (
                lane_value(places[0], 0),
                lane_value(places[1], 0),
                lane_value(places[2], 0),
                lane_value(places[3], 0),
            ),
        )
    if phase in (12, 25):
        column = 2 * (phase == 25)
        log.rows[log.count - 1, column] -= percept.me.x
        log.rows[log.count - 1, column + 1] -= percept.me.y
    keep_orbit(mind, 1.0 if phase < 12 or phase >= 25 else -1.0, -0.2)


def test_prediction_follows_real_movement_along_walls(spectate):
    log = new(Log)
    for _ in spectate(
        Bot(Part(forecaster, log, waves=False)), "still", 8000, duels=1, max_ticks=399
    ):
        pass
    rows = log.rows[: log.count - 1][np.arange(log.count - 1) % 10 > 0]  # before a scan, it guesses
    errors = np.hypot(rows[:, 0:4:2], rows[:, 1:4:2])
    assert (np.median(errors, 0) < [1.5, 4]).all() and (
        np.percentile(errors, 90, 0) < [7, 12]
    ).all()


def note_shots(sight: Sight, mind: Mind, memory: NoMemory, log: Log):
    percept = sight.percept
    for event in percept.events[: percept.event_count]:
        if event.kind == FIRED:
            shot = event.bullet
            note(
                log,
                (
                    1.0 * mind.duel,
                    1.0 * percept.round,
                    shot.heading,
                    1.0 * percept.tick,
                    shot.x,
                    shot.y,
                ),
            )


def note_traces(sight: Sight, mind: Mind, memory: NoMemory, log: Log):
    percept = sight.percept
    for event in percept.events[: percept.event_count]:
        if shows_bullet(event):
            tick = aim_tick(sight, event)
            wave, heading = wave_of(sight.own, tick), enemy_bullet(event).heading
            note(
                log,
                (
                    1.0 * mind.duel,
                    1.0 * percept.round,
                    heading,
                    tick + 2.0,
                    1.0 * wave.x,
                    1.0 * wave.y,
                ),
            )


def test_the_fire_tracker_finds_the_true_tick_and_position():
    right = []
    for movement in ("still", "stop-and-go", "walls", "rammer", "surfer"):
        shots, traces = new(Log), new(Log)
        tracker = Bot(find_movement("orbiter"), find_gun("random"), Part(note_traces, traces))
        play_battles(tracker, Bot(find_movement(movement), KNN, Part(note_shots, shots)), range(8))
        fired = {}
        for row in shots.rows[: shots.count]:
            fired.setdefault(tuple(row[:3]), []).append(row[3:])
        right += [
            any(abs(shot - row[3:]).max() < 1e-3 for shot in fired[tuple(row[:3])])
            for row in traces.rows[: traces.count]
        ]
    print(f"{sum(right)} of {len(right)} bullets")
    assert len(right) > 5000 and np.mean(right) >= 0.999


def test_it_surfs_two_waves_at_once(spectate):
    both = 0
    for arena in spectate("simplebot", "orbiter+linear", 250, duels=1):
        sight, dodges = arena.seats[0].sights[0], arena.seats[0].minds[0].dodges
        ticks = sight.incoming["tick"][: sight.incoming_count].tolist()
        both += (
            all(dodge.count == 3 and dodge.tick in ticks for dodge in dodges)
            and len(set(dodges["tick"])) == 2
        )
    assert both > 50


def test_with_nothing_to_surf_it_keeps_moving(spectate):
    runs = spectate("surfer", "still", 300)
    assert (
        np.mean([abs(arena.seats[0].sights.columns["percept"]["me"]["velocity"]) for arena in runs])
        > 5
    )


def test_the_fallback_fends_off_a_rammer():
    style = new(surfer.Style, distance=430, crowding=150, fallback=False)
    without = Bot(Part(surfer.surfer, style), KNN)
    shares = [
        share(play_battles(bot, "rammer+head-on", range(4))) for bot in ("simplebot", without)
    ]
    print(shares)
    assert shares[0] >= 0.7 and shares[0] > shares[1] + 0.1


@pytest.mark.parametrize(
    ("gun", "most"), [("head-on", 0.015), ("linear", 0.07), ("circular", 0.07)]
)
def test_simple_guns_seldom_hit_it(gun, most):
    battles = play_battles("simplebot", f"orbiter+{gun}", range(4))
    assert battles.enemy_hits.sum() < most * battles.enemy_shots.sum()


def test_it_crushes_the_simple_bots():
    movements = ["walls", "spinner", "wanderer", "oscillator", "orbiter", "stop-and-go"]
    names = [
        f"{movement}+{gun}" for movement in movements for gun in ("head-on", "linear", "circular")
    ]
    shares = [share(play_battles("simplebot", name, [0])) for name in names]
    assert np.mean(shares) >= 0.9 and min(shares) >= 0.75
