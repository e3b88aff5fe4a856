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
# A batch is a few stretches of consecutive shots, since those of a stretch share their neighbours.
STRETCH_SHOTS, BATCH_STRETCHES = 96, 4
MATRIX_RATE, LOGARITHM_RATE = 5e-3, 2e-2  # learning rates, by the kind of parameter
BETAS, WEIGHT_DECAY, MAX_GRADIENT_NORM = (0.9, 0.99), 0.2, 1.0
DECAY_SLOPE = 1.5  # the learning rates hold for a third of training, and then fall to zero
HIT_RATE_WEIGHT = 0.5  # of the soft hit rate in the loss
SHARPNESS = 4.0  # the inverse temperature of the softmax that makes it soft
SAMPLE_EVERY = 16  # ticks, for the features' means and spreads
REPORT_STEPS = 1000
SPARRING_SHOOTERS = ("simplebot", "surfer+learned")
SPARRING_SEED = 1_000_000  # the first one, clear of those that evaluations use
Stretch = tuple[Dataset, slice]


def batch_of(stretches: Sequence[Stretch]) -> tuple[Tensor, dict[str, Tensor], Tensor]:
    """The features of the ticks that are neighbours, the shots' evidence, and their targets."""
    features, numbers, count = [], [], 0
    evidence = [dataset.examples["evidence"][shots] for dataset, shots in stretches]
    for (dataset, _), part in zip(stretches, evidence, strict=True):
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
    targets = joined([dataset.targets[shots] for dataset, shots in stretches]).float()
    return joined(features), fields | {"number": joined(numbers)}, targets


def loss_of(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy on whether each aim hits, less the hit rate of a soft choice among them."""
    hits = ((logits * SHARPNESS).softmax(1) * targets).sum(1).mean()
    return functional.binary_cross_entropy_with_logits(logits, targets) - HIT_RATE_WEIGHT * hits


def initial_model(recordings: Sequence[Recording], seed: int) -> Model:
    torch.manual_seed(seed)
    blank = new(Weights, doubt=1.0)
    return Model(
        np.concatenate([collect(each, blank).features[::SAMPLE_EVERY] for each in recordings])
    )


def fit(
    model: Model, recordings: Sequence[Recording], epochs: int, seed: int, collisions: bool = False
) -> Iterator[float]:
    """Yields the fraction of the work that is done, after each group of battles."""
    random = np.random.default_rng(seed)
    logarithms = list(model.parameters(recurse=False))
    matrices = [tensor for layer in model.children() for tensor in layer.parameters()]
    parameter_groups: list[dict[str, Any]] = [
        {"params": matrices},
        {"params": logarithms, "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(
        parameter_groups,
        betas=BETAS,
        weight_decay=WEIGHT_DECAY,
        fused=True,
    )
    count = -(-len(recordings) // GROUP)
    for number in range(epochs * count):
        if number % count == 0:
            groups = np.array_split(random.permutation(len(recordings)), count)
        for options, rate in zip(
            optimiser.param_groups, (MATRIX_RATE, LOGARITHM_RATE), strict=True
        ):
            options["lr"] = rate * min(1.0, DECAY_SLOPE * (1.0 - number / (epochs * count)))
        weights = model.export()
        datasets = [
            collect(recordings[index], weights, collisions) for index in groups[number % count]
        ]
        stretches = [
            (dataset, slice(start, start + STRETCH_SHOTS))
            for dataset in datasets
            for start in range(0, len(dataset.examples), STRETCH_SHOTS)
        ]
        order = random.permutation(len(stretches))
        for start in range(0, len(stretches), BATCH_STRETCHES):
            features, shots, targets = batch_of(
                [stretches[i] for i in order[start : start + BATCH_STRETCHES]]
            )
            optimiser.zero_grad()
            (
                loss_of(model(features, shots), targets)
                * len(targets)
                / (STRETCH_SHOTS * BATCH_STRETCHES)
            ).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM)
            optimiser.step()
        yield (number + 1) / (epochs * count)


def train(
    recordings: Sequence[Recording], epochs: int, seed: int, report: Callable[[int, int], None]
) -> Weights:
    """`report(done, total)` is called as it goes."""
    if not any(len(flights_of(recording)) for recording in recordings):
        raise ValueError("Tank 0 fires no shot that counts in the training recordings.")
    model = initial_model(recordings[:: -(-len(recordings) // GROUP)], seed)
    for done in fit(model, recordings, epochs, seed):
        report(round(REPORT_STEPS * done), REPORT_STEPS)
    return model.export()


def sparring_battles(count: int) -> list[Battle]:
    """SimpleBot dodges by what hit it, which the gun can learn to foresee only from examples."""
    return [
        Battle(
            f"sparring-{n}",
            "sparring",
            record_battle(SPARRING_SHOOTERS[n % 2], "simplebot", SPARRING_SEED + n),
        )
        for n in range(count)
    ]
