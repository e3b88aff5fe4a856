"""A tanh network in compiled code, on a tile of samples that fits a core's own cache.

Torch needs the GIL between its operations, so threads would mostly wait for each other. As in
`kernels.py`, a matrix has a row for each unit and a column for each sample.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retro_env.jit.arithmetic import fma, minimum
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, broadcast, load, store
from retro_env.jit.memory import address_of, prefetch
from retro_env.jit.records import Array, aligned_bytes
from retro_env.training.rl.fast.kernels import activate, tanh_backward

TILE = 64
PREFETCHED = 8  # rows ahead, since a minibatch's lie anywhere
Arrays = tuple[Array, ...]


class Layers(NamedTuple):
    """A network's parameters, or their gradients."""

    weights: Arrays
    biases: Arrays


class Room(NamedTuple):
    """What one thread needs in order to run a network."""

    units: Arrays  # the inputs, then each layer's outputs
    turned: Arrays  # each layer's inputs, with a row for each sample
    below: Array
    sums: Array


def matrix(rows: int, columns: int) -> Array:
    """Of zeros, with its rows padded to whole vectors."""
    columns += -columns % F32_LANES
    space = aligned_bytes(1, 4 * rows * columns)[0].view(np.float32)
    return space[: rows * columns].reshape(rows, columns)


def room_for(weights: Sequence[Array]) -> Room:
    sizes = [weights[0].shape[1], *map(len, weights)]
    units = tuple(matrix(size, TILE) for size in sizes)
    turned = tuple(matrix(TILE, size) for size in sizes[:-1])
    return Room(units, turned, matrix(max(sizes), TILE), matrix(1, max(sizes))[0])


@routine
def multiply(left: Array, right: Array, out: Array, add: bool) -> None:
    """Set `out` to `left @ right`, or add that. Four rows at a time share each load."""
    last, width = len(out) - 1, right.shape[1]
    for row in range(0, len(out), 4):
        rows = row, minimum(row + 1, last), minimum(row + 2, last), minimum(row + 3, last)
        a, b, c, d = left[rows[0]], left[rows[1]], left[rows[2]], left[rows[3]]
        for column in range(0, width, F32_LANES):
            first = second = third = fourth = broadcast(0.0)
            if add:
                first, second = load(out[rows[0]], column), load(out[rows[1]], column)
                third, fourth = load(out[rows[2]], column), load(out[rows[3]], column)
            for inner in range(np.uint32(len(right))):  # unsigned: no wrap-around to test
                values = load(right, inner * width + column)
                first, second = fma(values, a[inner], first), fma(values, b[inner], second)
                third, fourth = fma(values, c[inner], third), fma(values, d[inner], fourth)
            for index, sums in enumerate((first, second, third, fourth)):
                store(out[rows[index]], column, sums)


@kernel
def row_at(rows: Array, start: int, column: int) -> np.uint64:
    """The last tile is filled up with the last row."""
    return np.uint64(rows[minimum(start + column, len(rows) - 1)])


@routine
def take_inputs(observations: Array, rows: Array, start: int, inputs: Array) -> None:
    for column in range(TILE):
        coming = observations[row_at(rows, start, column + PREFETCHED)]
        for index in range(0, len(coming), F32_LANES):
            prefetch(address_of(coming[index:]))
        observation = observations[row_at(rows, start, column)]
        for index in range(len(inputs)):
            inputs[index, column] = observation[index]


@routine
def forward(layers: Layers, room: Room, outputs: Array) -> None:
    """From the inputs in `room` to as many of the first outputs as `outputs` has rows."""
    last = len(layers.weights) - 1
    for index in range(last + 1):
        out = outputs if index == last else room.units[index + 1]
        multiply(layers.weights[index], room.units[index], out, False)
        activate(out, layers.biases[index], index < last)


@routine
def backward(layers: Layers, room: Room, gradient: Array, totals: Layers) -> None:
    """Add the parameters' gradients to `totals`, from the outputs'. This uses the units up."""
    for row in range(len(gradient)):
        room.sums[row] = gradient[row].sum()
    for index in range(len(layers.weights) - 1, -1, -1):
        units, turned = room.units[index], room.turned[index]
        for row in range(len(gradient)):
            totals.biases[index][row] += room.sums[row]
        for row in range(len(units)):
            for column in range(TILE):
                turned[column, row] = units[row, column]
        multiply(gradient, turned, totals.weights[index][: len(gradient)], True)
        if index:
            multiply(layers.weights[index].T, gradient, room.below[: len(units)], False)
            tanh_backward(units, room.below, room.sums)
            gradient = units
