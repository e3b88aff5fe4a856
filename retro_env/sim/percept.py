"""What a Robocode robot is told in one tick. Bots and observations are built from this alone."""

from retro_env.jit.block_records import BlockRecord
from retro_env.jit.decorators import kernel
from retro_env.jit.records import array
from retro_env.jit.trig import sincos

# Kinds of event, which `Event` describes.
FIRED, BULLET_HIT, HIT_BY_BULLET, BULLET_MISSED, BULLETS_COLLIDED = range(5)
HIT_WALL, RAMMED, WAS_RAMMED = range(5, 8)

MAX_EVENTS = 32


class Projectile(BlockRecord):
    """A bullet, as an event shows it.

    Attributes:
        x, y: Where it is.
        heading: The direction in which it flies.
        power: From 0.1 to 3.
    """

    x: float
    y: float
    heading: float
    power: float


class Event(BlockRecord):
    """Something that happened to a robot in one tick. Fields that its kind does not use are zero.

    Attributes:
        kind: `FIRED`, `BULLET_HIT`, `BULLET_MISSED` or `BULLETS_COLLIDED` for a bullet of ours,
            `HIT_BY_BULLET`, `HIT_WALL`, `RAMMED` (by our fault) or `WAS_RAMMED`.
        bullet: The bullet that was fired, hit, missed or collided.
        enemy_bullet: The one that ours collided with. Both are shown before their latest step.
        enemy_energy: What the enemy has left after our hit, or after a ram.
        bearing: Of the enemy in a ram, from our heading.
    """

    kind: int
    bullet: Projectile
    enemy_bullet: Projectile
    enemy_energy: float
    bearing: float


class Body(BlockRecord):
    """What a scan shows of a tank.

    Attributes:
        x, y: Its centre, in pixels from the bottom left corner.
        heading: In radians, clockwise from north.
        dx, dy: The heading as a unit vector: its sine and its cosine.
        velocity: Pixels a tick along the heading, from -8 to 8.
        energy: 100 at the start of a round.
    """

    x: float
    y: float
    heading: float
    dx: float
    dy: float
    velocity: float
    energy: float


class Percept(BlockRecord):
    """What a Robocode robot is told in one tick.

    Attributes:
        width, height: Of the field, in pixels.
        round: The number of this round in its battle, from 0.
        tick: The number of this tick in its round, from 0.
        me: Our own tank, as a `Body`.
        gun_heading, radar_heading: Where ours point, in radians clockwise from north.
        gun_heat: Our gun can fire when this is 0. It falls by 0.1 a tick.
        enemy: The enemy's `Body`, as of the latest scan.
        bearing: The heading from us to the enemy. It is right only while `scanned`.
        scanned: Whether the radar saw the enemy in this tick.
        won, lost: Whether this tick ended the round, and how.
        event_count: How many of `events` happened in this tick.
        events: Each an `Event`.
    """

    width: float
    height: float
    round: int
    tick: int
    me: Body
    gun_heading: float
    radar_heading: float
    gun_heat: float
    enemy: Body
    bearing: float
    scanned: bool
    won: bool
    lost: bool
    event_count: int
    events: list[Event] = array(Event, MAX_EVENTS)


@kernel
def fill(body: Body, x: float, y: float, heading: float, velocity: float, energy: float) -> None:
    body.x, body.y, body.heading, body.velocity, body.energy = x, y, heading, velocity, energy
    body.dx, body.dy = sincos(body.heading)
