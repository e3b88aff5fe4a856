"""Running a bot in compiled code. Its parts are called by address, so no kernel knows the bots."""

from retro_env.control.aiming import aim_at, lock_radar, operate_gun, prepare_shot
from retro_env.control.mind import AIMS, RAW, STEERS, Mind
from retro_env.control.steering import steer
from retro_env.jit.annotations import Block
from retro_env.jit.arithmetic import clamp, where
from retro_env.jit.block_records import BLOCK_SIZE
from retro_env.jit.blocks import anywhere, at_lane, block_viewer, lanes_where, masked
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import address_of, assign, call, clear, prefetch, viewer, wipe
from retro_env.jit.records import Record, array
from retro_env.sight.state import Sight
from retro_env.sim.rules import MAX_POWER

SLOTS = 4
MOVEMENT, POWER, AIM, PILOT = range(SLOTS)
PAGE_BYTES = 4096


class Slot(Record):
    """One part of a bot."""

    function: int  # its address, or 0 for none
    memory: int  # its offset in the mind's
    wiped: int  # bytes of it
    parameters: int


class Program(Record):
    """A Bot, as compiled code holds it."""

    slots: list[Slot] = array(Slot, SLOTS)
    overrides: int
    power: float
    watchful: bool
    waves: bool
    locks_radar: bool
    wants_hints: bool
    chance: float  # of being drawn for a battle
    cumulative_chance: float  # with those of the programs before it


class Seat(Record):
    """One side of every duel in a batch: its sights, its minds, and the programs they may run."""

    side: int  # which tank
    sights: int  # each address is followed by the stride between its blocks, or its duels
    sight_stride: int
    minds: int
    mind_stride: int
    memory: int
    memory_stride: int
    programs: int
    filled: list[int] = array(int, SLOTS)  # whether any program has a part in each slot


seat_at, program_at = viewer(Seat), viewer(Program)
minds_at, sights_at = block_viewer(Mind), block_viewer(Sight)
PROGRAM_BYTES = Program.dtype.itemsize


@kernel
def sights_of(seat: Seat, block: int) -> Block[Sight]:
    return sights_at(seat.sights + block * seat.sight_stride)


@kernel
def minds_of(seat: Seat, block: int) -> Block[Mind]:
    return minds_at(seat.minds + block * seat.mind_stride)


@kernel
def sight_of(seat: Seat, duel: int) -> Sight:
    return at_lane(sights_of(seat, duel // BLOCK_SIZE), duel % BLOCK_SIZE)


@kernel
def mind_of(seat: Seat, duel: int) -> Mind:
    return at_lane(minds_of(seat, duel // BLOCK_SIZE), duel % BLOCK_SIZE)


@kernel
def program_of(seat: Seat, number: int) -> Program:
    return program_at(seat.programs + number * PROGRAM_BYTES)


@routine
def reset_bot(seat: Seat, duel: int, number: int, seed: int) -> None:
    """Give a duel's mind a program, and nothing learned."""
    mind, program = mind_of(seat, duel), program_of(seat, number)
    clear(mind)
    mind.program, mind.duel, mind.random.state = number, duel, seed
    mind.overrides, mind.power, mind.waves = program.overrides, program.power, program.waves
    mind.watchful, mind.wants_hints = program.watchful, program.wants_hints
    mind.prepares = program.overrides & (AIMS | RAW) == 0 or program.slots[AIM].function != 0
    mind.locks_radar, mind.radar_side = program.locks_radar, 1.0
    mind.memory = seat.memory + duel * seat.memory_stride
    for index in range(SLOTS):
        slot = program.slots[index]
        wipe(mind.memory + slot.memory, slot.wiped)


@kernel
def run_part(slot: Slot, sight: Sight, mind: Mind) -> None:
    if slot.function:
        memory = mind.memory + slot.memory
        call(slot.function, (address_of(sight), address_of(mind), memory, slot.parameters))


@kernel
def run_parts(seat: Seat, slot: int, sight: Block[Sight], mind: Block[Mind]) -> None:
    # Large memories lie on pages of their own, which are found faster together than one by one.
    for lane in lanes_where(mind, (seat.filled[slot] != 0) & (seat.memory_stride > PAGE_BYTES)):
        each = at_lane(mind, lane)
        prefetch(each.memory + program_of(seat, each.program).slots[slot].memory)
    for lane in lanes_where(mind, seat.filled[slot] != 0):
        each = at_lane(mind, lane)
        run_part(program_of(seat, each.program).slots[slot], at_lane(sight, lane), each)


@kernel
def think(seat: Seat, sight: Block[Sight], mind: Block[Mind]) -> None:
    """Run the parts on a new percept."""
    for lane in lanes_where(mind, mind.upcoming_count > 0):
        each = at_lane(mind, lane)
        for index in range(each.upcoming_count):
            prefetch(each.upcoming[index])
        each.upcoming_count = 0
    run_parts(seat, MOVEMENT, sight, mind)
    if anywhere(mind, mind.course.direction != 0.0):
        steer(sight, masked(mind.command, mind.course.direction != 0.0), mind.course)
    if anywhere(mind, mind.prepares):
        prepare_shot(sight, masked(mind, mind.prepares), mind.power)
    if seat.filled[POWER]:
        run_parts(seat, POWER, sight, mind)
        mind.shot.power = clamp(mind.shot.power, 0.0, MAX_POWER)  # or its bullet might never arrive
    run_parts(seat, AIM, sight, masked(mind, mind.watchful | mind.shot.soon))
    run_parts(seat, PILOT, sight, mind)


@kernel
def act(sight: Block[Sight], mind: Block[Mind]) -> None:
    """Complete `mind.command`, from the parts' decisions and the intent."""
    intent, overrides = mind.intent, mind.overrides
    steers, aims, raw = overrides & STEERS != 0, overrides & AIMS != 0, overrides & RAW != 0
    if anywhere(mind, steers):
        steer(sight, masked(mind.command, steers), intent.course)
    if anywhere(mind, aims):
        prepare_shot(sight, masked(mind, aims), where(steers, intent.power, mind.power))
        aim_at(sight, masked(mind, aims), intent.guess_factor)
    if anywhere(mind, not raw):
        operate_gun(sight, masked(mind, not raw))
    if anywhere(mind, raw):
        assign(masked(mind.command, raw), intent.command)
    lock_radar(sight, mind)
    masked(mind.command, not mind.locks_radar).radar_turn = intent.command.radar_turn
