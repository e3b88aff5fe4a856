"""The one compiled call that resets or steps a batch."""

import numpy as np

from retro_env.arena.state import (
    BAD_ACTION,
    DISABLED,
    NEEDS_RESET,
    STEP,
    BatchState,
    batch_at,
    env_of,
)
from retro_env.arena.step import step_chunk
from retro_env.arena.threads import help_out, share_out
from retro_env.jit.decorators import entry, kernel
from retro_env.jit.memory import array_at
from retro_env.jit.records import Array
from retro_env.spaces.decoding import all_valid

NO_OBSERVATIONS = np.empty((0, 0), np.float32)


@kernel
def refusal(batch: BatchState) -> int:
    """Checked before anything moves, so that a refused step changes nothing."""
    if batch.autoreset == DISABLED:
        for duel in range(batch.duels):
            if env_of(batch, duel).over:
                return NEEDS_RESET
    count = batch.open_seats * batch.duels * batch.decoder.length
    actions = array_at(batch.actions, count, np.float64)
    return (
        0 if all_valid(actions, array_at(batch.action_choices, count, np.float64)) else BAD_ACTION
    )


@entry
def run(location: int, task: int, observations: Array, helper: int) -> int:
    """Do a task on the batch at `location`, into `observations`, and return its bits.

    A helper, numbered from 1, joins in others' tasks instead, and `task` is then its patience. It
    comes through here so that the step is compiled only once.
    """
    batch = batch_at(location)
    if helper:
        help_out(batch, helper, task)
        return 0
    status = refusal(batch) if task == STEP else 0
    if status:
        return status
    batch.task, batch.observations = task, observations.ctypes.data
    if batch.threads > 1:
        return share_out(batch)
    batch.backwards = not batch.backwards  # to start with the duels that are still in cache
    for number in range(batch.chunk_count):
        status |= step_chunk(batch, batch.chunk_count - 1 - number if batch.backwards else number)
    return status


def serve(location: int, helper: int, patience: int) -> None:
    run(location, patience, NO_OBSERVATIONS, helper)
