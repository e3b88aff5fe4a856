"""The named scripted bots."""

from retro_env.agents.guns.knn import KNN
from retro_env.agents.movement.surfer import SURFER
from retro_env.control.bot import Bot

SIMPLEBOT = Bot(SURFER, KNN)
