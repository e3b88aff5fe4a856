"""Running a bot in compiled code. Its parts are called by address, so no kernel knows the bots."""

from retro_env.control.actions import AIMS, RAW, STEERS
from retro_env.control.aiming import aim_at, lock_radar, prepare_shot, work_gun
from retro_env.control.mind import Mind
from retro_env.control.steering import steer
from retro_env.jit.arithmetic import where
from retro_env.jit.blocks import anywhere, block_viewer, lanes_where, one, only
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import address_of, assign, call, clear, viewer, wipe
from retro_env.jit.records import Record, array
from retro_env.jit.woven import LANES, WORD_BYTES
from retro_env.sight.state import Sight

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
    advising: bool
    weight: float  # its chance of being drawn, plus that of the programs before it


class Crew(Record):
    """One mind for each duel, all in the same seat, and the programs they may run."""

    minds: int
    stride: int  # between their blocks; after each block comes the parts' memory for its lanes
    memory_stride: int
    programs: int
    filled: list[int] = array(int, 4)  # whether any of them has a part in each slot
    seat: int


mind_at, minds_at, program_at = viewer(Mind), block_viewer(Mind), viewer(Program)
PROGRAM_BYTES = Program.dtype.itemsize


@kernel
def minds_of(crew: Crew, block: int) -> Mind:
    return minds_at(crew.minds + block * crew.stride)


@kernel
def mind_of(crew: Crew, duel: int) -> Mind:
    return one(minds_of(crew, duel // LANES), duel % LANES)


@kernel
def program_of(crew: Crew, number: int) -> Program:
    return program_at(crew.programs + number * PROGRAM_BYTES)


@routine
def enlist(crew: Crew, duel: int, number: int, seed: int) -> None:
    """Give a duel's mind a program, and nothing learned."""
    mind, program = mind_of(crew, duel), program_of(crew, number)
    clear(mind)
    mind.program, mind.serial, mind.random.state = number, duel, seed
    mind.mode, mind.power, mind.waves = program.mode, program.power, program.waves
    mind.watchful = program.watchful
    mind.prepares = program.mode & (AIMS | RAW) == 0 or program.slots[AIM].function != 0
    mind.locks_radar, mind.advising, mind.radar_side = program.locks_radar, program.advising, 1.0
    mind.memory = MIND_BYTES + duel % LANES * (crew.memory_stride - WORD_BYTES)
    for index in range(4):
        slot = program.slots[index]
        wipe(address_of(mind) + mind.memory + slot.memory, slot.wiped)


@kernel
def run_part(slot: Slot, sight: Sight, mind: Mind) -> None:
    if slot.function:
        memory = address_of(mind) + mind.memory + slot.memory
        call(slot.function, address_of(sight), address_of(mind), memory, slot.parameters)


@kernel
def run_parts(crew: Crew, slot: int, sight: Sight, mind: Mind) -> None:
    for lane in lanes_where(mind, crew.filled[slot] != 0):
        each = one(mind, lane)
        run_part(program_of(crew, each.program).slots[slot], one(sight, lane), each)


@kernel
def think(crew: Crew, sight: Sight, mind: Mind) -> None:
    """Run the parts on a new percept. For blocks."""
    run_parts(crew, MOVEMENT, sight, mind)
    if anywhere(mind, mind.course.direction != 0.0):
        steer(sight, only(mind.command, mind.course.direction != 0.0), mind.course)
    if anywhere(mind, mind.prepares):
        prepare_shot(sight, only(mind, mind.prepares), mind.power)
    run_parts(crew, POWER, sight, mind)
    run_parts(crew, AIM, sight, only(mind, mind.watchful | mind.shot.soon))
    run_parts(crew, PILOT, sight, mind)


@kernel
def act(sight: Sight, mind: Mind) -> None:
    """Complete `mind.command`, from the parts' decisions and the intent. For blocks."""
    intent, mode = mind.intent, mind.mode
    steers, aims, raw = mode & STEERS != 0, mode & AIMS != 0, mode & RAW != 0
    if anywhere(mind, steers):
        steer(sight, only(mind.command, steers), intent.course)
    if anywhere(mind, aims):
        prepare_shot(sight, only(mind, aims), where(steers, intent.power, mind.power))
        aim_at(sight, only(mind, aims), intent.guess_factor)
    if anywhere(mind, not raw):
        work_gun(sight, only(mind, not raw))
    if anywhere(mind, raw):
        assign(only(mind.command, raw), intent.command)
    lock_radar(sight, mind)
    only(mind.command, not mind.locks_radar).radar_turn = intent.command.radar_turn
