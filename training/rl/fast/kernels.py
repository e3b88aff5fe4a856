"""The element-wise work of a policy network, fused and vectorised.

Arrays hold one row for each unit and one column for each sample, so every inner loop runs along
the batch, however few options an action head has. The batch is a multiple of F32_LANES. Head h owns
the rows from `edges[h]` to `edges[h + 1]`.
"""

import numpy as np

from retro_env.agents.policies.activations import exp, tanh
from retro_env.jit.arithmetic import maximum, where
from retro_env.jit.decorators import entry
from retro_env.jit.lanes import F32_LANES, broadcast, lane_sum, load, store
from retro_env.jit.records import Array


@entry
def activate(units: Array, bias: Array, hidden: bool) -> None:
    """Add the bias and, in a hidden layer, apply tanh."""
    batch = units.shape[1]
    for row in range(len(units)):
        shift = broadcast(bias[row])
        for i in range(row * batch, (row + 1) * batch, F32_LANES):
            sums = load(units, i) + shift
            store(units, i, tanh(sums) if hidden else sums)


@entry
def tanh_backward(units: Array, gradient: Array, bias_gradient: Array) -> None:
    """Replace `units` by their `gradient` carried back through tanh; sum that for the bias."""
    batch = units.shape[1]
    for row in range(len(units)):
        sums = broadcast(0.0)
        for i in range(row * batch, (row + 1) * batch, F32_LANES):
            below = load(gradient, i) * (1.0 - load(units, i) * load(units, i))
            store(units, i, below)
            sums += below
        bias_gradient[row] = lane_sum(sums)


@entry
def softmax(logits: Array, edges: Array, probs: Array, totals: Array, means: Array) -> None:
    """Shift each head's `logits` to peak at 0, and give their probabilities.

    `totals` gets the sum of their exponentials, and `means` their expected value.
    """
    batch = logits.shape[1]
    for head in range(len(edges) - 1):
        for column in range(0, batch, F32_LANES):
            first, end = edges[head] * batch + column, edges[head + 1] * batch
            top, sums, weighted = load(logits, first), broadcast(0.0), broadcast(0.0)
            for i in range(first, end, batch):
                top = maximum(top, load(logits, i))
            for i in range(first, end, batch):
                shifted = load(logits, i) - top
                odds = exp(shifted)
                store(logits, i, shifted)
                store(probs, i, odds)
                sums, weighted = sums + odds, weighted + odds * shifted
            scale = 1.0 / sums
            for i in range(first, end, batch):
                store(probs, i, load(probs, i) * scale)
            store(totals, head * batch + column, sums)
            store(means, head * batch + column, weighted * scale)


@entry
def sample(probs: Array, edges: Array, draws: Array) -> None:
    """Turn uniform `draws` into actions, by inverting each head's cumulative distribution."""
    batch = probs.shape[1]
    for head in range(len(edges) - 1):
        for column in range(0, batch, F32_LANES):
            draw, action = load(draws, head * batch + column), broadcast(0.0)
            for row in range(edges[head], edges[head + 1] - 1):
                draw -= load(probs, row * batch + column)
                action += where(draw >= 0.0, 1.0, 0.0)
            store(draws, head * batch + column, action)


@entry
def pick(logits: Array, edges: Array, actions: Array, chosen: Array) -> bool:
    """Each action's logit. Returns whether all the actions are in range."""
    for head in range(len(edges) - 1):
        options = np.float32(edges[head + 1] - edges[head])
        for column in range(logits.shape[1]):
            if not 0.0 <= actions[head, column] < options:
                return False
            chosen[head, column] = logits[edges[head] + int(actions[head, column]), column]
    return True


@entry
def softmax_backward(
    logits: Array,
    edges: Array,
    probs: Array,
    means: Array,
    actions: Array,
    by_log_prob: Array,
    by_entropy: Array,
) -> None:
    """Replace `logits` by their gradient, given that of each head's log-probability and entropy."""
    batch = logits.shape[1]
    for head in range(len(edges) - 1):
        for row in range(edges[head], edges[head + 1]):
            option = broadcast(row - edges[head])
            for column in range(0, batch, F32_LANES):
                i, j = row * batch + column, head * batch + column
                prob, taken = load(probs, i), where(load(actions, j) == option, 1.0, 0.0)
                spreading = load(by_entropy, j) * prob * (load(logits, i) - load(means, j))
                store(logits, i, load(by_log_prob, j) * (taken - prob) - spreading)
