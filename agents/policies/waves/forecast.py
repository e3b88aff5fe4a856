"""Attention over a history, which gives a new wave's distribution over the bins.

Each head weighs the entries of one table by a learned distance from the wave's situation, and votes
for their outcomes. A small network adds a prior, and says how much each vote counts, either way.
`training/rl/waves/forecaster.py` is the same function in torch, which trains it.
"""

import math

import numpy as np

from retro_env.agents.policies.activations import exp, tanh
from retro_env.agents.policies.waves.history import (
    BINS,
    BULLETS,
    BYTE,
    CAPACITIES,
    ENTRIES,
    FEATURES,
    OUTCOME,
    SHOTS,
    STARTS,
    VISITS,
    History,
    stored,
)
from retro_env.jit.arithmetic import clamp, fma, maximum, minimum, sqrt, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, LANE_NUMBERS, broadcast, load, store, to_f32
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array, Record, array, f32

TABLES = (VISITS, SHOTS, SHOTS, BULLETS, BULLETS, BULLETS)  # that each head reads
HEADS = len(TABLES)
BLURS = (1.25, 5.0)  # in bins: each head votes once sharply and once broadly
VOTES = HEADS * len(BLURS)
FACTS = FEATURES + 2 + HEADS  # a situation, the shots and hit rate so far, and each head's record
INPUTS, HIDDEN, OUTPUTS = FACTS + HEADS, 64, BINS + F32_LANES
SQUARINGS = 3  # an entry weighs 1 / (1 + its squared distance), squared this many times
FARTHEST = 1000.0  # keeps weights clear of slow denormal numbers
LEAST_WEIGHT = 1e-12  # a head whose entries weigh less than this in all abstains
VOTE_FLOOR = 0.05  # keeps the slope of the square root finite
WEIGHT_SCALE = 0.1  # of the logarithm of a head's total weight, as an input
TALLIES = 4  # neighbours often share a bin, and with one tally each sum would wait for the last

_GAPS = np.subtract.outer(np.arange(BINS), np.arange(BINS))
# Rounded, since the last bits of an exponential depend on the processor.
_BELLS = np.hstack([np.exp(-0.5 * (_GAPS / width) ** 2) / width for width in BLURS])
BLUR = (_BELLS * BINS / math.sqrt(2 * math.pi)).round(4).astype(np.float32)
BLURRED = BLUR.shape[1]

lane_space, tally_space = scratch(np.float32, F32_LANES), scratch(np.float32, TALLIES, BINS)
layer_space, blur_space = scratch(np.float32, OUTPUTS), scratch(np.float32, BLURRED)


class Forecaster(Record):
    """The learned numbers. A layer has a row for each input, and then one of biases."""

    first: Array = array(f32, INPUTS + 1, HIDDEN)
    second: Array = array(f32, HIDDEN + 1, HIDDEN)
    last: Array = array(f32, HIDDEN + 1, OUTPUTS)  # the prior, then the votes' gains
    scales: Array = array(f32, HEADS, FEATURES)
    ageing: list[float] = array(f32, HEADS)  # the squared distance that each later entry adds


class Query(Record):
    """With the history, all that a forecast depends on."""

    counts: list[int] = array(int, len(CAPACITIES))  # of the history at the time
    facts: list[float] = array(f32, FACTS)


class Forecast(Record):
    query: Query
    votes: Array = array(f32, HEADS, BLURRED)  # 1 is as many as chance would give
    below: list[float] = array(f32, BINS + 1)  # the probability of all the bins before each


