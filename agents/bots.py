"""The named scripted bots."""

from dataclasses import replace

from retro_env.agents.guns.evolved import PERCEPTUAL
from retro_env.agents.guns.knn import KNN
from retro_env.agents.guns.learned import LEARNED
from retro_env.agents.guns.power import THRIFTY_RULE
from retro_env.agents.movement.champion.surfer import CHAMPION_SURFER
from retro_env.agents.movement.skipper import SKIPPER
from retro_env.agents.movement.surfer import SURFER
from retro_env.control.bot import Bot

SIMPLEBOT = Bot(SURFER, KNN)
RETROGIRL = Bot(SKIPPER, PERCEPTUAL)
CHAMPION = Bot(CHAMPION_SURFER, replace(LEARNED, power=THRIFTY_RULE))
