"""The danger model's forward pass. `retro_env.training.grandmaster.model` is the same in torch."""

import numpy as np

from retro_env.agents.grandmaster.bins import BINS, HEAD_ON_BIN, LAST_PLACE
from retro_env.agents.grandmaster.danger import state
from retro_env.agents.grandmaster.danger.state import (
    FEATURES,
    HEADS,
    HIDDEN,
    MODELS,
    NEIGHBOURS,
    TAPS,
    VOTING_MODELS,
    Evidence,
    Weights,
)
from retro_env.agents.guns.learned.network import SMALL_VOTE, dense, positive
from retro_env.agents.guns.learned.state import EDGE, FURTHEST
from retro_env.agents.neighbours.density import gaussian
from retro_env.jit.arithmetic import clamp, fma, maximum, sqrt, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, broadcast, lane_sum, load, store
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array

OFFSETS = np.arange(BINS, dtype=np.float32) - np.float32(HEAD_ON_BIN)
RAMP_SCALE = 0.25  # of the GuessFactor, to match the votes; the second ramp rises from EDGE
PADDING = TAPS // 2
tally_space = scratch(np.float32, BINS + F32_LANES)
vote_space = scratch(np.float32, HEADS, NEIGHBOURS)
gating_space, gate_space = scratch(np.float32, state.GATING), scratch(np.float32, state.GATES)
input_space = scratch(np.float32, MODELS + 1, F32_LANES)


@kernel
def clear_tally(tally: Array) -> None:
    for start in range(0, len(tally), F32_LANES):
        store(tally, start, broadcast(0.0))


@kernel
def cast_vote(tally: Array, place: float, weight: float) -> None:
    """Share a weight between the two nearest bins."""
    place = clamp(place, 0.0, LAST_PLACE)
    below, upper = int(place) + PADDING, weight * (place - int(place))
    tally[below] += weight - upper
    tally[below + 1] += upper


@routine
def smooth_votes(weights: Weights, model: int, tally: Array, scale: float, rows: Array) -> None:
    for start in range(0, BINS, F32_LANES):
        share = broadcast(0.0)
        for tap in range(TAPS):
            share = fma(load(tally, start + tap), weights.taps[model, tap], share)
        store(rows, model * BINS + start, sqrt(fma(share, scale, SMALL_VOTE)))


@routine
def model_log(weights: Weights, evidence: Evidence, log: int, rows: Array) -> None:
    """The rows of one log's models."""
    neighbours, votes, tally = evidence.logs[log], vote_space(), tally_space()
    for start in range(0, NEIGHBOURS, F32_LANES):
        for head in range(HEADS):
            metric = weights.metric[log * HEADS + head]
            root = fma(load(neighbours.age, start), metric[FEATURES], 1.0)
            for row in range(FEATURES):
                feature = load(neighbours.features, row * NEIGHBOURS + start)
                gap = fma(feature, 1.0 / 255.0, -evidence.features[row])
                root = fma(gap * gap, metric[row], root)
            weight = load(neighbours.known, start) / ((root * root) * (root * root))
            store(votes, head * NEIGHBOURS + start, weight)
    for head in range(HEADS):
        places = neighbours.classic if head < state.CLASSIC_HEADS else neighbours.precise
        model = log * HEADS + head
        mass = float(weights.doubt[model])
        clear_tally(tally)
        for index in range(NEIGHBOURS):
            cast_vote(tally, places[index], votes[head * NEIGHBOURS + index])
            mass += votes[head * NEIGHBOURS + index]
        smooth_votes(weights, model, tally, 1.0 / mass, rows)


@routine
def model_simple_guns(weights: Weights, evidence: Evidence, rows: Array) -> None:
    """Their rows, and the ramps."""
    tally = tally_space()
    for gun in range(state.SIMPLE_GUNS):
        clear_tally(tally)
        cast_vote(tally, evidence.simple[gun], 1.0)
        smooth_votes(weights, state.FIRST_SIMPLE + gun, tally, 1.0, rows)
    for start in range(0, BINS, F32_LANES):
        offset = load(OFFSETS, start)
        factor = offset / where(offset > 0.0, evidence.forward_mea, evidence.reverse_mea)
        factor = clamp(factor, -FURTHEST, FURTHEST)
        store(rows, VOTING_MODELS * BINS + start, factor * RAMP_SCALE)
        store(rows, (VOTING_MODELS + 1) * BINS + start, maximum(abs(factor) - EDGE, 0.0))


@routine
def combine(weights: Weights, evidence: Evidence, rows: Array, density: Array) -> None:
    """The chance that the bullet is in each bin."""
    gating, gates, inputs = gating_space(), gate_space(), input_space()
    for column in range(0, state.GATING, F32_LANES):
        store(gating, column, maximum(dense(evidence.context, weights.gating_in, column), 0.0))
    for column in range(0, state.GATES, F32_LANES):
        gate = dense(gating, weights.gating_out, column)
        store(gates, column, positive(gate) if column >= state.TRUST else gate)
    for start in range(0, BINS, F32_LANES):
        logit = load(gates, state.PRIOR + start)
        store(inputs, MODELS * F32_LANES, logit)
        for model in range(MODELS):
            value = load(rows, model * BINS + start) * gates[state.TRUST + model]
            store(inputs, model * F32_LANES, value)
            logit += value
        for unit in range(HIDDEN):
            hidden = broadcast(gates[state.HIDDEN_BIAS + unit])
            for model in range(MODELS + 1):
                weight = weights.output_in[unit, model]
                hidden = fma(load(inputs, model * F32_LANES), weight, hidden)
            logit = fma(maximum(hidden, 0.0), weights.output_out[unit], logit)
        store(density, start, logit)
    softmax(density)


@kernel
def softmax(values: Array) -> None:
    most, mass = -np.inf, 0.0
    for index in range(BINS):
        most = maximum(most, values[index])
    for start in range(0, BINS, F32_LANES):
        store(values, start, gaussian(2.0 * (most - load(values, start))))
        mass += lane_sum(load(values, start))
    for start in range(0, BINS, F32_LANES):
        store(values, start, load(values, start) * (1.0 / mass))
