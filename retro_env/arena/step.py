"""One step of a chunk of the duels. Sets of them are bit masks.

The phases together outgrow a core's instruction cache, so each runs on the whole chunk in turn.
A step pauses once all its duels wait for pilots in Python, and goes on when they have been called.
"""

from collections.abc import Callable

from retro_env.arena import phases
from retro_env.arena.episodes import start
from retro_env.arena.outputs import clear_outputs
from retro_env.arena.state import (
    FINISH,
    PAUSED,
    RESET,
    SAME_STEP,
    SIT_OUT,
    SOME_ENDED,
    STEP,
    BatchState,
    Chunk,
    chunk_of,
)
from retro_env.jit.arithmetic import minimum
from retro_env.jit.block_records import BLOCK_SIZE
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import set_bits

CHUNK = 64  # duels: a word of bits, whose state fits a core's own cache
WHOLE_BLOCK, WHOLE_CHUNK = 2**BLOCK_SIZE - 1, -1  # every bit set


@kernel
def run(
    phase: Callable[[BatchState, int, int], int], batch: BatchState, first: int, duels: int
) -> int:
    """Run a phase on each block that has any of the duels, and join the masks that it returns."""
    found = 0
    for shift in range(0, minimum(batch.duels - first, CHUNK), BLOCK_SIZE):
        lanes = duels >> shift & WHOLE_BLOCK
        if lanes:
            found |= phase(batch, (first + shift) // BLOCK_SIZE, lanes) << shift
    return found


@kernel
def advance(batch: BatchState, first: int, chunk: Chunk) -> None:
    """Start and play duels, until each waits for an action or for Python, or ends its episode."""
    while chunk.starting | chunk.ticking:
        starting, ticking = chunk.starting, chunk.ticking
        if batch.uses_python and batch.task != FINISH:
            starting &= ~run(phases.find_unable_to_start, batch, first, starting)
            ticking &= ~run(phases.find_unable_to_tick, batch, first, ticking)
        moving = starting | ticking
        if not moving:
            return
        for duel in set_bits(first, starting):
            start(batch, duel)
        run(phases.command, batch, first, ticking)
        run(phases.simulate, batch, first, ticking)
        run(phases.sense, batch, first, moving)
        run(phases.decide, batch, first, moving)
        ended = run(phases.end_rounds, batch, first, ticking)
        between_rounds = ended & ~run(phases.find_finished, batch, first, ended)
        going_on = run(phases.count_tick, batch, first, moving & ~ended)
        chunk.starting = chunk.starting & ~moving | between_rounds
        chunk.ticking = chunk.ticking & ~moving | going_on


@routine
def step_chunk(batch: BatchState, number: int) -> int:
    """Do the batch's task. Returns its bits SOME_ENDED and PAUSED."""
    chunk, first = chunk_of(batch, number), number * CHUNK
    count = minimum(batch.duels - first, CHUNK)
    duels = WHOLE_CHUNK if count == CHUNK else (1 << count) - 1
    if batch.task == RESET:
        clear_outputs(batch, first, count)
        chunk.starting = run(phases.restart, batch, first, duels)
        chunk.ticking = chunk.stepping = chunk.ended = 0
    elif batch.task == STEP:
        clear_outputs(batch, first, count)
        finished = run(phases.find_finished, batch, first, duels)
        chunk.starting, chunk.ended = 0 if batch.autoreset == SIT_OUT else finished, 0
        chunk.ticking = chunk.stepping = duels & ~finished
        run(phases.begin_step, batch, first, chunk.stepping)
    while chunk.starting | chunk.ticking:
        advance(batch, first, chunk)
        if chunk.starting | chunk.ticking:
            return PAUSED
        over = run(phases.end_step, batch, first, chunk.stepping)
        chunk.ended, chunk.stepping = chunk.ended | over, 0
        chunk.starting = over if batch.autoreset == SAME_STEP else 0
        run(phases.observe_last, batch, first, chunk.starting)
    run(phases.observe, batch, first, duels)
    return SOME_ENDED if chunk.ended else 0
