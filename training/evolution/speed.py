"""Evolution's row of `retro bench`."""

import time

import numpy as np

from retro_env.agents.guns.evolved.genome import SETS, Layout
from retro_env.training.evolution.breeding import children, first_population
from retro_env.training.evolution.local_search import improve
from retro_env.training.evolution.shots import Shots, gather_shots
from retro_env.training.wavesim.folders import Battle
from retro_env.training.wavesim.speed import sample_battle

SHOTS = 100_000  # about those of 450 recorded bots


def genomes_per_second(seconds: float = 1.0) -> float:
    """Default knn genomes bred and scored on SHOTS shots, on one core."""
    layout = Layout(kind="knn", attributes=SETS["perceptual"], points=256)
    few = gather_shots([Battle("sample", "", sample_battle())], layout)
    random = np.random.default_rng(0)
    genomes = first_population(layout, few, 10, random)
    picks = random.integers(len(few.weights), size=SHOTS)
    shots = Shots(*(part[picks] for part in few))
    improve(layout, genomes[0], shots)
    count, start = 0, time.thread_time()
    while (spent := time.thread_time() - start) < seconds or not count:
        count += len([improve(layout, genome, shots) for genome in children(genomes, random)])
    return count / spent
