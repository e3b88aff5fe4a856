"""One tick of the grandmaster."""

from retro_env.agents.grandmaster.danger.state import BULLETS
from retro_env.agents.grandmaster.danger.state import Weights as DangerWeights
from retro_env.agents.grandmaster.intersection import touched
from retro_env.agents.grandmaster.paths import MAX_APPROACH, drive, extend, place_ahead
from retro_env.agents.grandmaster.power import (
    PRIOR_SHOTS,
    Economy,
    Ledger,
    choose_power,
    keep_ledger,
)
from retro_env.agents.grandmaster.shadows import (
    OwnBullets,
    cancel_planned,
    follow_bullets,
    plan_bullet,
    shade,
)
from retro_env.agents.grandmaster.shield import Shield, Shielding, block, keeps_shield
from retro_env.agents.grandmaster.shots import Shooting, cast_aims, list_aims
from retro_env.agents.grandmaster.surfing import Search, Surfing, choose_waves, improve, swing
from retro_env.agents.grandmaster.waves import FREE, MAX_WAVES, EnemyWaves, follow_waves, model_wave
from retro_env.agents.guns.learned import aim as gun
from retro_env.agents.guns.learned.memory import log_tick
from retro_env.agents.guns.learned.state import Experience
from retro_env.agents.guns.learned.state import Weights as GunWeights
from retro_env.control.aiming import STALE_SCAN, effect, firing, prepare_shot
from retro_env.control.mind import Mind
from retro_env.control.steering import orbit
from retro_env.jit.arithmetic import maximum, minimum
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES
from retro_env.jit.records import Record
from retro_env.jit.trig import heading_of
from retro_env.sight.state import UNSEEN, Sight, enemy_power, wave_of
from retro_env.sim.rules import COOLING, MAX_GUN_TURN, MAX_SPEED

EARLY_AIM = 2  # ticks before a shot is due, so that the gun can turn to a wide aim
STAKE_RATE = 0.02  # at which the worth of an enemy hit follows its power, each tick
CHASE_RATE, LEAST_CHASE = 0.05, 2.0  # an enemy that closes in more slowly is taken to stay put


class Settings(Record):
    surfing: Surfing
    shooting: Shooting
    economy: Economy
    shielding: Shielding
    # Batches of variations to try: when the danger has changed, with a shot, and in other ticks.
    batches_on_news: int
    batches_on_shots: int
    batches: int
    shadows: bool  # whether our bullets' shadows are counted on
    anticipate: bool  # whether a wave is surfed from the tick in which the enemy can aim it
    danger: DangerWeights
    gun: GunWeights


class Memory(Record):
    own: OwnBullets
    ledger: Ledger
    shield: Shield
    search: Search
    closing: float  # the enemy's recent speed towards us
    power: float  # of the coming shot
    heading: float
    wait: int  # ticks until it is due
    waves: EnemyWaves
    gun: Experience


@kernel
def forget_shadows(waves: EnemyWaves) -> None:
    for index in range(MAX_WAVES):
        waves.waves[index].shaded = False


@routine
def assess_waves(sight: Sight, memory: Memory, settings: Settings) -> bool:
    """Bring the surfed waves' danger up to date. Returns whether any was modelled anew."""
    percept, waves, search, news = sight.percept, memory.waves, memory.search, False
    for number in range(search.count):
        incoming = waves.waves[search.indices[number]]
        if incoming.bullets_known != waves.history.counts[BULLETS]:
            model_wave(sight, waves, incoming, settings.danger)
            news = True
        low, high = touched(incoming.wave, percept.tick, percept.me.x, percept.me.y)
        if low < high:
            incoming.touched_low = minimum(incoming.touched_low, low)
            incoming.touched_high = maximum(incoming.touched_high, high)
            incoming.shaded = False
        if not incoming.shaded:
            shade(percept, incoming, memory.own.bullets, 1.0 * settings.shadows)
    return news


