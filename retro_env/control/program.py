"""Running a bot in compiled code. Its parts are called by address, so no kernel knows the bots."""

from retro_env.control.aiming import aim_at, lock_radar, operate_gun, prepare_shot
from retro_env.control.mind import Mind
from retro_env.control.steering import steer
from retro_env.jit.arithmetic import where
from retro_env.jit.block_records import BLOCK_SIZE, WORD_BYTES
from retro_env.jit.blocks import anywhere, at_lane, block_viewer, lanes_where, masked
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import address_of, assign, call, clear, viewer, wipe
from retro_env.jit.records import Record, array
from retro_env.sight.state import Sight
from retro_env.spaces.actions import AIMS, RAW, STEERS

MOVEMENT, POWER, AIM, PILOT = range(4)
MIND_BYTES = Mind.dtype.itemsize


class Slot(Record):
    function: int  # 0 for none
    memory: int  # its offset in the mind's
    wiped: int  # bytes of it
    parameters: int


class Program(Record):
    slots: list[Slot] = array(Slot, 4)
    mode: int  # of its intent, or 0
    power: float
    watchful: bool
    waves: bool
    locks_radar: bool
    wants_hints: bool
    weight: float  # its chance of being drawn, plus that of the programs before it


class Seat(Record):
    """One mind for each duel, all in the same seat, and the programs they may run."""

    minds: int
    stride: int  # between their blocks; after each block comes the parts' memory for its lanes
    memory_stride: int
    programs: int
    filled: list[int] = array(int, 4)  # whether any of them has a part in each slot
    side: int


mind_at, minds_at, program_at = viewer(Mind), block_viewer(Mind), viewer(Program)
PROGRAM_BYTES = Program.dtype.itemsize


@kernel
def minds_of(seat: Seat, block: int) -> Mind:
    return minds_at(seat.minds + block * seat.stride)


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
    mind.program, mind.serial, mind.random.state = number, duel, seed
    mind.mode, mind.power, mind.waves = program.mode, program.power, program.waves
    mind.watchful = program.watchful
    mind.prepares = program.mode & (AIMS | RAW) == 0 or program.slots[AIM].function != 0
    mind.locks_radar, mind.wants_hints, mind.radar_side = (
        program.locks_radar,
        program.wants_hints,
        1.0,
    )
    mind.memory = MIND_BYTES + duel % BLOCK_SIZE * (seat.memory_stride - WORD_BYTES)
    for index in range(4):
        slot = program.slots[index]
        wipe(address_of(mind) + mind.memory + slot.memory, slot.wiped)


@kernel
def run_part(slot: Slot, sight: Sight, mind: Mind) -> None:
    if slot.function:
        memory = address_of(mind) + mind.memory + slot.memory
        call(slot.function, address_of(sight), address_of(mind), memory, slot.parameters)


@kernel
def run_parts(seat: Seat, slot: int, sight: Sight, mind: Mind) -> None:
    for lane in lanes_where(mind, seat.filled[slot] != 0):
        each = at_lane(mind, lane)
        run_part(program_of(seat, each.program).slots[slot], at_lane(sight, lane), each)


@kernel
def think(seat: Seat, sight: Sight, mind: Mind) -> None:
    """Run the parts on a new percept. For blocks."""
    run_parts(seat, MOVEMENT, sight, mind)
    if anywhere(mind, mind.course.direction != 0.0):
        steer(sight, masked(mind.command, mind.course.direction != 0.0), mind.course)
    if anywhere(mind, mind.prepares):
        prepare_shot(sight, masked(mind, mind.prepares), mind.power)
    run_parts(seat, POWER, sight, mind)
    run_parts(seat, AIM, sight, masked(mind, mind.watchful | mind.shot.soon))
    run_parts(seat, PILOT, sight, mind)


@kernel
def act(sight: Sight, mind: Mind) -> None:
    """Complete `mind.command`, from the parts' decisions and the intent. For blocks."""
    intent, mode = mind.intent, mind.mode
    steers, aims, raw = mode & STEERS != 0, mode & AIMS != 0, mode & RAW != 0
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
