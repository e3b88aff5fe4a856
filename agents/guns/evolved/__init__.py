"""RetroGirl's guns, evolved beforehand as bit strings."""

from pathlib import Path

from retro_env.agents.guns.evolved.aim import gun_of
from retro_env.agents.guns.evolved.genome import parse_genome
from retro_env.agents.guns.files import read_json

FOLDER = Path(__file__).parent
PERCEPTUAL, PERCEPTUAL_STATEFUL, TREE = (
    gun_of(read_json(FOLDER / f"{name}.json", "gun file", parse_genome))
    for name in ("perceptual", "perceptual-stateful", "tree")
)
