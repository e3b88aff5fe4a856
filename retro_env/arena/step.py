"""One step of a share of the duels. Sets of them are bit masks.

The phases together outgrow a core's instruction cache, so each runs on the whole share in turn.
"""

from collections.abc import Callable

import numpy as np

from retro_env.arena import phases
from retro_env.arena.episodes import GAINS_BYTES, RESULT_BYTES, clear_report, start
from retro_env.arena.state import SAME_STEP, Hall
from retro_env.jit.arithmetic import minimum
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import members
from retro_env.jit.memory import array_at, wipe
from retro_env.jit.woven import LANES

SHARE = 64  # duels: a word of bits, whose state fits a core's own cache


@kernel
def run(phase: Callable[[Hall, int, int], int], hall: Hall, first: int, duels: int) -> int:
    news = 0
    for shift in range(0, minimum(hall.duels - first, SHARE), LANES):
        lanes = duels >> shift & 0xFF
        if lanes:
            news |= phase(hall, (first + shift) // LANES, lanes) << shift
    return news


@kernel
def advance(hall: Hall, first: int, starting: int, playing: int) -> None:
    """Start some duels and play others, until each waits for an action or ends its episode."""
    while starting | playing:
        moved = starting | playing
        for duel in members(first, starting):
            start(hall, duel)
        run(phases.command, hall, first, playing)
        run(phases.play, hall, first, playing)
        run(phases.look, hall, first, moved)
        run(phases.decide, hall, first, moved)
        ended = run(phases.end_rounds, hall, first, playing)
        starting = ended & ~run(phases.finished, hall, first, ended)
        playing = run(phases.count_tick, hall, first, moved & ~ended)


@kernel
def clear_outputs(hall: Hall, first: int, count: int) -> None:
    terminated = array_at(hall.terminated + first, count, np.bool_)
    truncated = array_at(hall.truncated + first, count, np.bool_)
    for index in range(count):
        if terminated[index] | truncated[index]:
            terminated[index] = truncated[index] = False
            wipe(hall.results + (first + index) * RESULT_BYTES, RESULT_BYTES)
    wipe(hall.gains + first * GAINS_BYTES, count * GAINS_BYTES)
    for seat in range(hall.open_seats):
        wipe(hall.rewards + (seat * hall.duels + first) * 8, count * 8)
    for index in range(count * hall.by_shot):
        clear_report(hall, first + index)


@routine
def step_share(hall: Hall, share: int) -> bool:
    """Returns whether any episode ended."""
    first, ended = share * SHARE, 0
    count = minimum(hall.duels - first, SHARE)
    duels = ~(-2 << count - 1)
    clear_outputs(hall, first, count)
    if hall.resetting:
        starting, playing = run(phases.restart, hall, first, duels), 0
    else:
        starting = run(phases.finished, hall, first, duels)
        playing = duels & ~starting
    run(phases.take_actions, hall, first, playing)
    while starting | playing:
        advance(hall, first, starting, playing)
        over = run(phases.close, hall, first, playing)
        ended, starting, playing = ended | over, over * (hall.autoreset == SAME_STEP), 0
        run(phases.observe_last, hall, first, starting)
    run(phases.observe, hall, first, duels)
    return ended != 0
