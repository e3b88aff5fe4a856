"""A recording as the shooter's percepts, fed to the gun parts that fight in the simulator."""

import numpy as np

from retro_env.control.aiming import note_lead, start_shot
from retro_env.control.bot import Bot, Gun
from retro_env.control.program import AIM as AIM_SLOT
from retro_env.control.program import Seat, mind_of, program_of, reset_bot, run_part
from retro_env.control.seat_bots import SeatBots
from retro_env.jit.arithmetic import maximum
from retro_env.jit.decorators import entry, kernel
from retro_env.jit.random import state_from
from retro_env.jit.records import Array, new
from retro_env.jit.trig import heading_of, sincos
from retro_env.sight.state import Sight
from retro_env.sight.tracking import sense
from retro_env.sim import percept as events
from retro_env.sim import rules
from retro_env.sim.percept import MAX_EVENTS, Body, Percept, Projectile, fill
from retro_env.training.wavesim import recording as columns
from retro_env.training.wavesim.collisions import collisions_of
from retro_env.training.wavesim.recording import AIM, POWER, Recording, X, Y
from retro_env.training.wavesim.scoring import MISS, flights_of, landing_steps

ROW, SOURCE, OWNER = range(3)  # of a hit: the rows of its report and its shot, and the tank


def hits_of(recording: Recording) -> Array:
    """The recorded bullets that hit, in the order in which the shooter was told of them."""
    found = []
    for owner in range(2):
        flights = flights_of(recording, owner)
        flights = flights[recording.hit[flights["row"], owner]]
        steps = landing_steps(recording, flights, flights["heading"])
        table = np.column_stack([flights["row"] + steps, flights["row"], flights["owner"]])
        found.append(table[steps != MISS])
    hits = np.concatenate(found)
    return hits[np.argsort(hits[:, ROW], kind="stable")]


@kernel
def set_body(body: Body, tank: Array) -> None:
    heading, velocity = tank[columns.HEADING], tank[columns.VELOCITY]
    fill(body, tank[X], tank[Y], heading, velocity, tank[columns.ENERGY])


@kernel
def show_bullet(bullet: Projectile, tank: Array, shot: Array, steps: int) -> None:
    dx, dy = sincos(float(shot[AIM]))
    flown = steps * rules.bullet_speed(shot[POWER])
    bullet.power, bullet.heading = shot[POWER], shot[AIM]
    bullet.x, bullet.y = tank[X] + flown * dx, tank[Y] + flown * dy


@kernel
def add_event(percept: Percept, kind: int, tank: Array, shot: Array, steps: int) -> None:
    """Report a bullet, `steps` after `tank` fired it."""
    if percept.tick > 0 and percept.event_count < MAX_EVENTS:
        event = percept.events[percept.event_count]
        percept.event_count += 1
        event.kind = kind
        show_bullet(event.bullet, tank, shot, steps)
        event.enemy_energy = percept.enemy.energy * (kind == events.BULLET_HIT)


@kernel
def set_percept(percept: Percept, tanks: Array, shots: Array, row: int) -> None:
    set_body(percept.me, tanks[row, 0])
    set_body(percept.enemy, tanks[row, 1])
    percept.bearing = heading_of(percept.enemy.x - percept.me.x, percept.enemy.y - percept.me.y)
    percept.radar_heading, percept.scanned, percept.event_count = percept.bearing, True, 0
    if percept.tick == 0:
        percept.gun_heat, percept.gun_heading = rules.START_GUN_HEAT, percept.me.heading
        return
    if shots[row - 1, 0, POWER] > 0.0:
        add_event(percept, events.FIRED, tanks[row - 1, 0], shots[row - 1, 0], 0)
        percept.gun_heat = rules.heat_of_firing(shots[row - 1, 0, POWER])
    percept.gun_heat = maximum(percept.gun_heat - rules.COOLING, 0.0)


@entry
def _replay(
    seat: Seat,
    sight: Sight,
    battle: tuple[Array, Array, Array, Array, Array],
    one_round: bool,
    seed: int,
    headings: Array,
) -> None:
    ticks, tanks, shots, hits, collisions = battle
    program, mind, percept = program_of(seat, 0), mind_of(seat, 0), sight.percept
    next_hit = collision = 0
    for row in range(len(ticks)):
        percept.tick = ticks[row]
        if percept.tick == 0:
            percept.round = 0 if row == 0 or one_round else percept.round + 1
            if percept.round == 0:
                reset_bot(seat, 0, 0, seed + row)
        set_percept(percept, tanks, shots, row)
        while next_hit < len(hits) and hits[next_hit, ROW] == row:
            source, owner = hits[next_hit, SOURCE], hits[next_hit, OWNER]
            kind = events.HIT_BY_BULLET if owner else events.BULLET_HIT
            add_event(percept, kind, tanks[source, owner], shots[source, owner], row - source)
            next_hit += 1
        while collision < len(collisions) and collisions[collision, ROW] == row:
            ours, theirs = collisions[collision, 1], collisions[collision, 2]
            add_event(
                percept, events.BULLETS_COLLIDED, tanks[ours, 0], shots[ours, 0], row - ours - 1
            )
            other = percept.events[percept.event_count - 1].enemy_bullet
            show_bullet(other, tanks[theirs, 1], shots[theirs, 1], row - theirs - 1)
            collision += 1
        sense(sight, program.waves)

        # Of the next row, a gun is given only what its own robot decides: the place and the power.
        ahead = row + (row + 1 < len(ticks) and ticks[row + 1] > 0)
        start_shot(
            sight, mind, tanks[ahead, 0, X] - percept.me.x, tanks[ahead, 0, Y] - percept.me.y
        )
        shot = mind.shot
        shot.due = shot.soon = ahead > row and shots[ahead, 0, POWER] > 0.0
        shot.power = shots[ahead, 0, POWER] if shot.due else shot.power
        if program.watchful or shot.soon:
            run_part(program.slots[AIM_SLOT], sight, mind)
        note_lead(sight, mind)
        percept.gun_heading = shot.heading
        if shot.due:
            headings[ahead] = shot.heading


def aim(
    gun: Gun, recording: Recording, one_round: bool = False, seed: int = 0, collisions: bool = False
) -> Array:
    """The heading that a blank `gun` gives for each row with a shot by tank 0; elsewhere NaN.

    With `collisions`, it is also told of the bullets that are likely to have met.
    """
    seat_bots = SeatBots([Bot(gun=Gun(gun.aim, watchful=gun.watchful))], 1)
    sight = new(Sight)
    sight.percept.width, sight.percept.height = recording.field
    met = collisions_of(recording) if collisions else np.zeros((0, 3), np.int64)
    battle = recording.tick, recording.tanks, recording.shot, hits_of(recording), met
    headings = np.full(len(recording.tick), np.nan)
    _replay(seat_bots.seat, sight, battle, one_round, state_from(seed) >> 2, headings)
    return headings


def asked_rows(recording: Recording) -> Array:
    """The rows whose shots `aim` asks a gun about, in order."""
    return np.flatnonzero((recording.shot[:, 0, POWER] > 0) & (recording.tick > 0))
