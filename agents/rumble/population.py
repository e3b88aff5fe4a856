"""The population as bots: the training and test sets, and single members."""

import json
import re
from pathlib import Path

from retro_env.agents.rumble.gun import gun_of
from retro_env.agents.rumble.mix import Draw, Mix, drawn, population_of
from retro_env.agents.rumble.movement import movement_of
from retro_env.agents.rumble.traits import GUNS, MOVEMENTS, TRAITS
from retro_env.control.bot import Bot
from retro_env.jit.random import Random, next_word, state_from
from retro_env.jit.records import new

MIX_FILE = Path(__file__).with_name("mix.json")
MIX: Mix = json.loads(MIX_FILE.read_text(encoding="utf-8"))["classes"]
TEST_SEEDS, TRAINING_SEEDS = range(1_000_000), range(1_000_000, 1_000_000_000)
_POPULATION = population_of(MIX, TEST_SEEDS)


def bot_of(seeds: range, mix: Mix = MIX) -> Bot:
    """A bot that becomes the member of one of `seeds`, drawn anew for each battle."""
    if not seeds or seeds.step != 1 or seeds.start < 0 or seeds.stop > TRAINING_SEEDS.stop:
        raise ValueError(
            f"Give a range of consecutive seeds from 0 to {TRAINING_SEEDS[-1]}; got {seeds}."
        )
    population = population_of(mix, seeds)
    return Bot(movement_of(population), gun_of(population))


def _seed_of(name: int | str) -> int:
    text = str(name)
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise ValueError(
            f"A member of the rumble is named by a seed from 0 to {TRAINING_SEEDS[-1]}, as in "
            f"'rumble-1234'; got {name!r:.40}. 'rumble' and 'rumble-test' draw members at random."
        )
    return int(text)


def member(seed: int | str) -> Bot:
    """The one member that a seed gives: the bot named `rumble-SEED`."""
    return bot_of(range(_seed_of(seed), _seed_of(seed) + 1))


def member_met(battle_seed: int, seeds: range = TEST_SEEDS) -> int:
    """The member that `bot_of(seeds)` becomes as the opponent in the battle with this seed."""
    random = new(Random, state=state_from(battle_seed))
    # A battle seeds the world, the choice of opponent, the player and then the opponent.
    *_, state = (int(next_word(random)) for _ in range(4))
    return seeds[state % len(seeds)]


def traits_in_use(draw: Draw) -> list[str]:
    """The traits that make a difference to a member's play."""
    parts = {MOVEMENTS[int(draw.member.movement)], GUNS[int(draw.member.gun)]}
    return [name for name, trait in TRAITS.items() if not trait.users or parts & set(trait.users)]


def class_of(seed: int | str) -> str:
    """The class of the mix that a member comes from, such as "novice"."""
    return list(MIX)[drawn(_POPULATION, _seed_of(seed)).kind]


def describe(seed: int | str) -> dict[str, str | float]:
    """A member's traits by name, as `retro bots rumble-SEED` lists them with their meanings."""
    draw = drawn(_POPULATION, _seed_of(seed))
    values = {name: float(getattr(draw.member, name)) for name in traits_in_use(draw)}
    return {
        name: str(levels[int(value)]) if isinstance(levels[0], str) else value
        for name, value in values.items()
        for levels in [TRAITS[name].levels]
    }


RUMBLE, RUMBLE_TEST = bot_of(TRAINING_SEEDS), bot_of(TEST_SEEDS)
