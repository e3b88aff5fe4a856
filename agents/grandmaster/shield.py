"""Bullet shielding: standing still, and shooting down each bullet with one of the least power.

Most guns fire exactly at a tank that has never moved. Such an enemy spends its energy for nothing
and scores nothing. A battle starts this way, and goes on so for as long as few bullets get through.
"""

import math

from retro_env.agents.grandmaster.danger.history import motion_of
from retro_env.agents.grandmaster.waves import LIVE, MAX_WAVES, EnemyWaves
from retro_env.agents.movement.fire_tracker import enemy_bullet, shows_bullet, trace
from retro_env.control.aiming import firing, prepare_shot
from retro_env.control.mind import Mind
from retro_env.control.steering import gear_and_turn
from retro_env.jit.arithmetic import maximum, minimum, sqrt
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.records import Record, array
from retro_env.jit.trig import angle_of, relative, sincos
from retro_env.sight.state import LOGGED_TICKS, Sight
from retro_env.sight.waves import Wave, radius
from retro_env.sim.percept import HIT_BY_BULLET
from retro_env.sim.rules import COOLING, HALF_TANK, MAX_SPEED, MIN_POWER, bullet_damage

# A gun takes its bearing from where it aims, from where it fires, or from where it expects to.
ORIGINS = 3
EXACT, SLIGHT_OFFSET = 2e-5, 0.02  # radians
KEPT = 0.8  # of an origin's record, with each bullet
# Bullets on one line never cross, so we fire from beside it. One tick undoes a step this short.
SIDESTEP = 0.6
SHIELD_SPEED = 20.0 - 3.0 * MIN_POWER
TOO_CLOSE, CHARGING_DISTANCE, CHARGING_SPEED = 85.0, 170.0, 4.0
FAR_ENOUGH, LAST_STOP = 170.0, 22  # from a closer start it backs off, until this tick
SILENCE = 120  # ticks without an enemy shot
SAFE_LEAD, LOW_ENERGY = 5.0, 40.0
BLOCKS_A_SURPRISE, BLOCKS_AN_INTERRUPTION = 10, 30  # that make up for one


class Shielding(Record):
    allowance: float  # the damage that it takes before it gives up; 0 for never trying
    allowance_a_round: float


class Shield(Record):
    raised: bool
    abandoned: bool
    interrupted: bool  # in this round
    blocked: int
    surprises: int  # hits by bullets that were aimed in no way seen before
    interruptions: int
    damage: float
    answered: float  # the tick of the latest wave shot at
    stepped: bool  # aside, a tick ago
    origin: int  # that has best explained the enemy's aim
    offsets: list[float] = array(float, ORIGINS)  # expected of its bullets, from each one's bearing
    latest: list[float] = array(float, ORIGINS)  # the same of the latest bullet
    fits: list[float] = array(float, ORIGINS)  # how often that was as expected, lately


@kernel
def bearing_from(waves: EnemyWaves, wave: Wave, origin: int) -> float:
    then, x, y = motion_of(waves.history, int(wave.tick)), 1.0 * wave.x, 1.0 * wave.y
    if origin != 1:
        x, y = then.shooter_x, then.shooter_y
    if origin == 2:
        x, y = x + then.shooter_step_x, y + then.shooter_step_y
    return angle_of(wave.target_x - x, wave.target_y - y)


@routine
def study_bullets(sight: Sight, waves: EnemyWaves, shield: Shield) -> None:
    for number in range(sight.percept.event_count):
        event = sight.percept.events[number]
        if not shows_bullet(event) or math.isnan(trace(sight, event, waves.traced)):
            continue
        bullet, explained = enemy_bullet(event), False
        for origin in range(ORIGINS):
            offset = relative(bullet.heading - bearing_from(waves, waves.traced, origin))
            fits = minimum(abs(offset), abs(offset - shield.latest[origin])) < EXACT
            # A stray shot sets no offset, but a slight one at the very start may well be a habit.
            if fits or (shield.fits[origin] == 0.0 and abs(offset) < SLIGHT_OFFSET):
                shield.offsets[origin] = offset
            shield.fits[origin], shield.latest[origin] = KEPT * shield.fits[origin] + fits, offset
            explained |= fits
        for origin in range(ORIGINS):
            if shield.fits[origin] > shield.fits[shield.origin]:
                shield.origin = origin
        if event.kind == HIT_BY_BULLET:
            shield.damage += bullet_damage(bullet.power)
            shield.surprises += shield.raised and not explained
        else:
            shield.blocked += 1


