import math

import numpy as np
import pytest

from retro_env import Bot, Command, Duel, Part, play_battles
from retro_env.agents.guns.knn import KNN
from retro_env.agents.movement.champion import models, surfer
from retro_env.agents.movement.champion.bins import BINS, bins_per_radian
from retro_env.agents.movement.champion.shadows import Flights, cast_shadows
from retro_env.jit.records import new
from retro_env.sight.waves import Wave
from retro_env.sim.percept import BULLETS_COLLIDED


def collides(our_heading, enemy_heading, seed):
    duel = Duel(start=[(400, 500, our_heading), (400, 100, enemy_heading % math.tau)], seed=seed)
    for tick in range(60):
        duel.step(*[Command(fire=2.0 * (tick == 30))] * 2)
        if (
            tick > 40
            and BULLETS_COLLIDED in (told := duel.percepts[0]).events["kind"][: told.event_count]
        ):
            return True
    return False


def test_shadows_lie_where_bullets_really_collide():
    heading, light, flights = math.pi - 0.45, np.zeros(BINS, np.float32), new(Flights, count=1)
    flights.bullets[0] = 400, 500, 14 * math.sin(heading), 14 * math.cos(heading), heading, 30
    wave = new(Wave, x=400, y=100, target_x=400, target_y=500, speed=14, tick=29, direction=1)
    cast_shadows(light, wave, flights)
    shaded = np.flatnonzero(light < 1)
    assert 1 <= len(shaded) <= 6
    for place in range(shaded[0] - 1, shaded[-1] + 2):
        offsets = (place + np.linspace(0.02, 0.98, 24) - BINS / 2) / bins_per_radian(wave)
        passing = 1 - np.mean(
            [collides(heading, offset, seed) for seed, offset in enumerate(offsets)]
        )
        assert light[place] == pytest.approx(passing, abs=0.25)


def test_trust_moves_to_the_model_that_expected_the_bullets():
    trust, likelihoods = surfer.TUNING.priors.copy(), np.full(models.MODELS, 0.01, np.float32)
    likelihoods[models.LINEAR] = 0.4
    for _ in range(6):
        models.update_trust(trust, likelihoods, 0.02, surfer.TUNING)
    assert trust[models.LINEAR] > 0.7 and trust.min() > 0 and trust.sum() == pytest.approx(1)


def test_the_flattener_keeps_a_learning_gun_off():
    style = new(surfer.Style, **{name: surfer.STYLE[name] for name in surfer.Style.dtype.names})
    style.tuning.flatten_above = 1.0
    rates = []
    for movement in (surfer.CHAMPION_SURFER, Part(surfer.champion, style)):
        battles = play_battles(Bot(movement, KNN), "simplebot", range(2))
        rates.append(battles.enemy_hits.sum() / battles.enemy_shots.sum())
    assert rates[0] < 0.85 * rates[1]


def test_it_dodges_a_gun_heat_wave_before_the_first_shot_shows(spectate):
    early = 0
    for arena in spectate("champion", "orbiter+head-on", 30):
        early += (
            arena.seats[0].minds[0].dodges[0].count and not arena.seats[0].sights[0].incoming_count
        )
    assert early


def test_it_beats_simplebot():
    battles = play_battles("champion", "simplebot", range(2))
    assert (battles.score > 0.6 * (battles.score + battles.enemy_score)).all()
