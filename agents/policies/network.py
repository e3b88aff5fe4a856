"""A policy's network in compiled code, one observation at a time.

It works in one array of values: the inputs, then the recurrent state, then each layer's outputs.
"""

import numpy as np

from retro_env.agents.policies.activations import sigmoid, tanh
from retro_env.agents.policies.policy import (
    GATES,
    MAX_LAYERS,
    MAX_STATE,
    MAX_UNITS,
    MAX_WEIGHTS,
    Policy,
)
from retro_env.jit.arithmetic import clamp, fma, maximum
from retro_env.jit.decorators import kernel
from retro_env.jit.lanes import F32_LANES, broadcast, load, store
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array, Record, array, f32

KINDS = ("linear", "tanh", "relu", "gru", "lstm")
LINEAR, TANH, RELU, GRU, LSTM = range(len(KINDS))
STREAMS = 4  # independent sums, which hide the latency of each multiply-add
STATE, OUTPUTS = MAX_UNITS, MAX_UNITS + MAX_STATE  # where they start among the values
VALUES = OUTPUTS + MAX_LAYERS * MAX_UNITS + 6 * MAX_STATE  # a GRU has six gates' for each unit
PADDING = (MAX_LAYERS + 1) * MAX_UNITS * (F32_LANES + STREAMS)
value_space = scratch(np.float32, VALUES)


class Layer(Record):
    """A matrix product, or a recurrent cell on its gates. Places are among the values."""

    source: int
    inputs: int
    target: int
    outputs: int
    kind: int
    adds: bool  # to what an earlier layer left at the target


class Network(Record):
    # In the order of use: for every F32_LANES outputs, their biases, then their weights by input.
    weights: list[float] = array(f32, MAX_WEIGHTS + PADDING)
    lows: list[float] = array(f32, MAX_UNITS)
    highs: list[float] = array(f32, MAX_UNITS)
    inputs: int
    state_size: int
    layer_count: int
    layers: list[Layer] = array(Layer, 3 * MAX_LAYERS)


