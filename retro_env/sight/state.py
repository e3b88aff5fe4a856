"""All that a robot has worked out so far. It follows from the percepts alone."""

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
    """One tank's movement, as the other's gun sees it."""

    waves: list[Wave] = array(Wave, LOGGED_TICKS)  # aimed at it, one a tick: see `wave_of`
    heading_sin: float  # of its heading, from the line of fire
    heading_cos: float
    lateral_velocity: float  # clockwise
    direction: float  # of its orbit, 1 or -1; kept while it stands still
    turn_rate: float
    last_heading: float
    # The rest is kept only for bots that ask for waves.
    last_speed: float
    since_deceleration: float
    since_reversal: float
    bullet_speed: float  # of the latest shot at it
    first_wave: int  # the tick of the first wave aimed with a scan to go by
    newly_arrived: int  # the waves that reached it in this tick are those from here...
    in_flight: int  # ...to before here, by their ticks
    shots: int  # at it, in this battle; the enemy's are those detected
    hits: int
    shot_tick: int  # when the latest shot at it was aimed


class Sight(BlockRecord):
    own: Track
    enemy: Track
    incoming: list[Wave] = array(Wave, MAX_INCOMING)  # detected shots, first to arrive first
    # Until the enemy is seen, it is taken to stand in the middle of the field.
    distance: float
    dx: float  # the unit vector to the enemy
    dy: float
    bearing: float
    scan_age: int
    incoming_count: int
    enemy_gun_heat: float  # simulated from the shots detected
    enemy_energy: float  # what the next scan shows unless it fires, hits a wall or is drained
    enemy_velocity: float  # at the scan before
    own_energy: float  # a tick ago
    draining: bool  # inactivity cost us energy in this tick
    percept: Percept


@kernel
def wave_of(track: Track, tick: int) -> Wave:
    """The wave aimed at a tank in one of the latest `LOGGED_TICKS` ticks of this round."""
    return track.waves[tick & (LOGGED_TICKS - 1)]
