"""Running a bot in compiled code. Its parts are called by address, so no kernel knows the bots."""

from retro_env.control.actions import AIMS, RAW, STEERS, TACTICAL
from retro_env.control.aiming import aim_at, lock_radar, prepare_shot, work_gun
from retro_env.control.mind import Mind
from retro_env.control.steering import orbit
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import address_of, assign, call, viewer, wipe
from retro_env.jit.records import Record, array
from retro_env.sight.state import Sight

MOVEMENT, POWER, AIM, PILOT = range(4)
MIND_BYTES = Mind.dtype.itemsize


class Slot(Record):
    function: int  # 0 for none
    memory: int  # its offset from the mind
    wiped_bytes: int
    parameters: int


class Program(Record):
    slots: list[Slot] = array(Slot, 4)
    mode: int  # of its intent, or 0
    power: float
    waves: bool
    locks_radar: bool
    advising: bool
    weight: float  # its chance of being drawn, plus that of the programs before it


class Crew(Record):
    """One mind for each duel, all in the same seat, and the programs they may run."""

    minds: int
    stride: int
    programs: int
    program_count: int
    seat: int


mind_at, program_at = viewer(Mind), viewer(Program)
PROGRAM_BYTES = Program.dtype.itemsize


@kernel
def mind_of(crew: Crew, duel: int) -> Mind:
    return mind_at(crew.minds + duel * crew.stride)


@kernel
def program_of(crew: Crew, number: int) -> Program:
    return program_at(crew.programs + number * PROGRAM_BYTES)


@routine
def enlist(crew: Crew, duel: int, number: int, seed: int) -> None:
    """Give a duel's mind a program, and nothing learned."""
    mind, program = mind_of(crew, duel), program_of(crew, number)
    wipe(address_of(mind), MIND_BYTES)
    mind.program, mind.serial, mind.random.state = number, duel, seed
    mind.advising, mind.radar_side = program.advising, 1.0
    for index in range(4):
        wipe(address_of(mind) + program.slots[index].memory, program.slots[index].wiped_bytes)


@kernel
def run_part(slot: Slot, sight: Sight, mind: Mind) -> None:
    if slot.function:
        location = address_of(mind)
        call(slot.function, address_of(sight), location, location + slot.memory, slot.parameters)


@kernel
def think(program: Program, sight: Sight, mind: Mind) -> None:
    """Run the parts on a new percept."""
    run_part(program.slots[MOVEMENT], sight, mind)
    if (program.mode & (AIMS | RAW) == 0) | (program.slots[AIM].function != 0):
        prepare_shot(sight, mind, program.power)
        run_part(program.slots[POWER], sight, mind)
        run_part(program.slots[AIM], sight, mind)
    run_part(program.slots[PILOT], sight, mind)


@kernel
def act(program: Program, sight: Sight, mind: Mind) -> None:
    """Complete `mind.command`, from the parts' decisions and the intent."""
    intent = mind.intent
    if program.mode & STEERS:
        orbit(sight, mind.command, intent.direction, intent.approach, intent.speed)
    if program.mode & AIMS:
        prepare_shot(sight, mind, intent.power if program.mode == TACTICAL else program.power)
        aim_at(sight, mind, intent.guess_factor)
    if program.mode & RAW:
        assign(mind.command, intent.command)
    else:
        work_gun(sight, mind)
    if program.locks_radar:
        lock_radar(sight, mind)
    else:
        mind.command.radar_turn = intent.command.radar_turn
