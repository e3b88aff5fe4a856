"""One thread's share of a policy's compiled work, with the memory that it needs."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from retro_env.jit.records import Array
from retro_env.training.rl.fast import loss
from retro_env.training.rl.fast.loss import FIGURES, HeadRoom, Objective, Samples
from retro_env.training.rl.fast.tiles import TILE, Layers, matrix, room_for


def _layers(arrays: Sequence[Array]) -> Layers:
    return Layers(tuple(arrays[::2]), tuple(arrays[1::2]))


class Worker:
    """`actor` and `critic` are each layer's weight and bias in turn. It sees changes to them."""

    def __init__(self, actor: Sequence[Tensor], critic: Sequence[Tensor], edges: Array) -> None:
        parameters = [each.detach().numpy() for each in (*actor, *critic)]
        self._actor = _layers(parameters[: len(actor)])
        self._critic = _layers(parameters[len(actor) :])
        self._actor_room = room_for(self._actor.weights)
        self._critic_room = room_for(self._critic.weights)
        by_head = (matrix(len(edges) - 1, TILE) for _ in HeadRoom._fields[1:])
        self._heads, self._edges = HeadRoom(matrix(edges[-1], TILE), *by_head), edges

        # The sums lie in one array, so that one operation adds up two workers'.
        padded = [matrix(*np.atleast_2d(each).shape) for each in parameters]
        ends = np.cumsum([each.size for each in padded])
        self.sums = matrix(1, ends[-1] + len(FIGURES))[0]
        *parts, figures = np.split(self.sums, ends)
        totals = [
            part.reshape(*each.shape[:-1], -1) for part, each in zip(parts, parameters, strict=True)
        ]
        self._actor_totals = _layers(totals[: len(actor)])
        self._critic_totals = _layers(totals[len(actor) :])
        self.figures = figures[: len(FIGURES)]
        self.gradients = [
            total[..., : each.shape[-1]] for total, each in zip(totals, parameters, strict=True)
        ]

    def draw(self, samples: Samples, rows: Array) -> None:
        loss.draw(self._actor, self._actor_room, self._heads, self._edges, samples, rows)

    def value(self, observations: Array, values: Array, rows: Array) -> None:
        loss.value(self._critic, self._critic_room, observations, rows, values)

    def differentiate(self, samples: Samples, objective: Objective, rows: Array) -> None:
        """Set `gradients` and `figures` to their sums over some samples."""
        self.sums[:] = 0.0
        actor = self._actor, self._actor_room, self._heads, self._edges
        loss.differentiate_actor(*actor, samples, rows, objective, self._actor_totals, self.figures)
        critic = self._critic, self._critic_room
        loss.differentiate_critic(
            *critic, samples, rows, objective, self._critic_totals, self.figures
        )
