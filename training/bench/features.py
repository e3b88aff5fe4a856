"""Steps per second of a vector env that runs a user's own code."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from retro_env import Command, Settings, Sight, python_bot, register_attribute
from retro_env.jit.records import Array
from retro_env.training.bench import timing

GRU_SIZE = 64


def energy_lead(sight: Sight) -> float:
    return sight.percept.me.energy - sight.percept.enemy.energy


def own_attribute(seconds: float) -> float:
    register_attribute("bench_energy_lead", energy_lead, -100, 100)
    return timing.vector(seconds, attributes=["targeting", "bench_energy_lead"])


class Circler:
    def __call__(self, sight: Sight) -> Command:
        return Command(distance=100.0, turn=0.05, fire=float(sight.distance < 300))


def python_opponent(seconds: float) -> float:
    return timing.vector(seconds, opponent=python_bot(Circler))


def _untrained_gru() -> Any:
    import torch

    class Network(torch.nn.Module):
        def __init__(self, inputs: int, heads: list[int]) -> None:
            super().__init__()
            self.cell = torch.nn.GRUCell(inputs, GRU_SIZE)
            self.head, self.heads = torch.nn.Linear(GRU_SIZE, sum(heads)), heads

        def forward(self, observations: torch.Tensor, state: torch.Tensor | None) -> Any:
            state = self.cell(observations, state)
            return self.head(state), state

        @torch.no_grad()
        def predict(
            self, observations: Array, state: Any, episode_start: Array, deterministic: bool
        ) -> tuple[Array, Array]:
            kept = None if state is None else torch.from_numpy(state * ~episode_start[:, None])
            logits, state = self(torch.from_numpy(observations), kept)
            choices = [head.argmax(1) for head in logits.split(self.heads, 1)]
            return np.stack(choices, 1), state.numpy()

    spaces: Any = Settings().spaces()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return Network(spaces[0].shape[0], spaces[1].nvec.tolist())


def torch_opponent(seconds: float) -> float:
    return timing.vector(seconds, opponent=_untrained_gru())


def exported_opponent(seconds: float) -> float:
    from retro_env.training.models.exporting import export

    with tempfile.TemporaryDirectory() as folder:
        path = export(_untrained_gru(), Path(folder, "gru.npz"), actions="tactical")
        return timing.vector(seconds, opponent=path)
