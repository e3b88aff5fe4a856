"""Training data, from the compiled model itself: its evidence for each wave, and the true aim."""

from typing import NamedTuple

import numpy as np

from retro_env.agents.grandmaster.bins import BINS, BINS_PER_MEA, HEAD_ON_BIN, LAST_PLACE
from retro_env.agents.grandmaster.danger.state import Evidence, Weights
from retro_env.agents.grandmaster.waves import LIVE, MAX_WAVES, EnemyWaves, follow_waves, model_wave
from retro_env.control.bot import Gun, Part
from retro_env.control.mind import Mind
from retro_env.jit.memory import assign, viewer
from retro_env.jit.records import Array, Record, address, array, f32, new, zeros
from retro_env.sight.state import Sight
from retro_env.sight.waves import Wave
from retro_env.sim.rules import MAX_SPEED
from retro_env.training.wavesim.recording import AIM, POWER, Recording
from retro_env.training.wavesim.replay import aim


class Example(Record):
    """One enemy shot."""

    evidence: Evidence
    density: list[float] = array(f32, BINS)
    wave: Wave
    row: int  # of the recording, from which it was fired


class Collector(Record):
    weights: Weights
    row: int
    shot_rows: int  # the address of a byte for each row: did the enemy fire from it?
    examples: int  # an address
    count: int


class Flag(Record):
    value: bool


class Dataset(NamedTuple):
    """One battle."""

    examples: Array
    places: Array  # of the bullets

    def information(self) -> float:
        """The mean number of bits by which the model did better than an even spread over bins."""
        below, density = self.places.astype(int), self.examples["density"]
        rows, upper = np.arange(len(below)), self.places - below
        logs = np.log2(np.maximum(density, 1e-9) * BINS)
        bits = logs[rows, below] * (1 - upper) + logs[rows, below + 1] * upper
        return float(bits.sum() / max(len(bits), 1))


example_at, flag_at, EXAMPLE_BYTES = viewer(Example), viewer(Flag), Example.dtype.itemsize


def collect_tick(sight: Sight, mind: Mind, waves: EnemyWaves, collector: Collector) -> None:
    follow_waves(sight, waves, False)
    for index in range(MAX_WAVES):
        incoming = waves.waves[index]
        if incoming.state == LIVE and incoming.bullets_known < 0:
            model_wave(sight, waves, incoming, collector.weights)
            if flag_at(collector.shot_rows + collector.row - 1).value:
                example = example_at(collector.examples + collector.count * EXAMPLE_BYTES)
                collector.count += 1
                assign(example.evidence, waves.evidence)
                assign(example.wave, incoming.wave)
                example.row = collector.row - 1
                for place in range(BINS):
                    example.density[place] = incoming.density[place]
    collector.row += 1


def collect(recording: Recording, weights: Weights) -> Dataset:
    """The shots of tank 1 that tank 0 could detect."""
    fired = np.ascontiguousarray(recording.shot[:, 1, POWER] > 0)
    examples = zeros(Example, int(fired.sum()) + 1)
    collector = new(
        Collector, weights=weights, shot_rows=address(fired), examples=address(examples)
    )
    aim(Gun(Part(collect_tick, collector)), recording, collisions=True)
    examples = examples[examples["row"] > 0]
    wave = examples["wave"]
    head_on = np.arctan2(wave["target_x"] - wave["x"], wave["target_y"] - wave["y"])
    sines = np.sin(recording.shot[examples["row"], 1, AIM] - head_on) * wave["direction"]
    places = HEAD_ON_BIN + sines * wave["speed"] * (BINS_PER_MEA / MAX_SPEED)
    return Dataset(examples, places.clip(0.0, LAST_PLACE).astype(np.float32))
