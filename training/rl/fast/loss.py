"""PPO's steps for discrete actions, each as one compiled call over any number of samples."""

import math
from typing import NamedTuple

from retro_env.jit.arithmetic import clamp, maximum, minimum
from retro_env.jit.decorators import entry, routine
from retro_env.jit.records import Array
from retro_env.training.rl.fast import kernels
from retro_env.training.rl.fast.tiles import (
    TILE,
    Layers,
    Room,
    backward,
    forward,
    row_at,
    take_inputs,
)

FIGURES = ("policy_gradient_loss", "entropy_loss", "approx_kl", "clip_fraction", "value_loss")
POLICY_LOSS, ENTROPY_LOSS, DIVERGENCE, CLIPPED, VALUE_LOSS = range(len(FIGURES))


class Samples(NamedTuple):
    """A row of each for each sample. Only its first so many `heads` count."""

    observations: Array
    actions: Array
    heads: Array
    log_probs: Array
    advantages: Array
    returns: Array


class Objective(NamedTuple):
    mean: float  # of the advantages
    std: float
    clip_range: float
    ent_coef: float
    vf_coef: float


class HeadRoom(NamedTuple):
    """The arguments of `kernels.py`'s softmax and its gradient, for one tile."""

    probs: Array
    totals: Array
    means: Array
    actions: Array
    chosen: Array
    by_log_prob: Array
    by_entropy: Array


@entry
def draw(
    actor: Layers, room: Room, heads: HeadRoom, edges: Array, samples: Samples, rows: Array
) -> None:
    """Turn the uniform numbers in the samples' `actions` into actions, and fill in `log_probs`."""
    for start in range(0, len(rows), TILE):
        take_inputs(samples.observations, rows, start, room.units[0])
        take_inputs(samples.actions, rows, start, heads.actions)
        logits = room.units[-1]
        forward(actor, room, logits)
        kernels.softmax(logits, edges, heads.probs, heads.totals, heads.means)
        kernels.sample(heads.probs, edges, heads.actions)
        kernels.pick(logits, edges, heads.actions, heads.chosen)
        for column, row in enumerate(rows[start : start + TILE]):
            for head in range(len(edges) - 1):
                samples.actions[row, head] = heads.actions[head, column]
            samples.log_probs[row] = log_prob_and_entropy(heads, column, samples.heads[row])[0]


@routine
def log_prob_and_entropy(heads: HeadRoom, column: int, count: int) -> tuple[float, float]:
    """Of a sample's first `count` heads together."""
    total, chosen, mean = 1.0, 0.0, 0.0
    for head in range(count):
        total *= heads.totals[head, column]
        chosen, mean = chosen + heads.chosen[head, column], mean + heads.means[head, column]
    return chosen - math.log(total), math.log(total) - mean


@entry
def value(critic: Layers, room: Room, observations: Array, rows: Array, values: Array) -> None:
    for start in range(0, len(rows), TILE):
        take_inputs(observations, rows, start, room.units[0])
        forward(critic, room, room.units[-1])
        for column, row in enumerate(rows[start : start + TILE]):
            values[row] = room.units[-1][0, column]


@entry
def differentiate_actor(
    actor: Layers,
    room: Room,
    heads: HeadRoom,
    edges: Array,
    samples: Samples,
    rows: Array,
    objective: Objective,
    totals: Layers,
    figures: Array,
) -> None:
    """Add these samples' gradients to `totals`, and their FIGURES to `figures`."""
    for start in range(0, len(rows), TILE):
        tile, used = rows[start : start + TILE], 1
        for row in tile:
            used = maximum(used, samples.heads[row])
        take_inputs(samples.observations, rows, start, room.units[0])
        take_inputs(samples.actions, rows, start, heads.actions)
        logits, bounds = room.units[-1][: edges[used]], edges[: used + 1]
        forward(actor, room, logits)
        kernels.softmax(logits, bounds, heads.probs, heads.totals, heads.means)
        kernels.pick(logits, bounds, heads.actions, heads.chosen)
        heads.by_log_prob[:] = heads.by_entropy[:] = 0.0
        for column, row in enumerate(tile):
            log_prob, entropy = log_prob_and_entropy(heads, column, samples.heads[row])
            log_ratio = log_prob - samples.log_probs[row]
            advantage = (samples.advantages[row] - objective.mean) / objective.std
            ratio = math.exp(log_ratio)
            bounded = clamp(ratio, 1.0 - objective.clip_range, 1.0 + objective.clip_range)
            gain, clipped_gain = advantage * ratio, advantage * bounded
            for head in range(samples.heads[row]):
                heads.by_log_prob[head, column] = -gain if gain <= clipped_gain else 0.0
                heads.by_entropy[head, column] = -objective.ent_coef
            figures[POLICY_LOSS] -= minimum(gain, clipped_gain)
            figures[ENTROPY_LOSS] -= entropy
            figures[DIVERGENCE] += ratio - 1.0 - log_ratio
            figures[CLIPPED] += ratio != bounded
        kernels.softmax_backward(
            logits,
            bounds,
            heads.probs,
            heads.means,
            heads.actions,
            heads.by_log_prob,
            heads.by_entropy,
        )
        backward(actor, room, logits, totals)


@entry
def differentiate_critic(
    critic: Layers,
    room: Room,
    samples: Samples,
    rows: Array,
    objective: Objective,
    totals: Layers,
    figures: Array,
) -> None:
    """As `differentiate_actor`."""
    for start in range(0, len(rows), TILE):
        take_inputs(samples.observations, rows, start, room.units[0])
        values = room.units[-1]
        forward(critic, room, values)
        for column in range(TILE):
            error = values[0, column] - samples.returns[row_at(rows, start, column)]
            error *= start + column < len(rows)
            values[0, column] = 2.0 * objective.vf_coef * error
            figures[VALUE_LOSS] += error * error
        backward(critic, room, values, totals)
