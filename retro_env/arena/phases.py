"""The phases of a step. Each works on the duels of one block that a bit mask names.

Some return a mask of those that they found, and the others return 0.
"""

import numpy as np

from retro_env.arena.outputs import bank_round, close_step
from retro_env.arena.state import BatchState, envs_of
from retro_env.control.mind import AT_ONCE, BEFORE_COMMAND
from retro_env.control.program import act, minds_of, sights_of, think
from retro_env.jit.block_records import BLOCK_SIZE, WORD_BYTES
from retro_env.jit.blocks import anywhere, at_lane, mask_of, masked, write_rows
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import bits, set_bits
from retro_env.jit.memory import array_at, scratch
from retro_env.sight.attributes import measure_block, targeting_columns
from retro_env.sight.tracking import follow_waves, locate
from retro_env.sim.rules import COOLING
from retro_env.sim.tick import perceive, play_tick, round_over
from retro_env.spaces.decoding import take_actions
from retro_env.spaces.observation import VALUES, normalise

VALUE_BYTES = np.float32().itemsize
value_space = scratch(np.float32, BLOCK_SIZE, VALUES)


@kernel
def find_finished(batch: BatchState, block: int, duels: int) -> int:
    return duels & bits(envs_of(batch, block).over)


@kernel
def find_waiting(batch: BatchState, block: int, duels: int, urgency: int) -> int:
    waiting = 0
    for index in range(batch.seat_count):
        waiting |= bits(minds_of(batch.seats[index], block).waiting >= urgency)
    return duels & waiting


@routine
def find_unable_to_tick(batch: BatchState, block: int, duels: int) -> int:
    return find_waiting(batch, block, duels, BEFORE_COMMAND)


@routine
def find_unable_to_start(batch: BatchState, block: int, duels: int) -> int:
    return find_waiting(batch, block, duels, AT_ONCE)


@routine
def restart(batch: BatchState, block: int, duels: int) -> int:
    """End the episodes that a reset asks for, and return them."""
    wanted, marked = array_at(batch.restart, batch.duels, np.bool_), 0
    for lane in set_bits(0, duels):
        marked |= wanted[block * BLOCK_SIZE + lane] << lane
    masked(envs_of(batch, block), mask_of(marked)).over = True
    return marked


@routine
def begin_step(batch: BatchState, block: int, duels: int) -> int:
    env = masked(envs_of(batch, block), mask_of(duels))
    row_bytes = WORD_BYTES * batch.decoder.length
    env.ticks_left = batch.frame_skip
    env.first_shot, env.first_hit = env.world.tanks[0].shots, env.world.tanks[0].hits
    for side in range(batch.open_seats):
        seat, stride = batch.seats[side], batch.open_seats * row_bytes
        actions = batch.actions + block * BLOCK_SIZE * stride + side * row_bytes
        mind = masked(minds_of(seat, block), mask_of(duels))
        take_actions(batch.decoder, actions, stride, sights_of(seat, block), mind)
    return 0


@routine
def command(batch: BatchState, block: int, duels: int) -> int:
    for index in range(batch.seat_count):
        seat = batch.seats[index]
        act(sights_of(seat, block), masked(minds_of(seat, block), mask_of(duels)))
    return 0


@routine
def simulate(batch: BatchState, block: int, duels: int) -> int:
    first, second = minds_of(batch.seats[0], block), minds_of(batch.seats[1], block)
    play_tick(masked(envs_of(batch, block).world, mask_of(duels)), first.command, second.command)
    return 0


@routine
def sense(batch: BatchState, block: int, duels: int) -> int:
    for side in range(2):
        seat = batch.seats[side]
        sight, waves = masked(sights_of(seat, block), mask_of(duels)), minds_of(seat, block).waves
        # Duels that stand still are only told again what they know, so this needs no mask.
        perceive(envs_of(batch, block).world, side, sights_of(seat, block).percept)
        locate(sight)
        if anywhere(sight, waves):
            follow_waves(masked(sight, waves))
    return 0


@routine
def decide(batch: BatchState, block: int, duels: int) -> int:
    for index in range(batch.seat_count):
        seat = batch.seats[index]
        think(seat, sights_of(seat, block), masked(minds_of(seat, block), mask_of(duels)))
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
    if batch.per_shot:
        return duels & bits((tank.shots == env.first_shot) | (tank.gun_heat > COOLING))
    env.ticks_left -= 1
    return duels & bits(env.ticks_left > 0)


@routine
def end_step(batch: BatchState, block: int, duels: int) -> int:
    """Returns the duels whose episode has ended."""
    close_step(batch, block * BLOCK_SIZE, masked(envs_of(batch, block), mask_of(duels)))
    return find_finished(batch, block, duels)


@routine
def write_observations(batch: BatchState, block: int, duels: int, location: int) -> None:
    size, values = batch.selection.count, value_space()
    for side in range(batch.open_seats):
        sight, mind = sights_of(batch.seats[side], block), minds_of(batch.seats[side], block)
        attributes = targeting_columns(sight)
        measure_block(sight, attributes)
        write_rows(attributes, values.ctypes.data, VALUE_BYTES * VALUES)
        for lane in set_bits(0, duels):
            row = (block * BLOCK_SIZE + lane) * batch.open_seats + side
            out = array_at(location + row * size * VALUE_BYTES, size, np.float32)
            own = array_at(values.ctypes.data + VALUE_BYTES * VALUES * lane, VALUES, np.float32)
            normalise(at_lane(sight, lane), at_lane(mind, lane), batch.selection, own, out)


@kernel
def observe(batch: BatchState, block: int, duels: int) -> int:
    write_observations(batch, block, duels, batch.observations)
    return 0


@kernel
def observe_last(batch: BatchState, block: int, duels: int) -> int:
    write_observations(batch, block, duels, batch.final_observations)
    return 0
