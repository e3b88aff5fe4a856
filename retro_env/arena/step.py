"""One step of a share of the duels. Sets of them are bit masks.

The phases together outgrow a core's instruction cache, so each runs on the whole share in turn.
"""

from collections.abc import Callable

import numpy as np

from retro_env.arena import phases
from retro_env.arena.episodes import GAINS_BYTES, RESULT_BYTES, clear_report, start
from retro_env.arena.state import SAME_STEP, BatchState
from retro_env.jit.arithmetic import minimum
from retro_env.jit.block_records import BLOCK_SIZE
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import set_bits
from retro_env.jit.memory import array_at, wipe

CHUNK = 64  # duels: a word of bits, whose state fits a core's own cache


@kernel
def run(
    phase: Callable[[BatchState, int, int], int], batch: BatchState, first: int, duels: int
) -> int:
    news = 0
    for shift in range(0, minimum(batch.duels - first, CHUNK), BLOCK_SIZE):
        lanes = duels >> shift & 0xFF
        if lanes:
            news |= phase(batch, (first + shift) // BLOCK_SIZE, lanes) << shift
    return news


@kernel
def advance(batch: BatchState, first: int, starting: int, playing: int) -> None:
    """Start some duels and play others, until each waits for an action or ends its episode."""
    while starting | playing:
        moved = starting | playing
        for duel in set_bits(first, starting):
            start(batch, duel)
        run(phases.command, batch, first, playing)
        run(phases.play, batch, first, playing)
        run(phases.look, batch, first, moved)
        run(phases.decide, batch, first, moved)
        ended = run(phases.end_rounds, batch, first, playing)
        starting = ended & ~run(phases.finished, batch, first, ended)
        playing = run(phases.count_tick, batch, first, moved & ~ended)


@kernel
def clear_outputs(batch: BatchState, first: int, count: int) -> None:
    terminated = array_at(batch.terminated + first, count, np.bool_)
    truncated = array_at(batch.truncated + first, count, np.bool_)
    for index in range(count):
        if terminated[index] | truncated[index]:
            terminated[index] = truncated[index] = False
            wipe(batch.results + (first + index) * RESULT_BYTES, RESULT_BYTES)
    wipe(batch.gains + first * GAINS_BYTES, count * GAINS_BYTES)
    for side in range(batch.open_seats):
        wipe(batch.rewards + (side * batch.duels + first) * 8, count * 8)
    for index in range(count * batch.by_shot):
        clear_report(batch, first + index)


@routine
def step_chunk(batch: BatchState, chunk: int) -> bool:
    """Returns whether any episode ended."""
    first, ended = chunk * CHUNK, 0
    count = minimum(batch.duels - first, CHUNK)
    duels = ~(-2 << count - 1)
    clear_outputs(batch, first, count)
    if batch.resetting:
        starting, playing = run(phases.restart, batch, first, duels), 0
    else:
        starting = run(phases.finished, batch, first, duels)
        playing = duels & ~starting
    run(phases.take_actions, batch, first, playing)
    while starting | playing:
        advance(batch, first, starting, playing)
        over = run(phases.close, batch, first, playing)
        ended, starting, playing = ended | over, over * (batch.autoreset == SAME_STEP), 0
        run(phases.observe_last, batch, first, starting)
    run(phases.observe, batch, first, duels)
    return ended != 0
