"""The learned gun's forward pass in torch, from its evidence on.

The `embedder` maps a tick's features to the space in which neighbours are found. Each head weighs
the neighbours by its own distance and makes a histogram of the aims that would have hit them. The
`planner` is a network that says how narrowly each head should look (focus) and how much it counts
(trust). The output layers turn the histograms into the log odds of a hit for each aim. The layers'
names are keys of the stored file.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from retro_env.agents.guns.learned import state
from retro_env.agents.guns.learned.network import LAST_PLACE, SMALL_VOTE
from retro_env.agents.guns.learned.state import (
    BINS,
    EMBEDDING,
    FEATURES,
    HEAD_ON_BIN,
    HEADS,
    LEVELS,
    NEAR,
    RECENT,
    SEARCHED,
    VOTING_HEADS,
    Weights,
)
from retro_env.jit.lanes import F32_LANES
from retro_env.jit.records import Array, new

INPUT_DROPOUT, DROPOUT = 0.05, 0.15  # in the planner, which could otherwise overfit the bots
NEAR_HEADS = range(state.PLAYED_HEADS.stop)  # those that weigh the nearest neighbours
MIN_SPREAD = 0.02  # keeps the scale of a constant feature finite
MAX_FACTOR = 1.5  # an aim's GuessFactor is an input up to this size
EDGE_FACTOR = 0.8  # and so is how far it lies beyond this
# The first embedding is the features in their order, which starts with the usual ones.
INITIAL_SCALES = (1.0, 0.4, 0.7, 0.5, 0.7, 0.3, 0.6, 0.4, *[0.5] * (EMBEDDING - SEARCHED))
INITIAL_FOCUS = (1.0, 0.4, 0.2, 0.05, 2.0, 0.6, 0.15, 0.1, 0.02, 0.3, 0.05, *[1.0] * 5)


def positive(value: Tensor) -> Tensor:
    """A smooth map onto the positive numbers, cheaper in compiled code than softplus."""
    return value + (value * value + 1.0).sqrt()


def histogram(places: Tensor, weights: Tensor) -> Tensor:
    """Places (shots, neighbours) and weights (shots, heads, neighbours) by shot, head and bin."""
    places = places.clamp(0.0, LAST_PLACE)[:, None]
    below, upper = places.long().expand_as(weights), weights * places.frac()
    empty = weights.new_zeros(*weights.shape[:2], BINS)
    above = empty.scatter_add(2, below, upper)
    return empty.scatter_add(2, below, weights) - above + above.roll(1, 2)


class Model(nn.Module):
    """`features` is a sample, by which they are standardised."""

    centre: Tensor
    scale: Tensor

    def __init__(self, features: Array) -> None:
        super().__init__()
        self.register_buffer("centre", torch.from_numpy(features.mean(0)))
        self.register_buffer("scale", torch.from_numpy(1.0 / (features.std(0) + MIN_SPREAD)))
        self.embedder_in = nn.Linear(FEATURES, state.EMBEDDER)
        self.embedder_out = nn.Linear(FEATURES + state.EMBEDDER, EMBEDDING)
        self.planner_in = nn.Linear(state.CONTEXT, state.PLANNER)
        self.planner_out = nn.Linear(state.PLANNER, state.PLAN)
        self.output_in = nn.Linear(HEADS, F32_LANES, bias=False)
        self.output_out = nn.Linear(F32_LANES, 1, bias=False)
        # These are logarithms: the scale of each axis, each head's own factor on that, the
        # distances added for a neighbour's age and for its having no bullet, and a prior count.
        self.focus = nn.Parameter(torch.tensor(INITIAL_FOCUS).log())
        self.emphasis = nn.Parameter(torch.zeros(EMBEDDING, HEADS))
        self.ageing = nn.Parameter(torch.tensor([-3.0, -1.5] * (HEADS // 2)))
        self.virtual = nn.Parameter(torch.tensor([-3.0, -1.5] * (HEADS // 2)))
        self.doubt = nn.Parameter(torch.full((HEADS,), -3.0))
        with torch.no_grad():
            self.embedder_out.weight *= 0.2
            self.embedder_out.weight[:, :EMBEDDING] += torch.tensor(INITIAL_SCALES).diag()
            self.planner_out.weight *= 0.2
            self.emphasis[SEARCHED:] = -1.5
            # One unit starts as a sum of the votes, and one as the odds' base.
            self.output_in.weight[0] = torch.arange(HEADS).lt(NEAR_HEADS.stop) * 0.8
            self.output_out.weight[0, :2] = torch.tensor([1.0, -1.5])
            self.planner_out.bias[state.HIDDEN_BIAS + 1] = 2.0

    def metric(self) -> Tensor:
        """Neighbours are found by the searched axes alike, so their heads weigh those alike."""
        emphasis = self.emphasis.clone()
        emphasis[:SEARCHED, : NEAR_HEADS.stop] = 0.0
        emphasis[SEARCHED:, [state.FACTOR_HEADS[0], state.PLAYED_HEADS[0]]] = -math.inf
        return (emphasis + self.focus).exp()

    def embed(self, features: Tensor) -> Tensor:
        inputs = (features - self.centre) * self.scale
        embedding = self.embedder_out(torch.cat([inputs, self.embedder_in(inputs).relu()], 1))
        embedding = embedding.clamp(-128 / LEVELS, 127 / LEVELS)
        return embedding + ((embedding * LEVELS).round() / LEVELS - embedding).detach()

    def shares(self, features: Tensor, shots: dict[str, Tensor], focus: Tensor) -> Tensor:
        """Each voting head's weight in each bin."""
        keys, query = self.embed(features), self.embed(shots["context"][:, :FEATURES])
        scales = torch.cat([self.metric(), self.ageing.exp()[None], self.virtual.exp()[None]]).T

        def weigh(neighbours: slice, heads: range) -> Tensor:
            numbers = shots["number"][:, neighbours]
            gaps = keys.index_select(0, numbers.flatten()).view(*numbers.shape, -1) - query[:, None]
            focused = scales[heads] * focus[:, heads, None]
            sides = torch.stack([shots["age"][:, neighbours], 1 - shots["real"][:, neighbours]], 1)
            root = torch.baddbmm(torch.ones(()), focused[..., EMBEDDING:], sides)
            root = torch.baddbmm(root, focused[..., :EMBEDDING], (gaps * gaps).mT)
            return root.pow(-2).square() * shots["known"][:, None, neighbours]

        real, hits = slice(NEAR, NEAR + RECENT), slice(NEAR + RECENT, None)
        sizes = [len(state.FACTOR_HEADS), len(state.PLAYED_HEADS)]
        by_factor, by_path = weigh(slice(NEAR), NEAR_HEADS).split(sizes, 1)
        one = torch.ones(len(query), 1, 1)
        histograms = [
            histogram(shots["place"][:, :NEAR], by_factor),
            histogram(shots["played"], by_path * shots["playable"][:, None]),
            histogram(shots["place"][:, real], weigh(real, state.SHOT_HEADS)),
            histogram(shots["place"][:, hits], weigh(hits, state.HIT_HEADS)),
            histogram(shots["circular"][:, None], one),
            histogram(shots["linear"][:, None], one),
        ]
        counts = torch.cat(histograms, 1)
        return counts / (counts.sum(2, keepdim=True) + self.doubt[:VOTING_HEADS, None].exp())

    def forward(self, features: Tensor, shots: dict[str, Tensor]) -> Tensor:
        """`shots` has the fields of Evidence, whose `number`s are rows of `features`."""
        context = shots["context"]
        inputs = torch.cat(
            [(context[:, :FEATURES] - self.centre) * self.scale, context[:, FEATURES:]], 1
        )
        hidden = self.planner_in(functional.dropout(inputs, INPUT_DROPOUT, self.training)).relu()
        plan = self.planner_out(functional.dropout(hidden, DROPOUT, self.training))
        prior, focus, trust, hidden_bias = plan.split([BINS, HEADS, HEADS, F32_LANES], 1)
        shares = self.shares(features, shots, positive(focus))

        bins, blurs = torch.arange(BINS, dtype=torch.float32), torch.from_numpy(state.BLURS)
        inside = shots["half_width"][:, None, None] - (bins - bins[:, None]).abs()
        covered = torch.tensor(SMALL_VOTE)
        for blur in blurs.unique().tolist():
            cover = (inside * (0.5 / blur)).add_(0.5).clamp_(0.0, 1.0)
            covered = torch.baddbmm(covered, shares * (blurs[:VOTING_HEADS, None] == blur), cover)
        votes = covered.clamp(min=SMALL_VOTE).sqrt() * positive(trust)[:, :VOTING_HEADS, None]

        offsets = bins - HEAD_ON_BIN
        meas = torch.where(
            offsets >= 0, shots["forward_mea"][:, None], shots["reverse_mea"][:, None]
        )
        factors = (offsets / meas).clamp(-MAX_FACTOR, MAX_FACTOR)
        inputs = torch.cat(
            [votes, torch.stack([factors, (factors.abs() - EDGE_FACTOR).relu(), prior], 1)], 1
        )
        return self.output_out((self.output_in(inputs.mT) + hidden_bias[:, None]).relu())[..., 0]

    @torch.no_grad()
    def adopt(self, weights: Weights) -> None:
        """The reverse of `export`."""
        values = {name: torch.tensor(getattr(weights, name)) for name in Weights.dtype.names or ()}
        self.centre, self.scale = values["centre"], values["scale"]
        metric = values["metric"].clamp(min=1e-6).log()
        self.focus.copy_(metric[0])
        self.emphasis.copy_(metric - metric[0])
        for name in ("ageing", "virtual", "doubt"):
            getattr(self, name).copy_(values[name].log())
        for name, layer in self.named_children():
            assert isinstance(layer, nn.Linear)
            rows = values[name].view(-1, layer.out_features)
            layer.weight.copy_(rows[: layer.in_features].T)
            if layer.bias is not None:
                layer.bias.copy_(rows[-1])

    @torch.no_grad()
    def export(self) -> Weights:
        values = {"centre": self.centre, "scale": self.scale, "metric": self.metric()}
        values |= {name: getattr(self, name).exp() for name in ("ageing", "virtual", "doubt")}
        for name, layer in self.named_children():
            assert isinstance(layer, nn.Linear)
            rows = [layer.weight.T] if layer.bias is None else [layer.weight.T, layer.bias[None]]
            values[name] = torch.cat(rows).squeeze()
        return new(Weights, **{name: value.numpy() for name, value in values.items()})
