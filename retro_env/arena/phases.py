"""The phases of a step. Each works on the duels of one block that a bit mask names, and returns a
mask of those that it has news of.
"""

import numpy as np

from retro_env.arena.episodes import bank_round, settle
from retro_env.arena.state import Hall, matches_of, sights_of
from retro_env.control.actions import MAX_ACTION, obey
from retro_env.control.observation import COUNT, present
from retro_env.control.program import act, minds_of, program_of, think
from retro_env.jit.blocks import anywhere, mask_of, one, only, row_viewer, write_rows
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import WIDTH, bits, members
from retro_env.jit.memory import array_at, scratch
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


@kernel
def finished(hall: Hall, block: int, duels: int) -> int:
    return duels & bits(matches_of(hall, block).over)


@routine
def restart(hall: Hall, block: int, duels: int) -> int:
    """End the episodes that a reset asks for."""
    wanted, marked = array_at(hall.restart, hall.duels, np.bool_), 0
    for lane in members(0, duels):
        marked |= wanted[block * LANES + lane] << lane
    only(matches_of(hall, block), mask_of(marked)).over = True
    return marked


@routine
def take_actions(hall: Hall, block: int, duels: int) -> int:
    match, size = only(matches_of(hall, block), mask_of(duels)), 8 * hall.action_size
    match.ticks_left = hall.frame_skip
    match.first_shot, match.first_hit = match.world.tanks[0].shots, match.world.tanks[0].hits
    for seat in range(hall.open_seats):
        crew = hall.crews[seat]
        action = actions_at(hall.actions + (seat * hall.duels + block * LANES) * size, size).values
        intent, mode = only(minds_of(crew, block).intent, mask_of(duels)), program_of(crew, 0).mode
        obey(mode, hall.action_size == MAX_ACTION, action, sights_of(hall, seat, block), intent)
    return 0


@routine
def command(hall: Hall, block: int, duels: int) -> int:
    for index in range(hall.crew_count):
        crew = hall.crews[index]
        act(sights_of(hall, crew.seat, block), only(minds_of(crew, block), mask_of(duels)))
    return 0


@routine
def play(hall: Hall, block: int, duels: int) -> int:
    first, second = minds_of(hall.crews[0], block), minds_of(hall.crews[1], block)
    play_tick(only(matches_of(hall, block).world, mask_of(duels)), first.command, second.command)
    return 0


@routine
def look(hall: Hall, block: int, duels: int) -> int:
    for seat in range(2):
        sight = only(sights_of(hall, seat, block), mask_of(duels))
        perceive(matches_of(hall, block).world, seat, sight.percept)
        locate(sight)
        waves = minds_of(hall.crews[seat], block).waves
        if anywhere(sight, waves):
            follow_waves(only(sight, waves))
    return 0


@routine
def decide(hall: Hall, block: int, duels: int) -> int:
    for index in range(hall.crew_count):
        crew = hall.crews[index]
        think(crew, sights_of(hall, crew.seat, block), only(minds_of(crew, block), mask_of(duels)))
    return 0


@routine
def end_rounds(hall: Hall, block: int, duels: int) -> int:
    """Returns the duels whose round has ended."""
    match = matches_of(hall, block)
    ended = duels & bits(round_over(match.world) | (match.world.tick == hall.max_ticks))
    for lane in members(0, ended):
        bank_round(hall, block * LANES + lane)
        each = one(match, lane)
        each.over = not hall.whole_battles or each.round + 1 == hall.rounds
    return ended


@routine
def count_tick(hall: Hall, block: int, duels: int) -> int:
    """Returns the duels whose step goes on."""
    match = only(matches_of(hall, block), mask_of(duels))
    tank = match.world.tanks[0]
    if hall.by_shot:
        return duels & bits((tank.shots == match.first_shot) | (tank.gun_heat > COOLING))
    match.ticks_left -= 1
    return duels & bits(match.ticks_left > 0)


@routine
def close(hall: Hall, block: int, duels: int) -> int:
    """Returns the duels whose episode has ended."""
    settle(hall, block * LANES, only(matches_of(hall, block), mask_of(duels)))
    return finished(hall, block, duels)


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


@kernel
def observe(hall: Hall, block: int, duels: int) -> int:
    write_observations(hall, block, duels, hall.observations)
    return 0


@kernel
def observe_last(hall: Hall, block: int, duels: int) -> int:
    write_observations(hall, block, duels, hall.final_observations)
    return 0
