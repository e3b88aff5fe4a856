"""An evolved gun for the shots before a learning gun has anything to go by."""

from retro_env.agents.guns import knn
from retro_env.agents.guns.evolved import PERCEPTUAL_STATEFUL
from retro_env.agents.guns.evolved.aim import aim
from retro_env.agents.guns.evolved.decoding import DecodedGenome
from retro_env.agents.guns.power import POWER_RULE
from retro_env.control.bot import Gun, Part
from retro_env.control.mind import Mind
from retro_env.jit.records import Record, new
from retro_env.sight.state import Sight

EVOLVED_SHOTS = 4  # in a battle


class Both(Record):
    tuning: knn.Tuning
    decoded: DecodedGenome


def hybrid(sight: Sight, mind: Mind, memory: knn.Memory, both: Both) -> None:
    knn.watch(sight, mind, memory, both.tuning)
    if sight.enemy.shots < EVOLVED_SHOTS:
        if mind.shot.soon:
            aim(sight, mind, memory.wave, both.decoded)
    elif mind.shot.due:
        knn.aim(sight, mind, memory, both.tuning)


assert PERCEPTUAL_STATEFUL.aim
BOTH = new(Both, tuning=knn.TUNING, decoded=PERCEPTUAL_STATEFUL.aim.parameters)
HYBRID = Gun(Part(hybrid, BOTH), POWER_RULE)
