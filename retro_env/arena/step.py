"""One step, for a block of duels at a time. Sets of a block's duels are bit masks."""

import numpy as np

from retro_env.arena.episodes import (
    GAINS_BYTES,
    RESULT_BYTES,
    bank_round,
    clear_report,
    settle,
    start,
)
from retro_env.arena.state import SAME_STEP, Hall, matches_of, sights_of
from retro_env.control.actions import MAX_ACTION, obey
from retro_env.control.observation import COUNT, present
from retro_env.control.program import act, minds_of, program_of, think
from retro_env.jit.arithmetic import minimum
from retro_env.jit.blocks import anywhere, lanes_where, mask_of, one, only, row_viewer, write_rows
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import WIDTH, bits, members
from retro_env.jit.memory import array_at, scratch, wipe
from retro_env.jit.records import Record, array
from retro_env.jit.woven import LANES
from retro_env.sight.attributes import describe, targeting_columns
from retro_env.sight.tracking import follow_waves, locate
from retro_env.sim.rules import COOLING
from retro_env.sim.tick import perceive, play_tick, round_over


class Action(Record):
    values: list[float] = array(float, MAX_ACTION)


ROW = COUNT + -COUNT % WIDTH
actions_at, value_space = row_viewer(Action), scratch(np.float32, LANES, ROW)


@routine
def take_actions(hall: Hall, block: int, duels: int) -> None:
    match, size = only(matches_of(hall, block), mask_of(duels)), 8 * hall.action_size
    match.ticks_left = hall.frame_skip
    match.first_shot, match.first_hit = match.world.tanks[0].shots, match.world.tanks[0].hits
    for seat in range(hall.open_seats):
        crew = hall.crews[seat]
        action = actions_at(hall.actions + (seat * hall.duels + block * LANES) * size, size).values
        intent, mode = only(minds_of(crew, block).intent, mask_of(duels)), program_of(crew, 0).mode
        obey(mode, hall.action_size == MAX_ACTION, action, sights_of(hall, seat, block), intent)


@routine
def play(hall: Hall, block: int, duels: int) -> None:
    for index in range(hall.crew_count):
        crew = hall.crews[index]
        act(sights_of(hall, crew.seat, block), only(minds_of(crew, block), mask_of(duels)))
    first, second = minds_of(hall.crews[0], block), minds_of(hall.crews[1], block)
    play_tick(only(matches_of(hall, block).world, mask_of(duels)), first.command, second.command)


@routine
def look(hall: Hall, block: int, duels: int) -> None:
    for seat in range(2):
        sight = only(sights_of(hall, seat, block), mask_of(duels))
        perceive(matches_of(hall, block).world, seat, sight.percept)
        locate(sight)
        waves = minds_of(hall.crews[seat], block).waves
        if anywhere(sight, waves):
            follow_waves(only(sight, waves))
    for index in range(hall.crew_count):
        crew = hall.crews[index]
        think(crew, sights_of(hall, crew.seat, block), only(minds_of(crew, block), mask_of(duels)))


@kernel
def advance(hall: Hall, block: int, starting: int, playing: int) -> None:
    """Start some duels and play others, until each waits for an action or ends its episode."""
    while starting | playing:
        for duel in members(block * LANES, starting):
            start(hall, duel)
        if playing:
            play(hall, block, playing)
        moved, starting = starting | playing, 0
        look(hall, block, moved)

        match = only(matches_of(hall, block), mask_of(moved))
        world, tank = match.world, match.world.tanks[0]
        ended = round_over(world) | (world.tick == hall.max_ticks)
        for lane in lanes_where(match, ended):
            bank_round(hall, block * LANES + lane)
            each = one(match, lane)
            each.over = not hall.whole_battles or each.round + 1 == hall.rounds
            starting |= (not each.over) << lane
        match.ticks_left -= 1
        going = bits(match.ticks_left > 0)
        if hall.by_shot:
            going = bits((tank.shots == match.first_shot) | (tank.gun_heat > COOLING))
        playing = moved & going & ~bits(ended)


@routine
def write_observations(hall: Hall, block: int, duels: int, location: int) -> None:
    size, values = hall.selection.count, value_space()
    for seat in range(hall.open_seats):
        sight, mind = sights_of(hall, seat, block), minds_of(hall.crews[seat], block)
        attributes, first = targeting_columns(sight), seat * hall.duels + block * LANES
        describe(sight, attributes)
        write_rows(attributes, values.ctypes.data, 4 * ROW)
        for lane in members(0, duels):
            out = array_at(location + (first + lane) * size * 4, size, np.float32)
            row = array_at(values.ctypes.data + 4 * ROW * lane, ROW, np.float32)
            present(one(sight, lane), one(mind, lane), hall.selection, row, out)


@routine
def restarted(hall: Hall, block: int, duels: int) -> int:
    """End the episodes that a reset asks for."""
    wanted, marked = array_at(hall.restart, hall.duels, np.bool_), 0
    for lane in members(0, duels):
        marked |= wanted[block * LANES + lane] << lane
    only(matches_of(hall, block), mask_of(marked)).over = True
    return marked


@kernel
def step_block(hall: Hall, block: int) -> int:
    """Returns the set of duels whose episode ended."""
    duels, ended = ~(-1 << minimum(hall.duels - block * LANES, LANES)), 0
    match = matches_of(hall, block)
    starting = restarted(hall, block, duels) if hall.resetting else duels & bits(match.over)
    playing = 0 if hall.resetting else duels & ~starting
    for duel in members(block * LANES, duels * hall.by_shot):
        clear_report(hall, duel)
    take_actions(hall, block, playing)
    while starting | playing:
        advance(hall, block, starting, playing)
        settle(hall, block * LANES, only(match, mask_of(playing)))
        over = playing & bits(match.over)
        ended, starting, playing = ended | over, over * (hall.autoreset == SAME_STEP), 0
        if starting:
            write_observations(hall, block, starting, hall.final_observations)
    write_observations(hall, block, duels, hall.observations)
    return ended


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


@routine
def step_duels(hall: Hall, first: int, end: int) -> bool:
    """`first` starts a block. Returns whether any episode ended."""
    clear_outputs(hall, first, end - first)
    ended = 0
    for block in range(first // LANES, (end + LANES - 1) // LANES):
        ended |= step_block(hall, block)
    return ended != 0
