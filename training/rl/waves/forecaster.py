"""`agents/policies/waves/forecast.py` in torch, with its loss."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from retro_env.agents.policies.waves import forecast as compiled
from retro_env.agents.policies.waves.forecast import HEADS, HIDDEN, INPUTS, OUTPUTS, TABLES, VOTES
from retro_env.agents.policies.waves.history import (
    BINS,
    BYTE,
    CAPACITIES,
    FEATURES,
    OUTCOME,
    STARTS,
)
from retro_env.jit.records import Array

FIRST_SCALE = 1.5
FIRST_AGEING = (1e-5, 1e-4, 1e-2, 1e-3, 3e-2, 1.0)  # unlike, so that heads learn different things
PACE = 3.0  # Adam moves all parameters alike, and metrics and gains have further to go than others
LEAST_LIKELIHOOD = 1e-4


class Batch(NamedTuple):
    """Some battles' histories, and the examples of each."""

    rows: Tensor  # battle, row, entry
    totals: Tensor  # battle, table: the history's counts now
    counts: Tensor  # battle, example, table: and when the forecast was made
    facts: Tensor
    low: Tensor
    high: Tensor
    inside: Tensor
    weight: Tensor
    sizes: list[int]  # of each table, in the battle where it is fullest

    @classmethod
    def of(cls, targets: Array, chosen: Array, device: torch.device | str = "cpu") -> "Batch":
        """From some of an array of `Target` records."""
        history, examples = targets["history"], targets["examples"]
        arrays = [history["rows"], history["counts"], examples["query"]["counts"]]
        arrays += [examples["query"]["facts"], *(examples[name] for name in cls._fields[4:-1])]
        tensors: Any = [torch.as_tensor(array[chosen], device=device) for array in arrays]
        sizes = np.clip(history["counts"][chosen].max(0), 1, CAPACITIES)
        return cls._make([*tensors, sizes.tolist()])


def linear_of(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], len(bias), device="meta")  # which draws no numbers
    layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(bias)
    return layer


class PacedLinear(nn.Linear):
    """A layer that gives `logits`, and then `gains`, which learn faster."""

    pace: Tensor

    def __init__(self, inputs: int, logits: int, gains: int) -> None:
        super().__init__(inputs, logits + gains)
        pace = torch.tensor([1.0] * logits + [PACE] * gains)
        self.register_buffer("pace", pace, persistent=False)

    def forward(self, input: Tensor) -> Tensor:
        return nn.functional.linear(input, self.weight * self.pace[:, None], self.bias * self.pace)

    def plain(self) -> nn.Linear:
        """The same function as an ordinary layer."""
        return linear_of(self.weight * self.pace[:, None], self.bias * self.pace)


class Tally(torch.autograd.Function):
    """The weight in each bin, from `queries @ keys`, which is 1 + each squared distance.

    Entries count as out of reach where `unknown` is 1 or more.

    Autograd would keep and revisit a matrix for each operation, and these are most of the work.
    """

    @staticmethod
    def forward(ctx: Any, queries: Tensor, keys: Tensor, unknown: Tensor, bins: Tensor) -> Tensor:
        nearness = torch.bmm(queries, keys).add_(unknown, alpha=compiled.FARTHEST)
        nearness.clamp_(1.0, compiled.FARTHEST).reciprocal_()
        weights = nearness.square()
        for _ in range(compiled.SQUARINGS - 1):
            weights.square_()
        bins = bins[:, None].expand_as(weights)
        tally = weights.new_zeros(*weights.shape[:2], BINS).scatter_add_(2, bins, weights)
        ctx.save_for_backward(weights.mul_(nearness), keys, bins)
        return tally

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        slopes, keys, bins = ctx.saved_tensors
        by_distance = gradient.gather(2, bins).mul_(slopes)
        return -(2**compiled.SQUARINGS) * torch.bmm(by_distance, keys.mT), None, None, None


