"""Gradient descent on the likelihood of the shots that real guns fired.

The models' records are kept by compiled code and have no gradient, so a group of battles is
replayed with the present weights, torch learns from that evidence, and so on.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from retro_env.agents.grandmaster.danger.state import Weights
from retro_env.training.grandmaster.dataset import collect
from retro_env.training.grandmaster.model import Model, tally
from retro_env.training.wavesim.recording import Recording

GROUP, PASSES = 96, 2  # battles replayed with the same weights, and passes over their shots
BATCH = 128
MATRIX_RATE, LOGARITHM_RATE, WEIGHT_DECAY = 4e-3, 3e-2, 0.05


def loss_of(logits: Tensor, places: Tensor) -> Tensor:
    targets = tally(places[:, None], torch.ones(len(places), 1))
    return -(logits.log_softmax(1) * targets).sum(1).mean()


def train(
    recordings: Sequence[Recording], epochs: int, seed: int, report: Callable[[int, int], None]
) -> Weights:
    """`report(done, total)` is called as it goes."""
    torch.manual_seed(seed)
    random, model = np.random.default_rng(seed), Model()
    logarithms = list(model.parameters(recurse=False))
    matrices = [tensor for layer in model.children() for tensor in layer.parameters()]
    kinds: list[dict[str, Any]] = [{"params": matrices}, {"params": logarithms, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(kinds, betas=(0.9, 0.99), weight_decay=WEIGHT_DECAY, fused=True)
    count = -(-len(recordings) // GROUP)
    groups = [
        group
        for _ in range(epochs)
        for group in np.array_split(random.permutation(len(recordings)), count)
    ]
    for turn, group in enumerate(groups):
        weights = model.export()
        datasets = [collect(recordings[index], weights) for index in group]
        evidence = np.concatenate([dataset.examples["evidence"] for dataset in datasets])
        places = torch.from_numpy(np.concatenate([dataset.places for dataset in datasets]))
        order = np.concatenate([random.permutation(len(places)) for _ in range(PASSES)])
        for start in range(0, len(order), BATCH):
            left = 1.0 - (turn + start / len(order)) / len(groups)
            rates = (MATRIX_RATE, LOGARITHM_RATE)
            for options, rate in zip(optimiser.param_groups, rates, strict=True):
                options["lr"] = rate * min(1.0, 1.5 * left)
            batch = order[start : start + BATCH]
            optimiser.zero_grad()
            loss_of(model(evidence.take(batch)), places[batch]).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
        report(turn + 1, len(groups))
    return model.export()
