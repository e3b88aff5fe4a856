"""Power by expected score.

A round is a race in which both tanks lose energy. For each power, in a lane of its own, the race is
run on to the enemy's end, with the hit rates so far and the powers that the enemy has fired at each
energy. That gives the chance of winning and the damage dealt by each, and so the score.
"""

import numpy as np

from retro_env.agents.grandmaster.shots import sigmoid
from retro_env.agents.guns.power import finishing_power
from retro_env.jit.annotations import Floats, Lanes
from retro_env.jit.arithmetic import ceil, clamp, fma, maximum, minimum, sqrt, where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import F32_LANES, broadcast, load, store
from retro_env.jit.memory import scratch
from retro_env.jit.records import Array, Record, array
from retro_env.sight.state import Sight, enemy_power
from retro_env.sim import percept as told
from retro_env.sim import rules
from retro_env.sim.rules import ENERGY_REGAINED, MIN_POWER, bullet_damage, bullet_speed

# 0 holds fire. The gun cools in whole ticks, so those just under a multiple of 0.5 waste none.
POWERS = np.array(
    [0.0, 0.1, 0.15, 0.25, 0.35, 0.45, 0.65, 0.95, 1.25, 1.45, 1.75, 1.95, 2.25, 2.45, 2.75, 2.95]
)
POWER_LANES = POWERS.astype(np.float32)
STAGES = 6  # in which the race is run
LEVELS = 10  # of the enemy's energy: the whole part of its square root
MEAN_WIDTH = 48.0  # of a moving tank, as a wave passes
# Until there are shots to go by. A gun's skill is its odds of a hit over those of random aim.
PRIOR_SHOTS, PRIOR_SKILL, PRIOR_ENEMY_SKILL = 12.0, 1.8, 0.8
PRIOR_POWER, PRIOR_DISTANCE = 2.0, 450.0  # of those shots
PRIOR_POINTS, PRIOR_SHARE = 100.0, 0.75
LEAST_SHARE, MOST_SHARE = 0.3, 0.97  # so that neither side's points ever count for nothing
LEAST_MISS_RATE = 0.02
FORGETTING = 0.001  # of the hit counts, with each shot
HABIT_RATE = 0.15  # at which the enemy's power at an energy is learned
LOGISTIC_SCALE = 1.7  # makes the logistic function close to the normal distribution
SILENCE = 40  # ticks without a shot, after which the enemy is taken to hold its fire
LOW_ENERGY = 20.0  # below this, a lead over a silent enemy is never spent
LEAST_ACTIVITY = rules.IDLE_POOL / rules.IDLE_TICKS  # energy lost a tick, to keep inactivity off
SHADOW_TICKS = 25  # for which a bullet of ours casts shadows
RESERVE = 0.11  # of energy that is never fired
value_space = scratch(np.float32, F32_LANES)


class Economy(Record):
    fixed_power: float  # 0 to choose by the expected score
    doubt: float  # of the race's outcome, as a share of the energy that hits move in it
    exposure: float  # how much more often the enemy hits when no bullets of ours cast shadows
    holds_fire: bool  # whether it may


class Marksmanship(Record):
    shots: float
    hits: float
    chance: float  # the sum of the shots' odds for an aim at random


class Ledger(Record):
    own: Marksmanship
    enemy: Marksmanship
    round: int
    ticks: float  # in which the enemy had energy to fire
    cooling_ticks: float  # of those
    points: float
    enemy_points: float
    lead: float  # in energy, a tick ago
    habits: Array = array(float, LEVELS, 2)  # its power, when behind and when ahead


@kernel
def random_odds(power: Floats, distance: float) -> Floats:
    """Of a hit by a shot anywhere within the escape angles."""
    sine = rules.MAX_SPEED / bullet_speed(power)
    return (0.5 * MEAN_WIDTH / distance) / (sine * fma(sine * sine, 0.2, 1.0))  # nearly asin


@kernel
def hit_chance(record: Marksmanship, prior: float, power: Lanes, distance: float) -> Lanes:
    """A gun's odds are taken to be a fixed multiple of those of random aim."""
    usual = PRIOR_SHOTS * random_odds(PRIOR_POWER, PRIOR_DISTANCE)
    missed = record.chance * maximum(1.0 - record.hits / (record.shots + 1.0), LEAST_MISS_RATE)
    odds = random_odds(power, distance) * ((record.hits + prior * usual) / (missed + usual))
    return odds / (1.0 + odds)


@kernel
def cooling_ticks(power: Floats) -> Floats:
    return ceil(rules.heat_of_firing(power) / rules.COOLING)


@kernel
def level_of(energy: float) -> int:
    return int(clamp(sqrt(maximum(energy, 0.0)), 0.0, LEVELS - 1.0))


@kernel
def count_shot(record: Marksmanship, odds: float) -> None:
    kept = 1.0 - FORGETTING
    record.shots, record.hits = fma(record.shots, kept, 1.0), record.hits * kept
    record.chance = fma(record.chance, kept, odds)