@kernel
def run_dense(layer: Layer, weights: Array, place: int, values: Array) -> int:
    """Its weights start at `place`. Returns where they end."""
    inputs = values[layer.source :]
    for unit in range(layer.target, layer.target + layer.outputs, F32_LANES):
        first, second = load(weights, place), load(values, unit) if layer.adds else broadcast(0.0)
        third = fourth = broadcast(0.0)
        place += F32_LANES
        for i in range(np.uint32(layer.inputs // STREAMS)):  # unsigned: no wrap-around to test
            first = fma(load(weights, place), inputs[STREAMS * i], first)
            second = fma(load(weights, place + F32_LANES), inputs[STREAMS * i + 1], second)
            third = fma(load(weights, place + 2 * F32_LANES), inputs[STREAMS * i + 2], third)
            fourth = fma(load(weights, place + 3 * F32_LANES), inputs[STREAMS * i + 3], fourth)
            place += STREAMS * F32_LANES
        sums = (first + second) + (third + fourth)
        if layer.kind == TANH:
            sums = tanh(sums)
        elif layer.kind == RELU:
            sums = maximum(sums, 0.0)
        store(values, unit, sums)
    return place


@kernel
def run_gru(layer: Layer, values: Array) -> None:
    """The source has the reset, update and new gates from the input, then those from the state."""
    size = layer.outputs
    for unit in range(0, size, F32_LANES):
        gate, state = layer.source + unit, layer.target + unit
        reset = sigmoid(load(values, gate) + load(values, gate + 3 * size))
        update = sigmoid(load(values, gate + size) + load(values, gate + 4 * size))
        new = tanh(fma(reset, load(values, gate + 5 * size), load(values, gate + 2 * size)))
        store(values, state, fma(update, load(values, state) - new, new))


@kernel
def run_lstm(layer: Layer, values: Array) -> None:
    """The source has the input, forget, cell and output gates. The cell follows the output."""
    size = layer.outputs
    for unit in range(0, size, F32_LANES):
        gate, state = layer.source + unit, layer.target + unit
        new = sigmoid(load(values, gate)) * tanh(load(values, gate + 2 * size))
        cell = fma(sigmoid(load(values, gate + size)), load(values, state + size), new)
        store(values, state + size, cell)
        store(values, state, sigmoid(load(values, gate + 3 * size)) * tanh(cell))


@kernel
def infer(network: Network, values: Array) -> int:
    """Run on the inputs and the state in `values`. Returns where the outputs lie in them."""
    for i in range(0, network.inputs, F32_LANES):
        store(values, i, clamp(load(values, i), load(network.lows, i), load(network.highs, i)))
    place = 0
    for number in range(network.layer_count):
        layer = network.layers[number]
        if layer.kind == GRU:
            run_gru(layer, values)
        elif layer.kind == LSTM:
            run_lstm(layer, values)
        else:
            place = run_dense(layer, network.weights, place, values)
    return network.layers[network.layer_count - 1].target


class _Layout:
    """The layers and weights of a Network, as they are added."""

    def __init__(self) -> None:
        self.layers: list[tuple[int, ...]] = []
        self.blocks: list[Array] = []
        self.free, self.free_state = OUTPUTS, STATE

    def dense(
        self, weight: Array, bias: Array, source: int, kind: int, onto: int = 0, gates: int = 1
    ) -> int:
        """Returns the place of its outputs. With `onto`, they are added to those there."""
        rows = np.column_stack([bias, weight]).reshape(gates, len(bias) // gates, -1)
        missing = -rows.shape[1] % F32_LANES, -weight.shape[1] % STREAMS
        rows = np.concatenate(np.pad(rows, [(0, 0), (0, missing[0]), (0, missing[1])]))
        target = onto or self.free
        self.layers.append((source, rows.shape[1] - 1, target, len(rows), kind, bool(onto)))
        self.blocks.append(rows.reshape(-1, F32_LANES, rows.shape[1]).swapaxes(1, 2).ravel())
        self.free = target + len(rows)
        return target

    def cell(self, policy: Policy, number: int, source: int) -> int:
        name, state = policy.kinds[number], self.free_state
        gates, kind = GATES[name], KINDS.index(name)
        weight, bias = policy.weights[number], policy.biases[number]
        first = self.dense(weight, bias, source, LINEAR, gates=gates)
        size = (self.free - first) // gates
        self.dense(*policy.recurrent[number], state, LINEAR, first if kind == LSTM else 0, gates)
        self.layers.append((first, 0, state, size, kind, False))
        self.free_state += 2 * size if kind == LSTM else size
        return state


def install(network: Network, policy: Policy) -> None:
    """Lay a policy's numbers out in `network`, replacing any that were there."""
    layout, source, onto = _Layout(), 0, 0
    for number, kind in enumerate(policy.kinds):
        if kind in GATES:
            source = layout.cell(policy, number, source)
        else:
            weight, bias = policy.weights[number], policy.biases[number]
            source = layout.dense(weight, bias, source, KINDS.index(kind))
    if policy.shortcut is not None:
        unused = int(policy.shortcut.any(0).argmax()) // STREAMS * STREAMS
        onto = layout.dense(policy.shortcut[:, unused:], 0 * policy.biases[-1], unused, LINEAR)
    last = TANH if policy.about.squash else LINEAR
    layout.dense(policy.weights[-1], policy.biases[-1], source, last, onto)

    flat, inputs = np.concatenate(layout.blocks), policy.weights[0].shape[1]
    if layout.free_state > OUTPUTS or len(flat) > len(network.weights):
        raise ValueError(
            f"This policy's recurrent layers are too large: they hold {MAX_STATE} numbers."
        )
    network.weights[: len(flat)], network.layer_count = flat, len(layout.layers)
    network.layers[: len(layout.layers)] = layout.layers  # type: ignore[assignment]
    network.inputs, network.state_size = inputs, layout.free_state - STATE
    limits = np.zeros((2, MAX_UNITS))
    limits[:, :inputs] = [[-1.0], [1.0]] if policy.limits is None else policy.limits
    network.lows[:], network.highs[:] = limits
