"""The grandmaster's two networks, each with the way to train, score and save it."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from retro_env.agents.grandmaster.danger.weights import write_weights
from retro_env.agents.guns.learned import LEARNED
from retro_env.agents.guns.learned.state import FEATURES
from retro_env.agents.guns.learned.state import Weights as GunWeights
from retro_env.agents.guns.learned.weights import weights_content
from retro_env.training.grandmaster import dataset, train
from retro_env.training.learned_gun import dataset as gun_dataset
from retro_env.training.learned_gun import train as gun_training
from retro_env.training.learned_gun.model import Model as GunModel
from retro_env.training.wavesim.recording import Recording
from retro_env.training.wavesim.scoring import flights_of

Report = Callable[[int, int], None]


class Trainer(NamedTuple):
    """`train` takes recordings, epochs, a seed and a report. It learns from `shooter`'s shots."""

    train: Callable[[Sequence[Recording], int, int, Report], Any]
    score: Callable[[Recording, Any], float]
    unit: str
    write: Callable[[Path, Any], None]
    shooter: int

    def usable(self, recordings: Sequence[Recording]) -> list[Recording]:
        """Those with a shot to learn from. There must be one."""
        kept = [each for each in recordings if len(flights_of(each, self.shooter))]
        if not kept:
            raise ValueError(f"Tank {self.shooter} fires no shot that counts in the recordings.")
        return kept


def tune_gun(recordings: Sequence[Recording], epochs: int, seed: int, report: Report) -> GunWeights:
    """Go on training `learned`, and tell it of bullets that meet, from which surfers learn."""
    assert LEARNED.aim is not None
    model = GunModel(np.ones((1, FEATURES), np.float32))
    model.adopt(LEARNED.aim.parameters)
    torch.manual_seed(seed)
    for done in gun_training.fit(model, recordings, epochs, seed, collisions=True):
        report(round(gun_training.REPORT_STEPS * done), gun_training.REPORT_STEPS)
    return model.export()


def write_gun(path: Path, weights: GunWeights) -> None:
    path.write_text(json.dumps(weights_content(weights)) + "\n", encoding="utf-8")


def hit_rate(recording: Recording, weights: GunWeights) -> float:
    return 100 * gun_dataset.collect(recording, weights, collisions=True).hit_rate


def information(recording: Recording, weights: Any) -> float:
    return dataset.collect(recording, weights).information()


TRAINERS = {
    "danger": Trainer(train.train, information, "bits a shot", write_weights, shooter=1),
    "gun": Trainer(tune_gun, hit_rate, "hit rate, %", write_gun, shooter=0),
}
