"""One step of a block of duels.

Each phase runs over the whole block before the next begins. The duels are independent, so the
processor overlaps their long chains of arithmetic. Sets of duels are bit masks.
"""

import numpy as np

from retro_env.arena.episodes import (
    GAINS_BYTES,
    RESULT_BYTES,
    bank_round,
    clear_report,
    settle,
    start,
)
from retro_env.arena.state import SAME_STEP, Hall, match_of, sight_of
from retro_env.control.actions import take_action
from retro_env.control.observation import observe
from retro_env.control.program import act, mind_of, program_of, think
from retro_env.jit.arithmetic import minimum
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import members
from retro_env.jit.memory import array_at, wipe
from retro_env.sight.tracking import follow_waves, locate
from retro_env.sim.rules import COOLING
from retro_env.sim.tick import perceive, play_tick, round_over

BLOCK = 8


@kernel
def take_actions(hall: Hall, first: int, duels: int) -> None:
    for seat in range(hall.open_seats):
        crew = hall.crews[seat]
        for duel in members(first, duels):
            place = hall.actions + (seat * hall.duels + duel) * hall.action_size * 8
            action = array_at(place, hall.action_size, np.float64)
            intent = mind_of(crew, duel).intent
            take_action(program_of(crew, 0).mode, action, sight_of(hall, seat, duel), intent)


@routine
def play(hall: Hall, first: int, duels: int) -> None:
    for index in range(hall.crew_count):
        crew = hall.crews[index]
        for duel in members(first, duels):
            mind = mind_of(crew, duel)
            act(program_of(crew, mind.program), sight_of(hall, crew.seat, duel), mind)
    for duel in members(first, duels):
        orders = mind_of(hall.crews[0], duel).command, mind_of(hall.crews[1], duel).command
        play_tick(match_of(hall, duel).world, orders[0], orders[1])


@routine
def look(hall: Hall, first: int, duels: int) -> None:
    for seat in range(2):
        for duel in members(first, duels):
            sight = sight_of(hall, seat, duel)
            perceive(match_of(hall, duel).world, seat, sight.percept)
            locate(sight)
        crew = hall.crews[seat]
        for duel in members(first, duels):
            if program_of(crew, mind_of(crew, duel).program).waves:
                follow_waves(sight_of(hall, seat, duel))
    for index in range(hall.crew_count):
        crew = hall.crews[index]
        for duel in members(first, duels):
            mind = mind_of(crew, duel)
            think(program_of(crew, mind.program), sight_of(hall, crew.seat, duel), mind)


@kernel
def advance(hall: Hall, first: int, starting: int, playing: int) -> None:
    """Start some duels and play others, until each waits for an action or ends its episode."""
    while starting | playing:
        for duel in members(first, starting):
            start(hall, duel)
        play(hall, first, playing)
        moved, starting, playing = starting | playing, 0, 0
        look(hall, first, moved)
        for duel in members(first, moved):
            match, bit = match_of(hall, duel), 1 << (duel - first)
            tank = match.world.tanks[0]
            match.ticks_left -= 1
            if round_over(match.world) | (match.world.tick == hall.max_ticks):
                bank_round(hall, duel)
                match.over = not hall.whole_battles or match.round + 1 == hall.rounds
                starting |= bit * (not match.over)
            elif hall.by_shot:
                playing |= bit * (tank.shots == match.first_shot or tank.gun_heat > COOLING)
            else:
                playing |= bit * (match.ticks_left > 0)


@routine
def write_observations(hall: Hall, first: int, duels: int, location: int) -> None:
    size = hall.selection.count
    for seat in range(hall.open_seats):
        for duel in members(first, duels):
            out = array_at(location + (seat * hall.duels + duel) * size * 4, size, np.float32)
            observe(
                sight_of(hall, seat, duel), mind_of(hall.crews[seat], duel), hall.selection, out
            )


@kernel
def finished(hall: Hall, first: int, duels: int) -> int:
    over = 0
    for duel in members(first, duels):
        over |= match_of(hall, duel).over << (duel - first)
    return over


@kernel
def flagged(hall: Hall, first: int, count: int) -> int:
    """The duels whose episode ended in the last call."""
    terminated = array_at(hall.terminated + first, count, np.bool_)
    truncated, duels = array_at(hall.truncated + first, count, np.bool_), 0
    for index in range(count):
        duels |= (terminated[index] | truncated[index]) << index
    return duels


@routine
def restarted(hall: Hall, first: int, duels: int) -> int:
    """End the episodes that a reset asks for."""
    wanted, marked = array_at(hall.restart, hall.duels, np.bool_), 0
    for duel in members(first, duels):
        match_of(hall, duel).over |= wanted[duel]
        marked |= wanted[duel] << (duel - first)
    return marked


@kernel
def step_block(hall: Hall, first: int, count: int) -> int:
    """Returns the set of duels whose episode ended."""
    wipe(hall.gains + first * GAINS_BYTES, count * GAINS_BYTES)
    for duel in members(first, flagged(hall, first, count)):
        wipe(hall.results + duel * RESULT_BYTES, RESULT_BYTES)
    wipe(hall.terminated + first, count)
    wipe(hall.truncated + first, count)
    for seat in range(hall.open_seats):
        wipe(hall.rewards + (seat * hall.duels + first) * 8, count * 8)

    block, ended = (1 << count) - 1, 0
    starting = restarted(hall, first, block) if hall.resetting else finished(hall, first, block)
    playing = 0 if hall.resetting else block & ~starting
    for duel in members(first, block * hall.by_shot):
        clear_report(hall, duel)
    take_actions(hall, first, playing)
    for duel in members(first, playing):
        match = match_of(hall, duel)
        match.ticks_left = hall.frame_skip
        match.first_shot, match.first_hit = match.world.tanks[0].shots, match.world.tanks[0].hits
    while starting | playing:
        advance(hall, first, starting, playing)
        for duel in members(first, playing):
            settle(hall, duel)
        over = finished(hall, first, playing)
        ended, starting, playing = ended | over, over * (hall.autoreset == SAME_STEP), 0
        if starting:
            write_observations(hall, first, starting, hall.final_observations)
    write_observations(hall, first, block, hall.observations)
    return ended


@routine
def step_duels(hall: Hall, first: int, end: int) -> bool:
    """Returns whether any episode ended."""
    ended = 0
    for block in range(first, end, BLOCK):
        ended |= step_block(hall, block, minimum(BLOCK, end - block))
    return ended != 0
