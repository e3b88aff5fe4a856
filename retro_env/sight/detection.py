"""The enemy's shots, detected from drops in its energy, and followed until they pass."""

from retro_env.jit.annotations import Block
from retro_env.jit.arithmetic import maximum, minimum, sqrt
from retro_env.jit.blocks import at_lane, lanes_where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.lanes import to_f32
from retro_env.jit.memory import assign
from retro_env.sight.state import MAX_INCOMING, Sight, wave_of
from retro_env.sight.walls import wall_distance
from retro_env.sight.waves import arrival, radius, retime, squared_distance
from retro_env.sim import percept as told
from retro_env.sim import rules
from retro_env.sim.percept import Projectile

SLACK = 1e-6  # in energy, for rounding


@routine
def forget(sight: Sight, index: int) -> None:
    sight.incoming_count -= 1
    for later in range(index, sight.incoming_count):
        assign(sight.incoming[later], sight.incoming[later + 1])


@routine
def forget_bullet(sight: Sight, bullet: Projectile) -> None:
    """Drop the wave of a bullet that has ended."""
    best, least = -1, 2.5 * rules.bullet_speed(bullet.power)
    for index in range(sight.incoming_count):
        wave = sight.incoming[index]
        travelled = sqrt(squared_distance(wave, bullet.x, bullet.y))
        error = abs(radius(wave, sight.percept.tick - 1.5) - travelled)
        if error < least:
            best, least = index, error
    if best >= 0:
        forget(sight, best)


@routine
def add_shot(sight: Sight, power: float) -> None:
    """A drop seen now was fired a tick ago, and aimed a tick before that."""
    percept, own = sight.percept, sight.own
    own.shots += 1
    own.bullet_speed, own.shot_tick = rules.bullet_speed(power), percept.tick - 2
    sight.enemy_gun_heat = rules.heat_of_firing(power) - rules.COOLING
    place = sight.incoming_count
    if place == MAX_INCOMING or own.shot_tick < own.first_wave:
        return
    aimed, x, y = wave_of(own, own.shot_tick), percept.me.x, percept.me.y
    due = sqrt(squared_distance(aimed, x, y)) / own.bullet_speed - 2.0
    while place > 0 and arrival(sight.incoming[place - 1], percept.tick, x, y) > due:
        assign(sight.incoming[place], sight.incoming[place - 1])
        place -= 1
    sight.incoming_count += 1
    assign(sight.incoming[place], aimed)
    retime(sight.incoming[place], percept, own.bullet_speed)


@kernel
def apply_events(sight: Sight) -> None:
    """Book every change of energy that an event explains; what remains of ours is inactivity."""
    percept, expected, hit_wall = sight.percept, sight.own_energy, False
    for index in range(percept.event_count):
        event = percept.events[index]
        power = event.bullet.power
        if event.kind == told.FIRED:
            expected -= power
            sight.enemy.shots += 1
            sight.enemy.bullet_speed = rules.bullet_speed(power)
            sight.enemy.shot_tick = percept.tick - 2
        elif event.kind == told.BULLET_HIT:
            expected += rules.ENERGY_REGAINED * power
            sight.enemy_energy -= rules.bullet_damage(power)
            sight.enemy.hits += 1
        elif event.kind == told.HIT_BY_BULLET:
            expected -= rules.bullet_damage(power)
            sight.enemy_energy += rules.ENERGY_REGAINED * power
            sight.own.hits += 1
            forget_bullet(sight, event.bullet)
        elif event.kind == told.BULLETS_COLLIDED:
            forget_bullet(sight, event.enemy_bullet)
        elif event.kind == told.HIT_WALL:
            hit_wall = True
        elif event.kind != told.BULLET_MISSED:
            expected -= rules.RAM_DAMAGE
            sight.enemy_energy -= rules.RAM_DAMAGE
    if not hit_wall:
        sight.draining = expected - percept.me.energy > rules.IDLE_DRAIN - SLACK


@kernel
def power_fired(sight: Sight, was_cool: bool) -> float:
    """What the enemy's unexplained loss of energy was spent on a bullet."""
    enemy = sight.percept.enemy
    drop, speed = sight.enemy_energy - enemy.energy, abs(sight.enemy_velocity)
    least = minimum(rules.MIN_POWER, sight.enemy_energy) - SLACK
    if sight.draining:
        drop -= rules.IDLE_DRAIN
        least = rules.MIN_POWER - SLACK if was_cool else rules.START_ENERGY
    if (
        enemy.velocity == 0.0
        and speed > 0.0
        and wall_distance(sight.percept, enemy.x, enemy.y) < SLACK
    ):
        if not was_cool:
            return 0.0
        drop -= rules.wall_damage(minimum(speed + 1.0, rules.MAX_SPEED))
    return drop if maximum(least, SLACK) < drop < rules.MAX_POWER + rules.LEAST_ENERGY else 0.0


@routine
def explain_energy(sight: Sight, was_cool: bool) -> None:
    apply_events(sight)
    sight.own_energy = sight.percept.me.energy
    if sight.percept.scanned:
        power = power_fired(sight, was_cool)
        sight.enemy_energy = sight.percept.enemy.energy
        if power > 0.0:
            add_shot(sight, minimum(power, rules.MAX_POWER))


@kernel
def detect_fire(sight: Block[Sight]) -> None:
    percept, heat = sight.percept, sight.enemy_gun_heat
    sight.enemy_gun_heat = maximum(heat - rules.COOLING, 0.0)
    changed = (percept.enemy.energy != sight.enemy_energy) | (percept.me.energy != sight.own_energy)
    for lane in lanes_where(sight, changed | (percept.event_count > 0) | sight.draining):
        explain_energy(at_lane(sight, lane), at_lane(heat, lane) < SLACK)
    sight.enemy_velocity = percept.enemy.velocity

    first = sight.incoming[0]
    behind = maximum(radius(first, percept.tick) - rules.HALF_TANK, 0.0)
    passed = behind * behind > squared_distance(first, to_f32(percept.me.x), to_f32(percept.me.y))
    for lane in lanes_where(sight, passed & (sight.incoming_count > 0)):
        forget(at_lane(sight, lane), 0)