@routine
def keep_ledger(sight: Sight, ledger: Ledger, economy: Economy) -> None:
    """Call in every tick of open battle."""
    percept = sight.percept
    if percept.round != ledger.round:
        ledger.round = percept.round
        ledger.points += rules.SURVIVAL_POINTS * (ledger.lead > 0.0)
        ledger.enemy_points += rules.SURVIVAL_POINTS * (ledger.lead < 0.0)
    ledger.lead = percept.me.energy - percept.enemy.energy
    ledger.ticks += (
        percept.enemy.energy > 1.0 and percept.tick > rules.START_GUN_HEAT / rules.COOLING
    )
    for number in range(percept.event_count):
        kind, power = percept.events[number].kind, percept.events[number].bullet.power
        if kind == told.FIRED:
            count_shot(ledger.own, random_odds(power, sight.distance))
        elif kind == told.BULLET_HIT:
            ledger.own.hits += 1.0
            ledger.points += bullet_damage(power)
        elif kind == told.HIT_BY_BULLET:
            ledger.enemy.hits += 1.0
            ledger.enemy_points += bullet_damage(power)
    if sight.own.shot_tick == percept.tick - 2:
        power = enemy_power(sight)
        exposure = economy.exposure if percept.tick - sight.enemy.shot_tick > SHADOW_TICKS else 1.0
        count_shot(ledger.enemy, exposure * random_odds(power, sight.distance))
        ledger.cooling_ticks += cooling_ticks(power)
        level, ahead = level_of(percept.enemy.energy), int(ledger.lead < 0.0)
        habit = ledger.habits[level, ahead]
        ledger.habits[level, ahead] = habit + (power - habit) * (HABIT_RATE if habit else 1.0)


@kernel
def expected_power(ledger: Ledger, energy: float, ahead: int, latest: float) -> float:
    habits = ledger.habits[level_of(energy)]
    return habits[ahead] or habits[1 - ahead] or latest


@routine
def best_power(sight: Sight, ledger: Ledger, economy: Economy) -> float:
    percept, power, latest = sight.percept, load(POWER_LANES, 0), enemy_power(sight)
    chance = hit_chance(ledger.own, PRIOR_SKILL, power, sight.distance)
    rate, damage = where(power > 0.0, 1.0 / cooling_ticks(power), 0.0), bullet_damage(power)
    exposure = where(power > 0.0, 1.0, economy.exposure)
    duty = minimum((ledger.cooling_ticks + SILENCE) / (ledger.ticks + SILENCE), 1.0)
    energy, part = broadcast(percept.me.energy), maximum(percept.enemy.energy, MIN_POWER) / STAGES
    dealt, taken, variance, moved = broadcast(0.0), broadcast(0.0), broadcast(0.01), broadcast(0.0)
    for stage in range(STAGES):
        left = part * (STAGES - 0.5 - stage)
        behind = expected_power(ledger, left, 0, latest)
        ahead = expected_power(ledger, left, 1, latest)
        theirs = where(energy > left + 0.5 * part, behind, ahead) if stage else broadcast(latest)
        enemy_chance = hit_chance(ledger.enemy, PRIOR_ENEMY_SKILL, theirs, sight.distance)
        enemy_chance *= exposure
        enemy_rate, enemy_damage = duty / cooling_ticks(theirs), bullet_damage(theirs)
        hits, enemy_hits = rate * chance, enemy_rate * enemy_chance  # a tick
        loss = power * (rate - ENERGY_REGAINED * hits) + enemy_hits * enemy_damage
        enemy_loss = theirs * (enemy_rate - ENERGY_REGAINED * enemy_hits) + hits * damage
        activity = power * rate + theirs * enemy_rate + hits * damage + enemy_hits * enemy_damage
        drain = rules.IDLE_DRAIN * maximum(1.0 - activity * (1.0 / LEAST_ACTIVITY), 0.0)
        loss, ticks = loss + drain, part / maximum(enemy_loss + drain, 1e-4)
        alive = ticks * clamp(energy / maximum(loss * ticks, 1e-6), 0.0, 1.0)
        dealt = fma(hits * damage, alive, dealt)
        taken = fma(enemy_hits * enemy_damage, alive, taken)
        # A change in the enemy's energy moves the race's end, and so ours at that end.
        pace = clamp(loss * ticks / part, 0.0, 1.0)
        gain = fma(power, ENERGY_REGAINED, pace * damage)
        cost = fma(pace * theirs, ENERGY_REGAINED, enemy_damage)
        variance += ticks * (hits * (1.0 - chance) * gain * gain + enemy_hits * cost * cost)
        moved += ticks * (hits * gain + enemy_hits * cost)
        energy -= loss * ticks
    spread = sqrt(variance + (economy.doubt * moved) * (economy.doubt * moved))
    wins = sigmoid(LOGISTIC_SCALE * energy / spread)
    own = dealt + wins * fma(dealt, rules.BULLET_KILL_BONUS, rules.SURVIVAL_POINTS)
    enemy = taken + (1.0 - wins) * fma(taken, rules.BULLET_KILL_BONUS, rules.SURVIVAL_POINTS)
    # What a point for each side does to the score share.
    points = ledger.points + PRIOR_SHARE * PRIOR_POINTS
    share = clamp(
        points / (ledger.points + ledger.enemy_points + PRIOR_POINTS), LEAST_SHARE, MOST_SHARE
    )
    values, best = value_space(), int(not economy.holds_fire)
    store(values, 0, own * (1.0 - share) - enemy * share)
    for lane in range(1, F32_LANES):
        best = lane if values[lane] > values[best] else best
    return POWERS[best]


@routine
def choose_power(sight: Sight, ledger: Ledger, economy: Economy) -> float:
    """0 holds fire."""
    energy, enemy_energy = sight.percept.me.energy, sight.percept.enemy.energy
    power = economy.fixed_power or best_power(sight, ledger, economy)
    if power == 0.0 and enemy_energy > 0.0:
        return 0.0
    spare = energy - RESERVE
    if (
        sight.percept.tick - sight.own.shot_tick > SILENCE
        and energy > enemy_energy
        and energy < LOW_ENERGY
    ):
        spare -= enemy_energy  # inactivity drains both alike, so a lead that is kept wins
    power = minimum(maximum(minimum(power, finishing_power(enemy_energy)), MIN_POWER), spare)
    return power if power >= MIN_POWER else 0.0
