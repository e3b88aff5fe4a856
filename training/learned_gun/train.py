"""Gradient descent on which aims would have hit.

The search for neighbours has no gradient, so the compiled gun replays a few battles with the
present weights, torch learns from its evidence, and so on.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from retro_env.agents.guns.learned.state import Evidence, Weights
from retro_env.jit.records import Array, new
from retro_env.training.learned_gun.dataset import Dataset, collect
from retro_env.training.learned_gun.model import Model
from retro_env.training.wavesim.folders import Battle
from retro_env.training.wavesim.recorder import record_battle
from retro_env.training.wavesim.recording import Recording
from retro_env.training.wavesim.scoring import flights_of

GROUP = 64  # battles replayed with the same weights
RUN, RUNS = 96, 4  # a batch is a few runs of shots, since those of a run share their neighbours
MATRIX_RATE, LOGARITHM_RATE, WEIGHT_DECAY = 5e-3, 2e-2, 0.2
GREED, SHARPNESS = 0.5, 4.0  # the weight of the soft hit rate in the loss, and its softness
SPARRERS = ("simplebot", "surfer+learned")
SEEDS = 1_000_000  # of the sparring battles, clear of those that evaluations use
Run = tuple[Dataset, slice]


def batch_of(runs: Sequence[Run]) -> tuple[Tensor, dict[str, Tensor], Tensor]:
    """The features of the ticks that are neighbours, the shots' evidence, and their targets."""
    features, numbers, count = [], [], 0
    evidence = [dataset.examples["evidence"][shots] for dataset, shots in runs]
    for (dataset, _), part in zip(runs, evidence, strict=True):
        used = np.zeros(len(dataset.features), bool)
        used[part["number"]] = True
        numbers.append((np.cumsum(used) + count - 1)[part["number"]])
        features.append(dataset.features[used])
        count += len(features[-1])

    def joined(parts: list[Array]) -> Tensor:
        return torch.from_numpy(np.concatenate(parts))

    fields = {
        name: joined([part[name] for part in evidence]) for name in Evidence.dtype.names or ()
    }
    targets = joined([dataset.targets[shots] for dataset, shots in runs]).float()
    return joined(features), fields | {"number": joined(numbers)}, targets


def loss_of(logits: Tensor, targets: Tensor) -> Tensor:
    """Calibrated odds in every bin, and above all a hit in the best."""
    hits = ((logits * SHARPNESS).softmax(1) * targets).sum(1).mean()
    return functional.binary_cross_entropy_with_logits(logits, targets) - GREED * hits


def first_model(recordings: Sequence[Recording], seed: int) -> Model:
    torch.manual_seed(seed)
    blank = new(Weights, doubt=1.0)
    return Model(np.concatenate([collect(each, blank).features[::16] for each in recordings]))


def descend(
    model: Model, recordings: Sequence[Recording], epochs: int, seed: int
) -> Iterator[float]:
    """Yields the share of the work that is done, after each group of battles."""
    random = np.random.default_rng(seed)
    logarithms = list(model.parameters(recurse=False))
    matrices = [tensor for layer in model.children() for tensor in layer.parameters()]
    kinds: list[dict[str, Any]] = [{"params": matrices}, {"params": logarithms, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(
        kinds,
        betas=(0.9, 0.99),
        weight_decay=WEIGHT_DECAY,
        fused=True,
    )
    count = -(-len(recordings) // GROUP)
    for turn in range(epochs * count):
        if turn % count == 0:
            groups = np.array_split(random.permutation(len(recordings)), count)
        for options, rate in zip(
            optimiser.param_groups, (MATRIX_RATE, LOGARITHM_RATE), strict=True
        ):
            options["lr"] = rate * min(1.0, 1.5 * (1.0 - turn / (epochs * count)))
        weights = model.export()
        datasets = [collect(recordings[index], weights) for index in groups[turn % count]]
        runs = [
            (dataset, slice(start, start + RUN))
            for dataset in datasets
            for start in range(0, len(dataset.examples), RUN)
        ]
        order = random.permutation(len(runs))
        for start in range(0, len(runs), RUNS):
            features, shots, targets = batch_of([runs[i] for i in order[start : start + RUNS]])
            optimiser.zero_grad()
            (loss_of(model(features, shots), targets) * len(targets) / (RUN * RUNS)).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
        yield (turn + 1) / (epochs * count)


def train(
    recordings: Sequence[Recording], epochs: int, seed: int, report: Callable[[int, int], None]
) -> Weights:
    """`report(done, total)` is called as it goes."""
    if not any(len(flights_of(recording)) for recording in recordings):
        raise ValueError("Tank 0 fires no shot that counts in the training recordings.")
    model = first_model(recordings[:: -(-len(recordings) // GROUP)], seed)
    for share in descend(model, recordings, epochs, seed):
        report(round(1000 * share), 1000)
    return model.export()


def sparring_battles(count: int) -> list[Battle]:
    """SimpleBot dodges by what hit it, which the gun can learn to foresee only from examples."""
    return [
        Battle(f"sparring-{n}", "sparring", record_battle(SPARRERS[n % 2], "simplebot", SEEDS + n))
        for n in range(count)
    ]
