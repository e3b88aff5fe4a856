"""The phases of a step. Each works on the duels of one block that a bit mask names, and returns a
mask of those that it has news of.
"""

import numpy as np

from retro_env.arena.episodes import bank_round, settle
from retro_env.arena.state import BatchState, envs_of, sights_of
from retro_env.control.program import act, minds_of, program_of, think
from retro_env.jit.block_records import BLOCK_SIZE
from retro_env.jit.blocks import anywhere, at_lane, mask_of, masked, row_viewer, write_rows
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, bits, set_bits
from retro_env.jit.memory import array_at, scratch
from retro_env.jit.records import Record, array
from retro_env.sight.attributes import describe, targeting_columns
from retro_env.sight.tracking import follow_waves, locate
from retro_env.sim.rules import COOLING
from retro_env.sim.tick import perceive, play_tick, round_over
from retro_env.spaces.actions import MAX_ACTION, obey
from retro_env.spaces.observation import COUNT, present


class Action(Record):
    values: list[float] = array(float, MAX_ACTION)


ROW = COUNT + -COUNT % F32_LANES
actions_at, value_space = row_viewer(Action), scratch(np.float32, BLOCK_SIZE, ROW)


@kernel
def finished(batch: BatchState, block: int, duels: int) -> int:
    return duels & bits(envs_of(batch, block).over)


@routine
def restart(batch: BatchState, block: int, duels: int) -> int:
    """End the episodes that a reset asks for."""
    wanted, marked = array_at(batch.restart, batch.duels, np.bool_), 0
    for lane in set_bits(0, duels):
        marked |= wanted[block * BLOCK_SIZE + lane] << lane
    masked(envs_of(batch, block), mask_of(marked)).over = True
    return marked


@routine
def take_actions(batch: BatchState, block: int, duels: int) -> int:
    env, size = masked(envs_of(batch, block), mask_of(duels)), 8 * batch.action_size
    env.ticks_left = batch.frame_skip
    env.first_shot, env.first_hit = env.world.tanks[0].shots, env.world.tanks[0].hits
    for side in range(batch.open_seats):
        seat = batch.seats[side]
        action = actions_at(
            batch.actions + (side * batch.duels + block * BLOCK_SIZE) * size, size
        ).values
        intent, mode = (
            masked(minds_of(seat, block).intent, mask_of(duels)),
            program_of(seat, 0).mode,
        )
        obey(mode, batch.action_size == MAX_ACTION, action, sights_of(batch, side, block), intent)
    return 0


@routine
def command(batch: BatchState, block: int, duels: int) -> int:
    for index in range(batch.seat_count):
        seat = batch.seats[index]
        act(sights_of(batch, seat.side, block), masked(minds_of(seat, block), mask_of(duels)))
    return 0


@routine
def play(batch: BatchState, block: int, duels: int) -> int:
    first, second = minds_of(batch.seats[0], block), minds_of(batch.seats[1], block)
    play_tick(masked(envs_of(batch, block).world, mask_of(duels)), first.command, second.command)
    return 0


@routine
def look(batch: BatchState, block: int, duels: int) -> int:
    for side in range(2):
        sight = masked(sights_of(batch, side, block), mask_of(duels))
        perceive(envs_of(batch, block).world, side, sight.percept)
        locate(sight)
        waves = minds_of(batch.seats[side], block).waves
        if anywhere(sight, waves):
            follow_waves(masked(sight, waves))
    return 0


@routine
def decide(batch: BatchState, block: int, duels: int) -> int:
    for index in range(batch.seat_count):
        seat = batch.seats[index]
        think(
            seat, sights_of(batch, seat.side, block), masked(minds_of(seat, block), mask_of(duels))
        )
    return 0


@routine
def end_rounds(batch: BatchState, block: int, duels: int) -> int:
    """Returns the duels whose round has ended."""
    env = envs_of(batch, block)
    ended = duels & bits(round_over(env.world) | (env.world.tick == batch.max_ticks))
    for lane in set_bits(0, ended):
        bank_round(batch, block * BLOCK_SIZE + lane)
        each = at_lane(env, lane)
        each.over = not batch.whole_battles or each.round + 1 == batch.rounds
    return ended


@routine
def count_tick(batch: BatchState, block: int, duels: int) -> int:
    """Returns the duels whose step goes on."""
    env = masked(envs_of(batch, block), mask_of(duels))
    tank = env.world.tanks[0]
    if batch.by_shot:
        return duels & bits((tank.shots == env.first_shot) | (tank.gun_heat > COOLING))
    env.ticks_left -= 1
    return duels & bits(env.ticks_left > 0)


@routine
def close(batch: BatchState, block: int, duels: int) -> int:
    """Returns the duels whose episode has ended."""
    settle(batch, block * BLOCK_SIZE, masked(envs_of(batch, block), mask_of(duels)))
    return finished(batch, block, duels)


@routine
def write_observations(batch: BatchState, block: int, duels: int, location: int) -> None:
    size, values = batch.selection.count, value_space()
    for side in range(batch.open_seats):
        sight, mind = sights_of(batch, side, block), minds_of(batch.seats[side], block)
        attributes, first = targeting_columns(sight), side * batch.duels + block * BLOCK_SIZE
        describe(sight, attributes)
        write_rows(attributes, values.ctypes.data, 4 * ROW)
        for lane in set_bits(0, duels):
            out = array_at(location + (first + lane) * size * 4, size, np.float32)
            row = array_at(values.ctypes.data + 4 * ROW * lane, ROW, np.float32)
            present(at_lane(sight, lane), at_lane(mind, lane), batch.selection, row, out)


@kernel
def observe(batch: BatchState, block: int, duels: int) -> int:
    write_observations(batch, block, duels, batch.observations)
    return 0


@kernel
def observe_last(batch: BatchState, block: int, duels: int) -> int:
    write_observations(batch, block, duels, batch.final_observations)
    return 0