@routine
def plan_shot(sight: Sight, mind: Mind, memory: Memory, settings: Settings, wait: int) -> None:
    """Choose the aim and the path together, for a shot that is due in `wait` ticks."""
    percept, search, shot, surfing = sight.percept, memory.search, mind.shot, settings.surfing
    evidence, logits = gun.evidence_at(gun.evidence_space().ctypes.data), gun.logit_space()
    gun.take_aim(sight, mind, memory.gun, settings.gun, evidence, logits)
    if wait:
        shot.x, shot.y = place_ahead(
            sight, surfing.driving, search.path, search.chase, wait + 1, search.variations
        )
        shot.bearing = heading_of(percept.enemy.x - shot.x, percept.enemy.y - shot.y)
    turn, reach = effect(sight, mind.command)[1], MAX_GUN_TURN * (wait + 1)
    bin_angle, tick = float(evidence.bin_angle), percept.tick + wait + 1
    list_aims(
        sight, mind, settings.shooting, logits, bin_angle, (turn - reach, turn + reach), search
    )
    cast_aims(sight, mind, settings.shooting, memory.waves, tick, search)
    for _ in range(settings.batches_on_shots):
        improve(sight, mind.random, memory.waves, surfing, search, wait + 1)
    memory.heading, search.shots.count = search.shots.headings[search.shots.best], 0
    plan_bullet(memory.own, shot.x, shot.y, memory.heading, shot.power, tick)
    forget_shadows(memory.waves)


@routine
def start_round(memory: Memory) -> None:
    for lane in range(F32_LANES):
        memory.own.bullets.last_step[lane] = 0.0
    for index in range(MAX_WAVES):
        memory.waves.waves[index].state = FREE
    shield = memory.shield
    shield.raised = shield.interrupted = shield.stepped = False
    memory.closing = shield.answered = 0.0


@kernel
def size_up(sight: Sight, memory: Memory) -> None:
    """Tell the search what to expect of the enemy."""
    search, record = memory.search, memory.ledger.enemy
    search.chase = memory.closing * (memory.closing > LEAST_CHASE)
    search.risk = (record.hits + 1.0) / (record.shots + PRIOR_SHOTS)
    search.stake += STAKE_RATE * (swing(enemy_power(sight)) - search.stake)


@routine
def fight(sight: Sight, mind: Mind, memory: Memory, settings: Settings, news: bool) -> None:
    """Drive and aim. With `news`, a shadow that was counted on is gone."""
    percept, search, shot = sight.percept, memory.search, mind.shot
    keep_ledger(sight, memory.ledger, settings.economy)
    log_tick(sight, mind, memory.gun, settings.gun, gun.feature_space())
    size_up(sight, memory)
    extend(search.path, percept.tick)
    wait = 0 if percept.gun_heat <= COOLING else maximum(int(percept.gun_heat / COOLING), 1)
    early, memory.wait = wait <= EARLY_AIM < memory.wait, wait
    aiming = (early or wait == 0) and not firing(sight, mind)
    if (aiming and cancel_planned(memory.own)) or news:
        forget_shadows(memory.waves)
    if aiming:
        memory.power = choose_power(sight, memory.ledger, settings.economy)
        aiming = memory.power > 0.0 and sight.scan_age < STALE_SCAN

    choose_waves(sight, memory.waves, settings.surfing, search)
    news |= assess_waves(sight, memory, settings)
    # A shot's own search stands in for the usual one.
    batches = settings.batches_on_news if news else 0 if aiming else settings.batches
    for _ in range(batches):
        improve(sight, mind.random, memory.waves, settings.surfing, search, 0)
    drive(sight, settings.surfing.driving, search.path, mind.command)

    prepare_shot(sight, mind, memory.power)
    if aiming:
        plan_shot(sight, mind, memory, settings, wait)
    shot.heading = memory.heading if memory.power > 0.0 and wait <= EARLY_AIM else shot.bearing


def grandmaster(sight: Sight, mind: Mind, memory: Memory, settings: Settings) -> None:
    percept, waves, shield = sight.percept, memory.waves, memory.shield
    if percept.tick == 0:
        start_round(memory)
    if sight.scan_age >= UNSEEN:
        # Once the radar has been all round, it looks from the middle of the field.
        orbit(sight, mind.command, 1.0, MAX_APPROACH, MAX_SPEED * (percept.tick > STALE_SCAN))
        return
    follow_waves(sight, waves, settings.anticipate)
    news = percept.event_count > 0 and follow_bullets(percept, memory.own)
    advancing = wave_of(sight.enemy, percept.tick).advancing_velocity
    memory.closing += CHASE_RATE * (advancing - memory.closing)
    if not shield.abandoned and keeps_shield(
        sight, waves, memory.closing, settings.shielding, shield
    ):
        block(sight, mind, waves, shield)
    else:
        fight(sight, mind, memory, settings, news)
