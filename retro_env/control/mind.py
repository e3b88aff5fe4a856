"""What a bot's parts decide and pass to each other. It is wiped before each battle."""

from typing import Annotated

from retro_env.jit.block_records import BlockRecord
from retro_env.jit.random import Random
from retro_env.jit.records import Record, array, f32
from retro_env.sim.state import CommandRecord

GUESS_FACTORS = 21  # evenly from -1 to 1
SURFED_WAVES, DODGED = 2, 3


class Shot(BlockRecord):
    """The shot to prepare in this tick. It is fired in the next, if the gun is cool and on aim."""

    x: float  # where it would start
    y: float
    bearing: float  # from there to the enemy
    power: float
    heading: float  # the gun part's answer; until then, the lead of the latest shot
    due: bool  # the gun will be cool, so `heading` counts
    soon: bool  # it will within four ticks: time enough to turn to any lead


class Course(BlockRecord):
    """An orbit round the enemy."""

    direction: float  # 1 is clockwise, and 0 is no orbit
    approach: float  # the sine of the attack angle; positive closes in
    speed: float


class Intent(BlockRecord):
    """An agent's action, which holds until its next."""

    course: Course
    guess_factor: float
    power: float
    command: CommandRecord  # of a raw action


class Hints(Record):
    """What an adaptive bot has learned about this enemy, in the terms of tactical actions."""

    density: Annotated[list[float], 0, 1] = array(f32, GUESS_FACTORS)  # the gun's; its peak is 1
    advised_guess_factor: Annotated[f32, -1, 1]
    advised_power: Annotated[f32, 0, 3]
    # The surfer's danger of each option, above the least and as a share of the greatest.
    danger_reverse: Annotated[f32, 0, 1]
    danger_stop: Annotated[f32, 0, 1]
    danger_forward: Annotated[f32, 0, 1]
    advised_orbit: Annotated[f32, -1, 1]  # reverse, stop or forward
    advised_approach: Annotated[f32, -1, 1]


class Dodge(Record):
    """The GuessFactors that a surfer avoids on one incoming wave, for drawing."""

    tick: f32  # the wave's
    count: int
    factors: list[float] = array(f32, DODGED)


class Mind(BlockRecord):
    command: CommandRecord
    course: Course  # a movement part may set this instead of the command: see `keep_orbit`
    shot: Shot
    random: Random
    program: int  # which of the seat's bots this is, with what blocks need to know of it:
    mode: int  # of its intent, or 0
    power: float
    prepares: bool  # a shot for its gun part, or for nobody if its intent does not aim
    watchful: bool  # its gun part runs in every tick
    waves: bool
    locks_radar: bool
    memory: int  # how far from here its parts' memory lies
    aimed_heading: float  # of the shot prepared a tick ago
    aimed_power: float  # 0 if there is none
    lead: float  # of the latest shot: its angle from head-on, in the enemy's direction of orbit
    radar_side: float  # where the radar last passed the enemy
    intent: Intent
    wants_hints: bool  # someone reads `hints` and `dodges`, so parts that can should fill them in
    failed: bool  # a user's compiled part has raised an exception
    serial: int  # tells this mind from the others of its seat
    hints: Hints
    dodges: list[Dodge] = array(Dodge, SURFED_WAVES)