@kernel
def attend(history: History, weights: Forecaster, head: int, facts: Array, shares: Array) -> float:
    """Fill `shares` with the share of a head's weight in each bin, and return its total weight."""
    table, scales, tally, lanes = TABLES[head], lane_space(), tally_space(), lane_space()
    shifts, size, count = lane_space(), stored(history, table), history.counts[table]
    for row in range(FEATURES):
        scales[row] = weights.scales[head, row] / BYTE
        shifts[row] = -weights.scales[head, row] * facts[row]
    tally[:] = 0.0
    newest = to_f32((count - 1) % CAPACITIES[table])
    for first in range(0, size, F32_LANES):
        entry, numbers = STARTS[table] + first, load(LANE_NUMBERS, 0) + to_f32(first)
        age = newest - numbers + where(numbers > newest, to_f32(size), 0.0)
        square = fma(age, weights.ageing[head], 1.0)
        for row in range(FEATURES):
            gap = fma(load(history.rows, row * ENTRIES + entry), scales[row], shifts[row])
            square = fma(gap, gap, square)
        weight = 1.0 / clamp(square, 1.0, FARTHEST)
        for _ in range(SQUARINGS):
            weight *= weight
        store(lanes, 0, weight)
        # Unsigned indices have no wrap-around to test.
        for lane in range(np.uint64(minimum(size - first, F32_LANES))):
            outcome = history.rows[OUTCOME, np.uint64(entry) + lane]
            start = (lane & np.uint64(TALLIES - 1)) * np.uint64(BINS)
            tally[np.uint64(start + outcome)] += lanes[lane]
    total = LEAST_WEIGHT
    for index in range(BINS):
        shares[index] = tally[index::BINS].sum()
        total += shares[index]
    for index in range(BINS):
        shares[index] /= total
    return total


@kernel
def multiply(matrix: Array, inputs: Array, count: int, outputs: Array) -> None:
    """`inputs[:count] @ matrix`, plus the matrix's next row if it has one."""
    height, width = matrix.shape
    for unit in range(0, width, F32_LANES):
        sums = load(matrix, count * width + unit) if height > count else broadcast(0.0)
        for row in range(count):
            sums = fma(load(matrix, row * width + unit), inputs[row], sums)
        store(outputs, unit, sums)


@kernel
def hidden_layer(matrix: Array, inputs: Array, outputs: Array) -> None:
    multiply(matrix, inputs, len(matrix) - 1, outputs)
    for unit in range(0, HIDDEN, F32_LANES):
        store(outputs, unit, tanh(load(outputs, unit)))


@routine
def make_forecast(history: History, weights: Forecaster, forecast: Forecast) -> None:
    """Complete a forecast whose facts are filled in."""
    query, votes = forecast.query, forecast.votes
    inputs, units, blurred = layer_space(), layer_space(), blur_space()
    for table in range(len(CAPACITIES)):
        query.counts[table] = history.counts[table]
    for index in range(FACTS):
        inputs[index] = 2.0 * query.facts[index] - 1.0
    for head in range(HEADS):
        total = attend(history, weights, head, query.facts, units)
        inputs[FACTS + head] = WEIGHT_SCALE * math.log(total) + 1.0
        multiply(BLUR, units, BINS, blurred)
        for index in range(0, BLURRED, F32_LANES):
            store(votes, head * BLURRED + index, sqrt(load(blurred, index) + VOTE_FLOOR))
    hidden_layer(weights.first, inputs, units)
    hidden_layer(weights.second, units, inputs)
    multiply(weights.last, inputs, HIDDEN, units)
    for index in range(0, BINS, F32_LANES):
        logits = load(units, index)
        for vote in range(VOTES):
            logits = fma(load(votes, vote * BINS + index), units[BINS + vote], logits)
        store(units, index, logits)
    top = units[0]
    for index in range(BINS):
        top = maximum(top, units[index])
    for index in range(0, BINS, F32_LANES):
        store(units, index, exp(load(units, index) - top))
    scale, below = 1.0 / units[:BINS].sum(), 0.0
    for index in range(BINS):
        below += units[index] * scale
        forecast.below[index + 1] = below


@kernel
def chance_below(forecast: Forecast, place: float) -> float:
    index, below = int(place), forecast.below
    return below[index] + (place - index) * (below[index + 1] - below[index])


@kernel
def chance_between(forecast: Forecast, low: float, high: float) -> float:
    return chance_below(forecast, high) - chance_below(forecast, low)