@routine
def keeps_shield(
    sight: Sight, waves: EnemyWaves, closing: float, shielding: Shielding, shield: Shield
) -> bool:
    """Whether to shield in this tick."""
    percept = sight.percept
    energy, enemy_energy = percept.me.energy, percept.enemy.energy
    if percept.event_count:
        study_bullets(sight, waves, shield)
    allowance = shielding.allowance + shielding.allowance_a_round * percept.round
    if shield.raised:
        silent = percept.tick - maximum(sight.own.shot_tick, 0) > SILENCE
        charged = sight.distance < CHARGING_DISTANCE and closing > CHARGING_SPEED
        losing = energy < enemy_energy + SAFE_LEAD and (silent or energy < LOW_ENERGY)
        if charged or losing or sight.distance < TOO_CLOSE:
            shield.raised, shield.interrupted = False, True
            shield.interruptions += 1
    elif not shield.interrupted:
        shield.raised = sight.distance > FAR_ENOUGH or percept.tick >= LAST_STOP
    shield.abandoned = (
        shield.damage >= allowance
        or shield.surprises >= 2 + shield.blocked // BLOCKS_A_SURPRISE
        or shield.interruptions > shield.blocked // BLOCKS_AN_INTERRUPTION
    )
    return shield.raised and not shield.abandoned


@kernel
def intercept(wave: Wave, heading: float, x: float, y: float, tick: int) -> float:
    """The aim that meets a bullet in mid-step, from where we stand after `tick`; or NaN."""
    (dx, dy), gap_x, gap_y = sincos(heading), x - wave.x, y - wave.y
    along, aside = gap_x * dx + gap_y * dy, gap_x * dy - gap_y * dx
    near = along
    for steps in range(1, LOGGED_TICKS):
        # In that tick our step runs from `far` to `near` along its path, and its own to `front`.
        far, near = near, along - sqrt(maximum((steps * SHIELD_SPEED) ** 2 - aside * aside, 0.0))
        front = radius(wave, tick + steps - 1)
        if front >= along - HALF_TANK:
            break
        if front > near:
            middle = 0.5 * (maximum(near, front - wave.speed) + minimum(far, front))
            return angle_of(middle * dx - gap_x, middle * dy - gap_y)
    return math.nan


@routine
def block(sight: Sight, mind: Mind, waves: EnemyWaves, shield: Shield) -> None:
    """Drive and aim."""
    percept, command, shot = sight.percept, mind.command, mind.shot
    command.turn = gear_and_turn(percept.me.dx, percept.me.dy, sight.dy, -sight.dx)[1]
    command.distance, command.max_speed, chosen = 0.0, MAX_SPEED, -1
    for index in range(MAX_WAVES):
        incoming = waves.waves[index]
        unanswered = incoming.state == LIVE and incoming.wave.tick > shield.answered
        if unanswered and (chosen < 0 or incoming.wave.tick < waves.waves[chosen].wave.tick):
            chosen = index
    ready = chosen >= 0 and percept.gun_heat <= COOLING and not firing(sight, mind)
    ready &= not shield.stepped
    if ready or shield.stepped:
        command.turn, command.distance = 0.0, SIDESTEP if ready else -SIDESTEP
    shield.stepped = ready
    prepare_shot(sight, mind, 0.0)
    shot.heading = shot.bearing
    if ready:
        wave = waves.waves[chosen].wave
        heading = bearing_from(waves, wave, shield.origin) + shield.offsets[shield.origin]
        aim, shield.answered = intercept(wave, heading, shot.x, shot.y, percept.tick + 1), wave.tick
        if not math.isnan(aim):
            shot.heading, shot.power = aim, MIN_POWER
    elif percept.enemy.energy == 0.0 and sight.incoming_count == 0:
        shot.power = MIN_POWER
