"""All that a robot has worked out so far. It follows from the percepts alone."""

from retro_env.jit.annotations import Ints, MaybeBlock
from retro_env.jit.block_records import BlockRecord
from retro_env.jit.decorators import kernel
from retro_env.jit.records import array
from retro_env.sight.waves import Wave
from retro_env.sim.percept import Percept

LOGGED_TICKS = 128  # the slowest bullet crosses the radar's range in 110
MAX_INCOMING = 16
UNSEEN = 10**6  # the scan age before a round's first scan
ASSUMED_POWER = 2.0  # until a tank has fired


class Track(BlockRecord):
    """One tank's movement, as the other's gun sees it. Its position is in the percept.

    The fields from `waves` on are kept only for a bot with a part that asks for waves.

    Attributes:
        heading_sin, heading_cos: Of its heading, measured from the line between the tanks.
        lateral_velocity: Its velocity across that line, positive clockwise.
        direction: Of its orbit: 1 is clockwise and -1 is not. It is kept while the tank stands.
        turn_rate: How far it turned in this tick.
        last_heading: Its heading in this tick, kept to work out the next turn.
        since_reversal: Ticks since its direction changed.
        waves: A `Wave` aimed at it in each of the latest 128 ticks. `wave_of` finds one.
        last_speed: Its speed in this tick, kept to work out the next acceleration.
        since_deceleration: Ticks since it last slowed down.
        bullet_speed: Of the latest shot at it.
        first_wave: The tick of the round's first wave that was aimed with a scan to go by.
        newly_arrived, in_flight: The waves that reached it in this tick are those aimed in
            `range(newly_arrived, in_flight)`.
        shots, hits: At it and on it, in this battle. The enemy's shots are those detected.
        shot_tick: When the latest shot at it was aimed.
    """

    waves: list[Wave] = array(Wave, LOGGED_TICKS)
    heading_sin: float
    heading_cos: float
    lateral_velocity: float
    direction: float
    turn_rate: float
    last_heading: float
    last_speed: float
    since_deceleration: float
    since_reversal: float
    bullet_speed: float
    first_wave: int
    newly_arrived: int
    in_flight: int
    shots: int
    hits: int
    shot_tick: int


class Sight(BlockRecord):
    """All that a robot has worked out from its percepts so far. Bots and attributes read it.

    Until a round's first scan, the enemy is taken to stand in the middle of the field.

    Attributes:
        percept: What the robot was told in this tick, with both tanks' positions.
        own, enemy: A `Track` that follows each tank as the other's target.
        distance: To the enemy, in pixels.
        bearing: The heading from us to the enemy.
        dx, dy: That heading as a unit vector.
        scan_age: Ticks since the radar last saw the enemy.
        incoming: A `Wave` for each of the enemy's detected shots, the first to arrive first.
        incoming_count: How many of `incoming` are in flight.
        enemy_gun_heat: Worked out from the shots detected.
        enemy_energy: What the next scan shows, unless the enemy fires, hits a wall or is drained.
        enemy_handicap: How far below 100 a scenario set the enemy's energy for this round.
        max_ticks: The tick at which this round is cut short, or 0 if it has no limit.
        enemy_velocity: At the latest scan, kept to recognise a wall hit.
        own_energy: Ours in this tick, kept to recognise the inactivity drain.
        draining: Whether inactivity cost us energy in this tick.
    """

    own: Track
    enemy: Track
    incoming: list[Wave] = array(Wave, MAX_INCOMING)
    distance: float
    dx: float
    dy: float
    bearing: float
    scan_age: int
    incoming_count: int
    enemy_gun_heat: float
    enemy_energy: float
    enemy_handicap: float
    max_ticks: int
    enemy_velocity: float
    own_energy: float
    draining: bool
    percept: Percept


@kernel
def wave_of(track: MaybeBlock[Track], tick: Ints) -> MaybeBlock[Wave]:
    """The wave aimed at a tank in one of the latest 128 ticks of this round."""
    return track.waves[tick & (LOGGED_TICKS - 1)]


@kernel
def enemy_power(sight: Sight) -> float:
    """Of its latest shot."""
    return (20.0 - sight.own.bullet_speed) / 3.0
