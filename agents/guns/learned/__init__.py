"""A nearest-neighbour gun whose embedding, weighting and prior were trained beforehand."""

from pathlib import Path

from retro_env.agents.guns.files import read_json
from retro_env.agents.guns.learned.weights import gun_of, parse_weights

LEARNED = gun_of(read_json(Path(__file__).with_name("weights.json"), "gun file", parse_weights))
