"""What a bot's parts decide and pass to each other. It is wiped before each battle."""

from typing import Annotated

from retro_env.jit.block_records import BlockRecord
from retro_env.jit.decorators import kernel
from retro_env.jit.random import Random
from retro_env.jit.records import Record, array, f32
from retro_env.sim.state import CommandRecord

GUESS_FACTORS = 21  # evenly from -1 to 1
SURFED_WAVES, DODGED = 2, 3

# What an intent takes over from a bot's other parts, as bits, for each value of `Bot.actions`.
STEERS, AIMS, RAW = 1, 2, 4
OVERRIDES = {"tactical": STEERS | AIMS, "raw": RAW, "aim": AIMS, "dodge": STEERS}
# A pilot in Python must be called before its next command, or before anything else happens.
NOT_WAITING, BEFORE_COMMAND, AT_ONCE = range(3)
MAX_UPCOMING = 16


class Shot(BlockRecord):
    """The shot to prepare in this tick. It is fired in the next, if the gun is cool and on aim.

    Attributes:
        x, y: Where it would start.
        bearing: The heading from there to the enemy.
        power: Of its bullet. A power part sets it.
        heading: Where to fire. A gun part sets it; until then it leads as the latest shot did.
        due: The gun will be cool, so `heading` counts.
        soon: It will be cool within four ticks, which is time enough to turn to any lead.
    """

    x: float
    y: float
    bearing: float
    power: float
    heading: float
    due: bool
    soon: bool


class Course(BlockRecord):
    """An orbit round the enemy."""

    direction: float  # 1 is clockwise, and 0 is no orbit
    approach: float  # the sine of the attack angle; positive closes in
    speed: float


class Intent(BlockRecord):
    """An agent's action, which holds until its next.

    Attributes:
        course: The orbit to drive: its `direction`, `approach` and `speed`, as in `keep_orbit`.
        guess_factor, power: Of the next shot.
        command: The whole command, for raw actions. A manual radar takes its turn from here.
    """

    course: Course
    guess_factor: float
    power: float
    command: CommandRecord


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
    """What a bot's parts decide. It keeps its values from tick to tick, for one battle.

    Attributes:
        command: The `Command` for this tick. A movement sets `distance`, `max_speed` and `turn`.
        course: An orbit that stands in for those three. `keep_orbit` sets it.
        shot: The `Shot` being prepared. A gun sets its `heading`.
        random: This bot's stream of random numbers, for `uniform`.
        intent: The `Intent` of an agent or a pilot, which overrules the other parts.
        wants_hints: Whether anyone reads the next two, so that parts that can should fill them in.
        hints: What the parts have learned and would do, for the `adaptive` attributes.
        dodges: The GuessFactors that a surfer avoids, for pictures.
        duel, program, memory, overrides, power, prepares, watchful, waves, locks_radar:
            Copied from the bot, for the step's own use. Parts leave these alone.
        aimed_heading, aimed_power, lead, radar_side, waiting, failed, upcoming, upcoming_count:
            The step's own notes on the gun, the radar, users' code and what to prefetch. Parts
            leave these alone.
    """

    command: CommandRecord
    course: Course
    shot: Shot
    random: Random
    duel: int  # its place in the batch
    program: int  # which of the seat's bots this is
    memory: int  # the address of its parts' memory
    overrides: int
    power: float
    prepares: bool  # a shot for its gun part, or for nobody if its intent does not aim
    watchful: bool
    waves: bool
    locks_radar: bool
    aimed_heading: float  # of the shot prepared a tick ago
    aimed_power: float  # 0 if there is none
    lead: float  # of the latest shot: its angle from head-on, in the enemy's direction of orbit
    radar_side: float  # where the radar last passed the enemy
    intent: Intent
    wants_hints: bool
    waiting: int  # for a pilot in Python
    failed: bool  # a user's compiled function has raised an exception
    upcoming_count: int
    upcoming: list[int] = array(int, MAX_UPCOMING)
    hints: Hints
    dodges: list[Dodge] = array(Dodge, SURFED_WAVES)


@kernel
def prefetch_next_tick(mind: Mind, address: int) -> None:
    """Those of a whole block are fetched together, so that its duels wait for them only once."""
    if mind.upcoming_count < MAX_UPCOMING:
        mind.upcoming[mind.upcoming_count] = address
        mind.upcoming_count += 1