class Forecaster(nn.Module):
    """Forecasts even odds until it is trained."""

    blur: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.metric = nn.Parameter(0.1 * torch.randn(HEADS, FEATURES + 1))
        self.first, self.second = nn.Linear(INPUTS, HIDDEN), nn.Linear(HIDDEN, HIDDEN)
        self.last = PacedLinear(HIDDEN, BINS, OUTPUTS - BINS)
        nn.init.zeros_(self.last.weight)
        nn.init.zeros_(self.last.bias)
        self.register_buffer("blur", torch.tensor(compiled.BLUR), persistent=False)

    def _scales_and_ageing(self) -> tuple[Tensor, Tensor]:
        factors = (PACE * self.metric).exp()
        return FIRST_SCALE * factors[:, :-1], factors.new_tensor(FIRST_AGEING) * factors[:, -1]

    def _attend(self, batch: Batch, table: int) -> Tensor:
        """Battle, example, head, bin: for the heads that read a table."""
        heads = [head for head in range(HEADS) if TABLES[head] == table]
        scales, ageing = (values[heads] for values in self._scales_and_ageing())
        capacity, size, totals = CAPACITIES[table], batch.sizes[table], batch.totals[:, table, None]
        rows = batch.rows[..., STARTS[table] : STARTS[table] + size]
        ages = (totals - 1 - torch.arange(size, device=rows.device)) % capacity
        ages = torch.where(ages < totals, ages, -1).float()[:, None]  # an empty slot is yet to come
        since = (totals - batch.counts[..., table]).float()[..., None, None]

        # The square is multiplied out, so that one product gives every distance.
        points = rows[:, :FEATURES] / BYTE - 0.5
        keys = torch.cat([points, points.square(), ages, torch.ones_like(ages)], 1)
        facts, squares = batch.facts[..., None, :FEATURES] - 0.5, scales.square()
        rest = 1.0 + (squares * facts.square()).sum(3, keepdim=True) - ageing[:, None] * since
        shared = torch.cat([squares, ageing[:, None]], 1).expand(*rest.shape[:3], -1)
        queries = torch.cat([-2.0 * squares * facts, shared, rest], 3)
        # An entry that came after the forecast is out of sight, however its age would count.
        later = (since.expand_as(rest).flatten(1, 2) - ages).clamp_(min=0.0)
        later *= 1.0 + ageing.detach().max()
        bins = rows[:, OUTCOME].long().clamp_(max=BINS - 1)
        return Tally.apply(queries.flatten(1, 2), keys, later, bins).unflatten(1, rest.shape[1:3])

    def forward(self, batch: Batch) -> Tensor:
        """Each example's probability of each bin."""
        tally = torch.cat([self._attend(batch, table) for table in range(len(CAPACITIES))], 2)
        total = tally.sum(3, keepdim=True) + compiled.LEAST_WEIGHT
        votes = ((tally / total) @ self.blur + compiled.VOTE_FLOOR).sqrt()
        support = compiled.WEIGHT_SCALE * total[..., 0].log() + 1.0
        inputs = torch.cat([2.0 * batch.facts - 1.0, support], 2)
        outputs = self.last(self.second(self.first(inputs).tanh()).tanh())
        gains = outputs[..., BINS : BINS + VOTES, None]
        logits = outputs[..., :BINS] + (gains * votes.reshape(*gains.shape[:3], BINS)).sum(2)
        return logits.softmax(2)

    def loss(self, batch: Batch) -> Tensor:
        """Nats a shot by which the forecasts explain the examples worse than even odds do."""
        edges = torch.arange(BINS, device=batch.low.device)
        low, high = ((end[..., None] - edges).clamp(0.0, 1.0) for end in (batch.low, batch.high))
        chances = torch.stack([((high - low) * self(batch)).sum(2), (high - low).mean(2)])
        likelihoods = torch.where(batch.inside > 0.0, chances, 1.0 - chances)
        ours, even = (likelihoods + LEAST_LIKELIHOOD).log()
        return ((even - ours) * batch.weight).sum() / batch.weight.sum().clamp(min=1.0)

    @torch.no_grad()
    def arrays(self) -> dict[str, Array]:
        """The fields of the compiled `Forecaster`."""
        named = dict(zip(("scales", "ageing"), self._scales_and_ageing(), strict=True))
        layers = {"first": self.first, "second": self.second, "last": self.last.plain()}
        for name, layer in layers.items():
            named[name] = torch.cat([layer.weight.T, layer.bias[None]])
        return {name: values.cpu().numpy() for name, values in named.items()}
