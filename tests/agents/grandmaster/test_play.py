import numpy as np
import pytest

from retro_env import play_battles
from retro_env.agents.grandmaster.power import Ledger, choose_power, random_odds
from retro_env.agents.grandmaster.shipped import SETTINGS, variant
from retro_env.jit.records import new
from retro_env.sight.state import Sight

UNSHIELDED = {"allowance": 0, "allowance_a_round": 0}


def enemy_hit_rate(bot, opponent, battles, rounds):
    played = play_battles(bot, opponent, range(battles), rounds=rounds)
    return played.enemy_hits.sum() / played.enemy_shots.sum()


def test_it_beats_the_champion_by_far():
    battles = play_battles("grandmaster", "champion", range(2), rounds=10)
    assert battles.score.sum() > 2 * battles.enemy_score.sum()


def test_a_battle_depends_on_its_seed_alone():
    alone = play_battles("grandmaster", "simplebot", [3], rounds=2)
    in_company = play_battles("grandmaster", "simplebot", [1, 2, 3], rounds=2)
    assert (alone.score[0], alone.ticks[0]) == (in_company.score[2], in_company.ticks[2])


@pytest.mark.parametrize("gun", ["head-on", "linear", "circular"])
def test_it_dodges_simple_guns(gun):
    assert enemy_hit_rate(variant(**UNSHIELDED), f"orbiter+{gun}", 2, 10) < 0.015


def test_shadows_spare_it_hits():
    rates = [
        enemy_hit_rate(variant(**UNSHIELDED, **changes), "champion", 2, 8)
        for changes in ({}, {"shadows": False, "active_shadows": False})
    ]
    assert rates[0] < 0.85 * rates[1]


def test_it_shoots_down_a_predictable_guns_bullets_without_leaving_its_place(spectate):
    for tick, arena in enumerate(spectate("grandmaster", "still+head-on", 400)):
        percepts = [sight.percept for sight in arena.seats[0].sights]
        places = np.array([(each.me.x, each.me.y) for each in percepts])
        if tick == 30:
            start = places
    shielded = [each.me.energy > 95 and each.enemy.energy < 50 for each in percepts]
    assert sum(shielded) >= 6 and (abs(places - start)[shielded] < 1).all()


def test_it_gives_up_the_shield_against_a_gun_that_it_cannot_predict():
    (battle,) = play_battles("grandmaster", "orbiter+random", [0], rounds=20)
    assert battle.wins >= 18 and battle.hits > 0.15 * battle.shots


def test_it_finds_its_enemy_beyond_the_radars_range():
    battles = play_battles("grandmaster", "still", range(4), rounds=2, width=2200, height=400)
    assert (battles.wins == 2).all()


def power_for(hit_rate, enemy_hit_rate, enemy_power, energy=60.0):
    sight, ledger = new(Sight, distance=550), new(Ledger, ticks=1e4, cooling_ticks=1e4)
    sight.percept.me.energy, sight.percept.enemy.energy = energy, 59.0
    sight.own.bullet_speed = 20 - 3 * enemy_power
    for record, rate, power in (
        (ledger.own, hit_rate, 1.0),
        (ledger.enemy, enemy_hit_rate, enemy_power),
    ):
        record.shots, record.hits, record.chance = 1000, 1000 * rate, 1000 * random_odds(power, 550)
    return choose_power(sight, ledger, SETTINGS.economy)


def test_power_follows_the_hit_rates():
    assert power_for(0.5, 0.02, 2.0) > 2.4
    assert power_for(0.05, 0.07, 0.1) == 0  # the enemy then spends more than it takes
    assert power_for(0.5, 0.02, 2.0, energy=1.0) < 1.0


def test_a_variant_names_the_settings_that_there_are():
    with pytest.raises(ValueError, match="active_shadows"):
        variant(shadow=False)
