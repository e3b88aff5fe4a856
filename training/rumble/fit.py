"""Fitting the mix, so that the probes fare against members as they do against real robots.

Playing is slow and has no gradient, but the chance of drawing a given member has one. So a sample
of members is played once, and each candidate mix is judged by reweighting that sample (importance
sampling). The fit scales the prior's weight of each class and of each level.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from retro_env.agents.rumble import TRAINING_SEEDS, member_met
from retro_env.agents.rumble.mix import MAX_LEVELS, TRAIT_COUNT, Mix, drawn, population_of
from retro_env.agents.rumble.population import traits_in_use
from retro_env.agents.rumble.traits import TRAITS
from retro_env.jit.records import Array
from retro_env.training.rumble.probes import FIGURES, measure_members

PRIOR_SPREAD = 0.5  # the standard deviation of the logarithm of each scale
LEAST_HIT_RATE = 0.03  # added before the logarithm, so that a few hits more or less matter little
DIGITS = 4
# Recordings show these directly, so the fit may not bend them to make up for something else.
KNOWN_TRAITS = ("power",)


@dataclass(frozen=True)
class Sample:
    """Members of a mix, and what the probes measured of them."""

    mix: Mix
    classes: Tensor
    levels: Tensor  # [member, trait]
    in_use: Tensor  # likewise; a trait that plays no part would only add noise to the weights
    figures: Array


def sample_of(mix: Mix, battle_seeds: range) -> Sample:
    population = population_of(mix, TRAINING_SEEDS)
    draws = [drawn(population, member_met(seed, TRAINING_SEEDS)) for seed in battle_seeds]
    return Sample(
        mix,
        torch.tensor([int(draw.kind) for draw in draws]),
        torch.tensor(np.array([draw.levels for draw in draws], np.int64)),
        torch.tensor([[name in used for name in TRAITS] for used in map(traits_in_use, draws)]),
        measure_members(mix, battle_seeds),
    )


def _logits(mix: Mix) -> tuple[Tensor, Tensor]:
    """Of the classes, and of `[class, trait, level]`."""
    levels = np.zeros((len(mix), TRAIT_COUNT, MAX_LEVELS))
    for table, kind in zip(levels, mix.values(), strict=True):
        for row, name in zip(table, TRAITS, strict=True):
            row[: len(kind[name])] = kind[name]
    classes = np.array([kind["weight"] for kind in mix.values()], float)
    return torch.tensor(classes).log(), torch.tensor(levels).log()


def _mix_of(names: list[str], classes: Tensor, levels: Tensor) -> Mix:
    def rounded(logits: Tensor) -> Array:
        return logits.detach().softmax(-1).numpy().round(DIGITS)

    return {
        name: {"weight": float(weight)}
        | {
            key: row[: len(TRAITS[key].levels)].tolist()
            for key, row in zip(TRAITS, table, strict=True)
        }
        for name, weight, table in zip(names, rounded(classes), rounded(levels), strict=True)
    }


def _log_chances(classes: Tensor, levels: Tensor, samples: list[Sample]) -> Tensor:
    """Of drawing each of the samples' members."""
    kinds = torch.cat([sample.classes for sample in samples])
    chosen = torch.cat([sample.levels for sample in samples])
    in_use = torch.cat([sample.in_use for sample in samples])
    each = levels.log_softmax(-1)[kinds[:, None], torch.arange(TRAIT_COUNT), chosen]
    return classes.log_softmax(-1)[kinds] + each.where(in_use, 0.0).sum(-1)


def _features(figures: Array) -> Tensor:
    """Hit rates and lengths have long tails, so they are compared by their logarithms."""
    features = torch.tensor(figures)
    for index, name in enumerate(FIGURES):
        if name.endswith(("hit_rate", "ticks")):
            features[..., index] = (features[..., index] + LEAST_HIT_RATE).log()
    return features.flatten(1)


def refit(prior: Mix, samples: list[Sample], robots: Array) -> Mix:
    """The mix near `prior` whose members' figures are distributed most like the `robots`'.

    The samples are of equal size. The loss is the energy distance between the two joint
    distributions, plus the squared gaps between their means, both in the robots' standard
    deviations and counted once for each robot; plus the Gaussian prior on the scales.
    """
    real = _features(robots)
    made = _features(np.concatenate([sample.figures for sample in samples]))
    real, made = ((features - real.mean(0)) / real.std(0) for features in (real, made))
    to_robots, between = torch.cdist(made, real).mean(1), torch.cdist(made, made)
    sources = [_log_chances(*_logits(sample.mix), samples) for sample in samples]
    proposal, start = torch.stack(sources).logsumexp(0), _logits(prior)
    scales = [
        torch.zeros(shape, dtype=torch.float64, requires_grad=True)
        for shape in (len(prior), (TRAIT_COUNT, MAX_LEVELS))
    ]
    free = torch.tensor([[name not in KNOWN_TRAITS] for name in TRAITS])
    optimiser = torch.optim.LBFGS(scales, max_iter=100, line_search_fn="strong_wolfe")

    def scaled() -> tuple[Tensor, Tensor]:
        return start[0] + scales[0], start[1] + scales[1] * free

    def loss() -> Tensor:
        optimiser.zero_grad()
        weights = (_log_chances(*scaled(), samples) - proposal).softmax(0)
        energy = 2 * weights @ to_robots - weights @ between @ weights
        misfit = energy + 0.5 * (weights @ made).square().sum()
        penalty = sum(scale.square().sum() for scale in scales) / (2 * PRIOR_SPREAD**2)
        total = len(real) * misfit + penalty
        total.backward()
        return total

    optimiser.step(loss)
    return _mix_of(list(prior), *scaled())


def fit(prior: Mix, robots: Array, members: int, generations: int) -> Mix:
    """Each generation plays `members` more of the best mix so far, and refits on all."""
    mix, samples = prior, []
    for generation in range(generations):
        samples.append(sample_of(mix, range(generation * members, (generation + 1) * members)))
        mix = refit(prior, samples, robots)
    return mix
