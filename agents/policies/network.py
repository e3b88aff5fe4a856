"""A policy's network in compiled code, one observation at a time."""

import numpy as np

from retro_env.agents.policies.activations import tanh
from retro_env.agents.policies.policy import MAX_LAYERS, MAX_UNITS, MAX_WEIGHTS, Policy
from retro_env.jit.arithmetic import clamp, fma, maximum
from retro_env.jit.decorators import kernel
from retro_env.jit.lanes import F32_LANES, broadcast, load, store
from retro_env.jit.records import Array, Record, array, f32
from retro_env.spaces.observation import COUNT

LINEAR, TANH, RELU = range(3)
STREAMS = 4  # independent sums, which hide the latency of each multiply-add
INPUTS = COUNT + -COUNT % F32_LANES
VALUES = INPUTS + MAX_LAYERS * MAX_UNITS  # the observation, then each layer's outputs
PADDING = (MAX_LAYERS + 1) * MAX_UNITS * (F32_LANES + STREAMS)


class Layer(Record):
    """`source` and `target` are places among the values."""

    source: int
    inputs: int
    target: int
    outputs: int
    activation: int
    adds: bool  # to what an earlier layer left at the target


class Network(Record):
    # In the order of use: for every F32_LANES outputs, their biases, then their weights by input.
    weights: list[float] = array(f32, MAX_WEIGHTS + PADDING)
    lows: list[float] = array(f32, INPUTS)
    highs: list[float] = array(f32, INPUTS)
    layer_count: int
    layers: list[Layer] = array(Layer, MAX_LAYERS + 1)


@kernel
def infer(network: Network, values: Array) -> int:
    """Run on the observation at the start of `values`. Returns where the outputs lie in them."""
    weights, place = network.weights, 0
    for i in range(0, INPUTS, F32_LANES):
        store(values, i, clamp(load(values, i), load(network.lows, i), load(network.highs, i)))
    for number in range(network.layer_count):
        layer = network.layers[number]
        inputs = values[layer.source :]
        for unit in range(layer.target, layer.target + layer.outputs, F32_LANES):
            first, second = (
                load(weights, place),
                load(values, unit) if layer.adds else broadcast(0.0),
            )
            third = fourth = broadcast(0.0)
            place += F32_LANES
            for i in range(np.uint32(layer.inputs // STREAMS)):  # unsigned: no wrap-around to test
                first = fma(load(weights, place), inputs[STREAMS * i], first)
                second = fma(load(weights, place + F32_LANES), inputs[STREAMS * i + 1], second)
                third = fma(load(weights, place + 2 * F32_LANES), inputs[STREAMS * i + 2], third)
                fourth = fma(load(weights, place + 3 * F32_LANES), inputs[STREAMS * i + 3], fourth)
                place += STREAMS * F32_LANES
            sums = (first + second) + (third + fourth)
            if layer.activation == TANH:
                sums = tanh(sums)
            elif layer.activation == RELU:
                sums = maximum(sums, 0.0)
            store(values, unit, sums)
    return network.layers[network.layer_count - 1].target


def install(network: Network, policy: Policy) -> None:
    """Lay a policy's numbers out in `network`, replacing any that were there."""
    blocks: list[Array] = []

    def add(weight: Array, bias: Array, *fields: int) -> int:
        source, target, activation, adds = fields
        weight = np.pad(weight, [(0, -len(weight) % F32_LANES), (0, -weight.shape[1] % STREAMS)])
        rows = np.column_stack([np.pad(bias, (0, -len(bias) % F32_LANES)), weight])
        layer = source, weight.shape[1], target, len(weight), activation, adds
        network.layers[len(blocks)] = layer  # type: ignore[call-overload]
        blocks.append(rows.reshape(-1, F32_LANES, rows.shape[1]).swapaxes(1, 2).ravel())
        return target + len(weight)

    hidden = TANH if policy.about.activation == "tanh" else RELU
    last = TANH if policy.about.squash else LINEAR
    source, target = 0, INPUTS
    for weight, bias in zip(policy.weights[:-1], policy.biases[:-1], strict=True):
        source, target = target, add(weight, bias, source, target, hidden, False)
    if policy.shortcut is not None:
        unused = int(policy.shortcut.any(0).argmax()) // STREAMS * STREAMS
        add(policy.shortcut[:, unused:], 0 * policy.biases[-1], unused, target, LINEAR, False)
    add(policy.weights[-1], policy.biases[-1], source, target, last, policy.shortcut is not None)

    flat, inputs = np.concatenate(blocks), policy.weights[0].shape[1]
    network.weights[: len(flat)], network.layer_count = flat, len(blocks)
    limits = np.zeros((2, INPUTS))
    limits[:, :inputs] = [[-1.0], [1.0]] if policy.limits is None else policy.limits
    network.lows[:], network.highs[:] = limits
