"""What a Robocode robot is told in one tick. Bots and observations are built from this alone."""

from retro_env.jit.block_records import BlockRecord
from retro_env.jit.decorators import kernel
from retro_env.jit.records import array
from retro_env.jit.trig import sincos

# Kinds of event.
FIRED = 0  # we fired `bullet`, from where it is shown
BULLET_HIT = 1  # our `bullet` hit, leaving `enemy_energy`
HIT_BY_BULLET = 2  # the enemy's `bullet` hit us
BULLET_MISSED = 3  # our `bullet` reached a wall
BULLETS_COLLIDED = 4  # our `bullet` met `enemy_bullet`; each is shown before its latest step
HIT_WALL = 5
RAMMED = 6  # we drove into the enemy, at `bearing` from our heading, leaving `enemy_energy`
WAS_RAMMED = 7  # the same, by the enemy's fault

MAX_EVENTS = 32


class Projectile(BlockRecord):
    x: float
    y: float
    heading: float
    power: float


class Event(BlockRecord):
    """Fields that its kind does not name are zero."""

    kind: int
    bullet: Projectile
    enemy_bullet: Projectile
    enemy_energy: float
    bearing: float


class Body(BlockRecord):
    """What a scan shows of a tank."""

    x: float
    y: float
    heading: float
    dx: float  # the heading as a unit vector: its sine
    dy: float  # and its cosine
    velocity: float
    energy: float


class Percept(BlockRecord):
    width: float
    height: float
    round: int  # from 0
    tick: int  # from 0, the start of the round
    me: Body
    gun_heading: float
    radar_heading: float
    gun_heat: float
    enemy: Body  # from the latest scan
    bearing: float  # absolute, to the enemy; only while `scanned`
    scanned: bool
    won: bool
    lost: bool
    event_count: int
    events: list[Event] = array(Event, MAX_EVENTS)


@kernel
def fill(body: Body, x: float, y: float, heading: float, velocity: float, energy: float) -> None:
    body.x, body.y, body.heading, body.velocity, body.energy = x, y, heading, velocity, energy
    body.dx, body.dy = sincos(body.heading)
