"""The simulator's true state, and the bookkeeping that several rules share."""

from retro_env.jit.block_records import BlockRecord
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import clear
from retro_env.jit.random import Random
from retro_env.jit.records import array
from retro_env.sim.percept import MAX_EVENTS, Body, Event
from retro_env.sim.rules import IDLE_POOL, LEAST_ENERGY

# One tank's shots are 11 ticks or more apart, which keeps at most 54 over the largest field.
MAX_BULLETS = 2 * 56
NEVER = 2**30  # a tick


class CommandRecord(BlockRecord):
    """A Command, as compiled code holds it. It has the same fields."""

    distance: float
    max_speed: float
    turn: float
    gun_turn: float
    radar_turn: float
    fire: float


class Bullet(BlockRecord):
    x: float
    y: float
    step_x: float
    step_y: float
    owner: int
    clearance: float  # it cannot end in this tick if this is above 0
    flying: bool
    fired: int  # the tick; until its first step in that tick, it has no segment to cross
    heading: float
    power: float
    shot: int  # how many its owner had fired before it in this round


class Tank(BlockRecord):
    body: Body
    gun_heading: float
    radar_heading: float
    gun_heat: float
    distance: float  # left to drive
    turn: float
    radar_sweep: float
    bearing: float  # to the other tank
    alive: bool
    scanned: bool
    moved: bool  # moved or turned this tick, and so scans
    overshooting: bool
    damage_dealt: float
    damage_points: float
    bonus_points: float
    shots: int
    hits: int
    wall_hits: int
    rams: int
    start_energy: float
    event_count: int
    ram_tick: int  # of its latest ram
    ram_x: float  # where its box stood before that move was undone
    ram_y: float
    events: list[Event] = array(Event, MAX_EVENTS, wiped=False)
    # `shot` of the latest hits, by hit number.
    hit_shots: list[int] = array(int, MAX_EVENTS, wiped=False)


class World(BlockRecord):
    width: float
    height: float
    tick: int
    idle_ticks: int
    idle_pool: float
    swapped: bool  # tank 1 moves first
    bullet_count: int
    next_crossing: int  # no two bullets can meet before this tick
    random: Random
    tanks: list[Tank] = array(Tank, 2)
    bullets: list[Bullet] = array(Bullet, MAX_BULLETS)


@kernel
def halt(tank: Tank) -> None:
    tank.body.energy = 0.0
    tank.distance = 0.0
    tank.turn = 0.0


@kernel
def change_energy(tank: Tank, change: float) -> None:
    tank.body.energy += change
    if tank.body.energy < LEAST_ENERGY:
        halt(tank)


@kernel
def note_activity(world: World, energy_lost: float) -> None:
    world.idle_pool += energy_lost
    while world.idle_pool >= IDLE_POOL:
        world.idle_pool -= IDLE_POOL
        world.idle_ticks = 0


@kernel
def lose_energy(world: World, tank: Tank, loss: float) -> None:
    """A loss that counts as activity, rounded as the engine rounds it."""
    note_activity(world, tank.body.energy - (tank.body.energy - loss))
    change_energy(tank, -loss)


@kernel
def destroy(world: World, tank: Tank) -> None:
    tank.alive = False
    note_activity(world, IDLE_POOL)


@routine
def add_event(tank: Tank, kind: int) -> Event:
    """Add an event for the caller to fill in."""
    if tank.event_count < MAX_EVENTS:
        tank.event_count += 1
    event = tank.events[tank.event_count - 1]
    clear(event)
    event.kind = kind
    return event
