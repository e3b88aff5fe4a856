"""The danger model's forward pass in torch, from its evidence on."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from retro_env.agents.grandmaster.bins import BINS, LAST_PLACE
from retro_env.agents.grandmaster.danger import state
from retro_env.agents.grandmaster.danger.network import OFFSETS, PADDING, RAMP_SCALE
from retro_env.agents.grandmaster.danger.state import (
    FEATURES,
    FIRST_SIMPLE,
    HEADS,
    HIDDEN,
    LOGS,
    MODELS,
    TAPS,
    VOTING_MODELS,
    Weights,
)
from retro_env.agents.guns.learned.network import SMALL_VOTE
from retro_env.agents.guns.learned.state import EDGE, FURTHEST
from retro_env.jit.records import Array, new
from retro_env.training.learned_gun.model import positive

DROPOUT = 0.1  # in the gating network, which could otherwise learn robots by heart
# For each tap, which bins it carries to which.
SHIFTS = torch.tensor(np.array([np.eye(BINS, k=PADDING - tap) for tap in range(TAPS)])).float()


def tensor(values: Array) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values))


def tally(places: Tensor, weights: Tensor) -> Tensor:
    """Share weights between the bins nearest to their places, along the last axis."""
    places = places.clamp(0.0, LAST_PLACE)
    below, upper = places.long().expand_as(weights), weights * places.frac()
    empty = weights.new_zeros(*weights.shape[:-1], BINS)
    return empty.scatter_add(-1, below, weights - upper).scatter_add(-1, below + 1, upper)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gating_in = nn.Linear(state.CONTEXT, state.GATING)
        self.gating_out = nn.Linear(state.GATING, state.GATES)
        self.output_in = nn.Linear(MODELS + 1, HIDDEN, bias=False)
        self.output_out = nn.Linear(HIDDEN, 1, bias=False)
        # These are logarithms. Of each pair of heads, one starts narrow and one wide.
        narrow = torch.tensor([1.0, -0.5] * (FIRST_SIMPLE // 2))[:, None]
        self.metric = nn.Parameter(narrow + 0.5 * torch.randn(FIRST_SIMPLE, FEATURES + 1) - 0.5)
        self.doubt = nn.Parameter(torch.full((FIRST_SIMPLE,), -3.0))
        self.taps = nn.Parameter(
            -0.8 * (torch.arange(TAPS) - PADDING).abs().repeat(VOTING_MODELS, 1)
        )
        with torch.no_grad():
            self.metric[:, FEATURES] -= 2.0
            self.gating_out.weight *= 0.2

    def rows(self, evidence: Array) -> Tensor:
        """By model, shot and bin."""
        logs, count = evidence["logs"].T, len(evidence)  # by log and shot
        features = tensor(np.moveaxis(logs["features"], 2, 1))
        gaps = torch.empty(LOGS, FEATURES + 1, count, state.NEIGHBOURS)
        gaps[:, :FEATURES] = features
        query = tensor(evidence["features"]).T[:, :, None]
        gaps[:, :FEATURES].mul_(1.0 / 255.0).sub_(query).square_()
        gaps[:, FEATURES] = tensor(logs["age"])
        roots = self.metric.exp().view(LOGS, HEADS, -1) @ gaps.flatten(2) + 1.0
        votes = roots.reciprocal().square().square().view(LOGS, 2, state.CLASSIC_HEADS, count, -1)
        votes = votes * tensor(logs["known"])[:, None, None]
        places = torch.stack([tensor(logs["classic"]), tensor(logs["precise"])], 1)[:, :, None]
        shares = tally(places, votes).flatten(0, 2)
        shares = shares / (shares.sum(2, keepdim=True) + self.doubt.exp()[:, None, None])
        aims = tensor(evidence["simple"]).T[..., None]
        shares = torch.cat([shares, tally(aims, torch.ones_like(aims))])
        smoothed = shares @ torch.tensordot(self.taps.softmax(1), SHIFTS, 1)

        offsets = tensor(OFFSETS)
        forward, reverse = tensor(evidence["forward_mea"]), tensor(evidence["reverse_mea"])
        factors = offsets / torch.where(offsets > 0, forward[:, None], reverse[:, None])
        factors = factors.clamp(-FURTHEST, FURTHEST)
        ramps = torch.stack([factors * RAMP_SCALE, (factors.abs() - EDGE).relu()])
        return torch.cat([(smoothed + SMALL_VOTE).sqrt(), ramps])

    def forward(self, evidence: Array) -> Tensor:
        """The logits of each shot's bins, from an array of Evidence."""
        hidden = self.gating_in(tensor(evidence["context"])).relu()
        gates = self.gating_out(functional.dropout(hidden, DROPOUT, self.training))
        prior, bias = gates[:, :BINS], gates[:, state.HIDDEN_BIAS : state.TRUST]
        trust = positive(gates[:, state.TRUST : state.TRUST + MODELS])
        inputs = torch.cat([self.rows(evidence) * trust.T[..., None], prior[None]])
        units = torch.tensordot(self.output_in.weight, inputs, 1) + bias.T[..., None]
        return inputs.sum(0) + torch.tensordot(self.output_out.weight[0], units.relu(), 1)

    @torch.no_grad()
    def export(self) -> Weights:
        values = {
            "metric": self.metric.exp(),
            "doubt": self.doubt.exp(),
            "taps": self.taps.softmax(1),
            "gating_in": torch.cat([self.gating_in.weight.T, self.gating_in.bias[None]]),
            "gating_out": torch.cat([self.gating_out.weight.T, self.gating_out.bias[None]]),
            "output_in": self.output_in.weight,
            "output_out": self.output_out.weight[0],
        }
        return new(Weights, **{name: value.detach().numpy() for name, value in values.items()})
