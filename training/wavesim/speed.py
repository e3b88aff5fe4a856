"""WaveSim's row of `retro bench`."""

import functools
import time

from retro_env.control.resolver import find_gun
from retro_env.training.wavesim.recorder import SHOOTER, record_battle
from retro_env.training.wavesim.recording import Recording
from retro_env.training.wavesim.replay import aim
from retro_env.training.wavesim.scoring import flights_of, would_hit


@functools.cache
def sample_battle() -> Recording:
    return record_battle(SHOOTER, "orbiter+linear", rounds=35)


def shots_per_second(gun: str = "perceptual", seconds: float = 1.0) -> float:
    """Shots of a 35-round battle replayed, aimed and scored, on one core."""
    recording, found = sample_battle(), find_gun(gun)

    def score() -> int:
        flights = flights_of(recording)
        return len(would_hit(recording, flights, aim(found, recording)[flights["row"]]))

    score()
    count, start = 0, time.thread_time()
    while (spent := time.thread_time() - start) < seconds or not count:
        count += score()
    return count / spent
