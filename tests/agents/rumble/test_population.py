import numpy as np
import pytest

from retro_env import play_battles
from retro_env.agents import rumble
from retro_env.agents.bots import SIMPLEBOT
from retro_env.agents.movement.champion.surfer import CHAMPION_SURFER
from retro_env.agents.rumble.mix import drawn, population_of
from retro_env.agents.rumble.population import MIX
from retro_env.agents.rumble.traits import TRAITS
from retro_env.arena.arena import Arena
from retro_env.arena.settings import Settings
from retro_env.control.bot import Bot
from retro_env.control.resolver import find_bot
from retro_env.control.seat_bots import bytes_per_duel

PLAYER = "orbiter+linear"


@pytest.mark.parametrize(
    ("name", "seeds"), [("rumble", rumble.TRAINING_SEEDS), ("rumble-test", rumble.TEST_SEEDS)]
)
def test_each_battle_is_against_one_member_of_its_own_seeds(name, seeds):
    met = [rumble.member_met(battle, seeds) for battle in range(12)]
    alone = [play_battles(PLAYER, rumble.member(met[i]), [i], rounds=2)[0] for i in range(12)]
    assert play_battles(PLAYER, name, range(12), rounds=2).tolist() == [r.item() for r in alone]
    assert len(set(met)) == 12 and rumble.TEST_SEEDS.stop <= rumble.TRAINING_SEEDS.start


def test_a_member_inherits_nothing_from_the_one_before_it():
    def battles(arena, seeds):
        arena.reset(seeds)
        arena.step()
        return arena.results.tolist()

    def arena():
        settings = Settings(opponent="rumble", episode="battle", rounds=1, frame_skip=10_000)
        return Arena(settings, 128, player=find_bot(PLAYER))

    used = arena()
    battles(used, range(1000, 1128))
    assert battles(used, range(128)) == battles(arena(), range(128))


def test_memory_is_that_of_the_largest_member():
    largest = bytes_per_duel([Bot(CHAMPION_SURFER, SIMPLEBOT.gun)])
    assert largest <= bytes_per_duel([rumble.RUMBLE]) < 1.01 * largest


def test_members_occur_as_often_as_the_mix_says():
    population = population_of(MIX, rumble.TEST_SEEDS)
    levels = np.array([drawn(population, seed).levels for seed in range(10_000)])
    classes = [kind["weight"] for kind in MIX.values()]
    for column, name in zip(levels.T, TRAITS, strict=True):
        chances = [np.divide(kind[name], sum(kind[name])) for kind in MIX.values()]
        expected = np.average(chances, axis=0, weights=classes)
        assert np.bincount(column) / len(column) == pytest.approx(expected, abs=0.02)


def test_a_description_holds_the_traits_that_matter():
    members = [rumble.describe(seed) for seed in range(100)]
    assert {"orbit", "circles"} <= {member["movement"] for member in members}
    for member in members:
        assert ("turn_rate" in member) == (member["movement"] == "circles")
        assert 0.1 <= member["power"] <= 3


@pytest.mark.parametrize("seed", [-1, "x", "", 1.5, 10**9, "9" * 5000], ids=lambda s: f"{s!s:.12}")
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(ValueError, match="seed from 0 to"):
        rumble.member(seed)
