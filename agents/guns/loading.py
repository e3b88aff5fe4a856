"""A gun from a user's file, of whichever kind."""

from pathlib import Path
from typing import Any

from retro_env.agents.guns.evolved.aim import gun_of
from retro_env.agents.guns.evolved.genome import parse_genome
from retro_env.agents.guns.files import read_json
from retro_env.agents.guns.learned import weights
from retro_env.control.bot import Gun
from retro_env.control.resolver import GENOME_FILE


def _parse_gun(content: dict[str, Any]) -> Gun:
    if content.get("kind") == weights.KIND:
        return weights.gun_of(weights.parse_weights(content))
    return gun_of(parse_genome(content))


def load_gun(path: str | Path) -> Gun:
    """From a genome file, a run folder of `retro evolve`, or the weights of `retro retrain`."""
    path = Path(path)
    return read_json(path / GENOME_FILE if path.is_dir() else path, "gun file", _parse_gun)
