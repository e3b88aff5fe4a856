"""The learned gun's forward pass. `retro_env.training.learned_gun.model` is the same in torch."""

import numpy as np

from retro_env.agents.guns.learned import state
from retro_env.agents.guns.learned.state import (
    BINS,
    BLURS,
    EDGE,
    EMBEDDING,
    FEATURES,
    FURTHEST,
    HEAD_ON_BIN,
    HEADS,
    LEVELS,
    NEAR,
    NEIGHBOURS,
    RECENT,
    Evidence,
    Weights,
)
from retro_env.jit.annotations import Floats, Lanes
from retro_env.jit.arithmetic import clamp, fma, maximum, rint, sqrt, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import (
    F32_LANES,
    broadcast,
    lane_sum,
    load,
    load_some,
    store,
    to_f32,
)
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array

Heads = tuple[int, ...]  # a run of lanes
FACTORS, PLAYED = tuple(state.FACTOR_HEADS), tuple(state.PLAYED_HEADS)
SHOTS, HITS = tuple(state.SHOT_HEADS), tuple(state.HIT_HEADS)
NEAR_HEADS = tuple(range(F32_LANES // 2))  # FACTORS and PLAYED, filled up to half a vector
LAST_PLACE = BINS - 1.001
WIDEST_BLUR = float(BLURS.max())
SMALL_VOTE = 1e-3  # keeps the square root's slope finite in training

layer_space = scratch(np.float32, FEATURES + state.EMBEDDER + state.PLANNER)
gap_space = scratch(np.float32, NEIGHBOURS, EMBEDDING)
tally_space = scratch(np.float32, BINS, HEADS)
padded_space = scratch(np.float32, 3 * BINS, HEADS)


@kernel
def dense(inputs: Array, matrix: Array, column: int) -> Lanes:
    """F32_LANES outputs of a layer. Two sums halve the chain of dependent additions."""
    count, stride = matrix.shape[0] - 1, matrix.shape[1]
    even, odd = load(matrix, count * stride + column), broadcast(0.0)
    for row in range(0, count, 2):
        even = fma(load(matrix, row * stride + column), inputs[row], even)
        odd = fma(load(matrix, (row + 1) * stride + column), inputs[row + 1], odd)
    return even + odd


@kernel
def standardise(weights: Weights, features: Array, out: Array) -> None:
    for start in range(0, FEATURES, F32_LANES):
        centred = load(features, start) - load(weights.centre, start)
        store(out, start, centred * load(weights.scale, start))


@routine
def embed(weights: Weights, features: Array, out: Array) -> None:
    """As whole numbers from 0 to 255."""
    layer = layer_space()
    standardise(weights, features, layer)
    for column in range(0, state.EMBEDDER, F32_LANES):
        store(layer, FEATURES + column, maximum(dense(layer, weights.embedder_in, column), 0.0))
    levels = rint(dense(layer, weights.embedder_out, 0) * LEVELS)
    store(out, 0, clamp(levels + 128.0, 0.0, 255.0))


@routine
def make_plan(weights: Weights, evidence: Evidence, plan: Array) -> None:
    inputs, hidden = layer_space(), layer_space()
    standardise(weights, evidence.context, inputs)
    for start in range(FEATURES, state.CONTEXT, F32_LANES):
        store(inputs, start, load(evidence.context, start))
    for column in range(0, state.PLANNER, F32_LANES):
        store(hidden, column, maximum(dense(inputs, weights.planner_in, column), 0.0))
    for column in range(0, state.PLAN, F32_LANES):
        store(plan, column, dense(hidden, weights.planner_out, column))


@kernel
def positive(value: Lanes) -> Lanes:
    """Like exp near 0, and exactly rounded."""
    return value + sqrt(fma(value, value, 1.0))


@kernel
def cast_vote(tally: Array, place: float, weight: Floats, heads: Heads) -> None:
    """Share the weight of these heads between the two nearest bins."""
    place = clamp(place, 0.0, LAST_PLACE)
    start, upper = int(place) * HEADS, weight * to_f32(place - int(place))
    store(tally, start + heads[0], load_some(tally, start, heads) + (weight - upper))
    store(tally, start + HEADS + heads[0], load_some(tally, start + HEADS, heads) + upper)


@kernel
def weigh_some(
    weights: Weights,
    evidence: Evidence,
    plan: Array,
    gaps: Array,
    first: int,
    end: int,
    heads: Heads,
) -> None:
    """Two neighbours at a time, so that each sum need not wait for its last addition."""
    virtual = load_some(weights.virtual, 0, heads)
    ageing = load_some(weights.ageing, 0, heads)
    for index in range(first, end, 2):
        one = fma(ageing, evidence.age[index], virtual * (1.0 - evidence.real[index]))
        other = fma(ageing, evidence.age[index + 1], virtual * (1.0 - evidence.real[index + 1]))
        pair = gaps[index * EMBEDDING :]
        for axis in range(EMBEDDING):
            scales = load_some(weights.metric, axis * HEADS, heads)
            one, other = fma(scales, pair[axis], one), fma(scales, pair[EMBEDDING + axis], other)
        store(pair, heads[0], one)
        store(pair, HEADS + heads[0], other)
    focus = positive(load_some(plan, state.FOCUS, heads))
    for index in range(first, end):
        root = fma(load_some(gaps, index * HEADS, heads), focus, 1.0)
        weight = evidence.known[index] / ((root * root) * (root * root))
        store(gaps, index * HEADS + heads[0], weight)


@routine
def weigh(weights: Weights, evidence: Evidence, plan: Array, gaps: Array) -> None:
    """Turn each neighbour's squared gaps into its weight, in the lanes of the heads that use it."""
    weigh_some(weights, evidence, plan, gaps, 0, NEAR, NEAR_HEADS)
    weigh_some(weights, evidence, plan, gaps, NEAR, NEAR + RECENT, SHOTS)
    weigh_some(weights, evidence, plan, gaps, NEAR + RECENT, NEIGHBOURS, HITS)


@routine
def count_votes(weights: Weights, evidence: Evidence, weighed: Array, votes: Array) -> None:
    """For each bin and head, the root of the weighted share of neighbours that it would hit."""
    blur = load(BLURS, 0)
    reach = int(clamp(evidence.half_width + WIDEST_BLUR, 0.0, BINS - 1.0)) * HEADS
    padded, taps = padded_space(), tally_space()
    tally = padded[reach:]
    for start in range(0, BINS * HEADS + 2 * reach, HEADS):
        store(padded, start, broadcast(0.0))
    for index in range(NEAR):
        weight = load_some(weighed, index * HEADS, FACTORS)
        cast_vote(tally, evidence.place[index], weight, FACTORS)
        played = load_some(weighed, index * HEADS, PLAYED) * evidence.playable[index]
        cast_vote(tally, evidence.played[index], played, PLAYED)
    for first, heads in ((NEAR, SHOTS), (NEAR + RECENT, HITS)):
        for index in range(first, first + RECENT):
            cast_vote(tally, evidence.place[index], load_some(weighed, index * HEADS, heads), heads)
    cast_vote(tally, evidence.circular, to_f32(1.0), (state.CIRCULAR_HEAD,))
    cast_vote(tally, evidence.linear, to_f32(1.0), (state.LINEAR_HEAD,))
    mass = load(weights.doubt, 0)
    for start in range(0, BINS * HEADS, HEADS):
        mass += load(tally, start)

    for gap in range(0, reach + 1, HEADS):
        cover = clamp((blur + (evidence.half_width - gap // HEADS)) / (blur + blur), 0.0, 1.0)
        store(taps, gap, cover / mass)
    for start in range(0, BINS * HEADS, HEADS):
        share = fma(load(tally, start), load(taps, 0), SMALL_VOTE)
        for gap in range(HEADS, reach + 1, HEADS):
            pair = load(padded, reach + start - gap) + load(tally, start + gap)
            share = fma(pair, load(taps, gap), share)
        store(votes, start, sqrt(share))


@routine
def output_layer(
    weights: Weights, evidence: Evidence, plan: Array, votes: Array, logits: Array
) -> None:
    """The log odds of a hit in each bin."""
    inputs, trust = tally_space(), positive(load(plan, state.TRUST))
    for aimed in range(BINS):
        start, offset = aimed * HEADS, float(aimed - HEAD_ON_BIN)
        store(inputs, start, load(votes, start) * trust)
        factor = offset / where(offset >= 0.0, evidence.forward_mea, evidence.reverse_mea)
        factor = clamp(factor, -FURTHEST, FURTHEST)
        inputs[start + state.VOTING_HEADS] = factor
        inputs[start + state.VOTING_HEADS + 1] = maximum(abs(factor) - EDGE, 0.0)
        inputs[start + state.VOTING_HEADS + 2] = plan[state.PRIOR + aimed]
    for aimed in range(0, BINS, 2):  # two at a time, which share each load of the weights
        pair = inputs[aimed * HEADS :]
        one = other = load(plan, state.HIDDEN_BIAS)
        for head in range(HEADS):
            row = load(weights.output_in, head * F32_LANES)
            one, other = fma(row, pair[head], one), fma(row, pair[HEADS + head], other)
        for index, hidden in enumerate((one, other), aimed):
            logits[index] = lane_sum(maximum(hidden, 0.0) * load(weights.output_out, 0))
