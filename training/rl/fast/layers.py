"""Tanh networks with hand-written gradients, each one node of torch's autograd graph.

Matrices hold a column for each sample, and the batch is a multiple of F32_LANES.
"""

from collections.abc import Sequence
from itertools import pairwise, starmap
from typing import Any

import numpy as np
import torch
from torch import Tensor

from retro_env.jit.records import Array
from retro_env.training.rl.fast import kernels


class Scratch:
    """Lends out matrices. Fresh ones would cost more in page faults than the arithmetic does."""

    def __init__(self) -> None:
        self._free: dict[tuple[int, ...], list[Tensor]] = {}

    def take(self, *shape: int) -> Tensor:
        free = self._free.get(shape)
        return free.pop() if free else torch.empty(shape)

    def give_back(self, *matrices: Tensor) -> None:
        if len(self._free) > 32:  # batch sizes that keep changing must not pile up
            self._free.clear()
        for matrix in matrices:
            self._free.setdefault(matrix.shape, []).append(matrix)


class Pass:
    """One run of a network, whose `parameters` are each layer's weight and bias in turn."""

    def __init__(self, inputs: Tensor, parameters: Sequence[Tensor], scratch: Scratch) -> None:
        self.inputs, self.parameters, self.scratch = inputs, parameters, scratch
        layers = [inputs.T]
        for i in range(0, len(parameters), 2):
            weight, bias = parameters[i : i + 2]
            space = scratch.take(weight.shape[0], inputs.shape[0])
            layers.append(torch.mm(weight, layers[-1], out=space))
            kernels.activate(layers[-1].numpy(), bias.numpy(), i + 2 < len(parameters))
        _, *self.hidden, self.outputs = layers

    def finish(self) -> Tensor:
        self.scratch.give_back(*self.hidden)
        return self.outputs

    def differentiate(self, gradient: Tensor) -> list[Tensor]:
        """The parameters' gradients from that of the outputs. This uses the pass up."""
        gradients, by_bias = [], gradient.sum(1)
        for units, weight in zip(self.hidden[::-1], self.parameters[-2:0:-2], strict=True):
            gradients += [by_bias, gradient @ units.T]
            below = torch.mm(weight.T, gradient, out=self.scratch.take(*units.shape))
            gradient, by_bias = units, torch.empty(len(units))
            kernels.tanh_backward(units.numpy(), below.numpy(), by_bias.numpy())
            self.scratch.give_back(below)
        gradients += [by_bias, gradient @ self.inputs]
        self.finish()
        return gradients[::-1]


class Heads:
    """Every head's softmax at once, for which SB3 would build one distribution object each.

    It takes `logits` over. Actions and results have a row for each head.
    """

    def __init__(self, logits: Tensor, edges: Array, scratch: Scratch) -> None:
        self.logits, self.probs, self.scratch = logits, scratch.take(*logits.shape), scratch
        self.arrays = logits.numpy(), edges, self.probs.numpy()
        totals, self.means = np.empty((2, len(edges) - 1, logits.shape[1]), np.float32)
        kernels.softmax(*self.arrays, totals, self.means)
        self.log_totals = np.log(totals)

    def sample(self) -> Array:
        actions = torch.rand(self.means.shape).numpy()
        kernels.sample(self.arrays[2], self.arrays[1], actions)
        return actions

    def log_probs(self, actions: Array) -> Array:
        chosen = np.empty_like(actions)
        if not kernels.pick(*self.arrays[:2], actions, chosen):
            raise ValueError("An action lies outside the action space.")
        return chosen - self.log_totals

    def entropies(self, anchor: Array | None) -> Array:
        """With an `anchor`, minus the divergence from it, up to a constant. Call this last."""
        logits, edges, probs = self.arrays
        if anchor is not None:
            logits -= anchor
            for mean, rows in zip(self.means, starmap(slice, pairwise(edges)), strict=True):
                np.einsum("ij,ij->j", probs[rows], logits[rows], out=mean)
        return self.log_totals - self.means

    def finish(self) -> None:
        self.scratch.give_back(self.logits, self.probs)


class Network(torch.autograd.Function):
    """A row of outputs for each row of inputs."""

    @staticmethod
    def forward(ctx: Any, scratch: Scratch, inputs: Tensor, *parameters: Tensor) -> Tensor:
        run = Pass(inputs, parameters, scratch)
        ctx.kept = [run]
        return run.outputs.T

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *ctx.kept.pop().differentiate(gradient.T)


class Choices(torch.autograd.Function):
    """The log-probability and the entropy, summed over the heads by their `relevance`."""

    @staticmethod
    def forward(ctx: Any, actor: Any, *parameters: Tensor) -> tuple[Tensor, Tensor]:
        _, heads, actions, relevance, anchor = actor
        results = heads.log_probs(actions), heads.entropies(anchor)
        log_prob, entropy = (torch.from_numpy((result * relevance).sum(0)) for result in results)
        ctx.kept = [actor]
        return log_prob, entropy

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        run, heads, actions, relevance, _ = ctx.kept.pop()
        by_log_prob, by_entropy = (
            np.ascontiguousarray(gradient.numpy() * relevance) for gradient in upstream
        )
        logits, edges, probs = heads.arrays
        kernels.softmax_backward(
            logits, edges, probs, heads.means, actions, by_log_prob, by_entropy
        )
        gradients = run.differentiate(heads.logits)
        heads.finish()
        return None, *gradients
