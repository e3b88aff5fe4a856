"""Firing, flight and hits."""

import numpy as np

from retro_env.jit.annotations import Block, Floats, MaybeBlock
from retro_env.jit.arithmetic import clamp, maximum, minimum, where
from retro_env.jit.blocks import active_lanes, anywhere, at_lane, lanes_where, unmasked
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import assign, scratch
from retro_env.jit.random import uniform
from retro_env.jit.trig import sincos
from retro_env.sim import percept, rules
from retro_env.sim.geometry import crossing, separation
from retro_env.sim.percept import MAX_EVENTS, Projectile
from retro_env.sim.state import (
    MAX_BULLETS,
    NEVER,
    Bullet,
    Tank,
    World,
    add_event,
    change_energy,
    destroy,
    lose_energy,
)

STEP_SLACK = 0.01  # of a step, for rounding in a crossing that is foreseen
PARALLEL = 1e-6  # the cross product of two steps, below which rounding decides if they cross
order_space = scratch(np.int64, MAX_BULLETS + 1)


@kernel
def report(seen: Projectile, bullet: Bullet) -> None:
    seen.x, seen.y, seen.heading, seen.power = bullet.x, bullet.y, bullet.heading, bullet.power


@kernel
def steps_to_crossing(bullet: Bullet, other: Bullet) -> tuple[float, float]:
    """For each, from where it is to where their paths cross."""
    gap_x, gap_y = other.x - bullet.x, other.y - bullet.y
    return crossing(gap_x, gap_y, bullet.step_x, bullet.step_y, other.step_x, other.step_y)


@routine
def foresee_crossings(world: World, index: int, tick: int) -> None:
    """Bring `next_crossing` forward to when a bullet could first meet one listed before it."""
    bullet, soonest = world.bullets[index], float(NEVER)
    for number in range(index):
        other = world.bullets[number]
        own, others = steps_to_crossing(bullet, other)
        # Each is tested against the other's step of this tick or of the last.
        timely = (abs(own - others) < 2.0 + STEP_SLACK) & (maximum(own, others) > -STEP_SLACK)
        steps = where(timely, maximum(maximum(own, others) - STEP_SLACK, 0.0), NEVER)
        # Nearly parallel paths are tested in every tick.
        parallel = abs(bullet.step_x * other.step_y - bullet.step_y * other.step_x) < PARALLEL
        steps = where(other.owner == bullet.owner, NEVER, where(parallel, 0.0, steps))
        soonest = minimum(soonest, steps)
    world.next_crossing = minimum(world.next_crossing, tick + int(soonest))


@routine
def fire(world: World, owner: int, power: float) -> None:
    tank, bullet = world.tanks[owner], world.bullets[world.bullet_count]
    power = minimum(clamp(power, rules.MIN_POWER, rules.MAX_POWER), tank.body.energy)
    lose_energy(world, tank, power)
    tank.gun_heat += rules.heat_of_firing(power)
    dx, dy = sincos(tank.gun_heading)
    speed = rules.bullet_speed(power)
    bullet.x, bullet.y = tank.body.x, tank.body.y
    bullet.step_x, bullet.step_y = speed * dx, speed * dy
    bullet.heading, bullet.power, bullet.shot = tank.gun_heading, power, tank.shots
    bullet.owner, bullet.flying, bullet.fired = owner, True, world.tick
    tank.shots += 1
    report(add_event(tank, percept.FIRED).bullet, bullet)
    foresee_crossings(world, world.bullet_count, world.tick)
    world.bullet_count += 1


@kernel
def advance(bullet: MaybeBlock[Bullet], steps: Floats) -> None:
    bullet.x += steps * bullet.step_x
    bullet.y += steps * bullet.step_y


@kernel
def wall_clearance(world: MaybeBlock[World], bullet: MaybeBlock[Bullet]) -> Floats:
    """After its next step, which ends it unless this is above 0."""
    x, y = bullet.x + bullet.step_x, bullet.y + bullet.step_y
    nearest = minimum(minimum(x, y), minimum(world.width - x, world.height - y))
    return nearest - rules.BULLET_RADIUS


@kernel
def enemy_clearance(world: MaybeBlock[World], bullet: MaybeBlock[Bullet]) -> Floats:
    """Likewise."""
    first, second, seconds = world.tanks[0].body, world.tanks[1].body, bullet.owner == 1
    x = bullet.x - where(seconds, first.x, second.x)
    y = bullet.y - where(seconds, first.y, second.y)
    return separation(x, y, bullet.step_x, bullet.step_y)


@kernel
def hit(world: World, bullet: Bullet, shooter: Tank, victim: Tank) -> None:
    damage = rules.bullet_damage(bullet.power)
    points = minimum(damage, victim.body.energy)
    shooter.damage_dealt += points
    shooter.damage_points += points
    shooter.hit_shots[shooter.hits % MAX_EVENTS] = bullet.shot
    shooter.hits += 1
    lose_energy(world, victim, damage)
    if victim.body.energy == 0.0:
        destroy(world, victim)
        shooter.bonus_points += rules.BULLET_KILL_BONUS * shooter.damage_dealt
    change_energy(shooter, rules.ENERGY_REGAINED * bullet.power)
    report(add_event(victim, percept.HIT_BY_BULLET).bullet, bullet)
    event = add_event(shooter, percept.BULLET_HIT)
    report(event.bullet, bullet)
    event.enemy_energy = victim.body.energy


@kernel
def collide(world: World, bullet: Bullet, enemy_bullet: Bullet) -> None:
    bullet.flying = False
    event = add_event(world.tanks[bullet.owner], percept.BULLETS_COLLIDED)
    report(event.bullet, bullet)
    report(event.enemy_bullet, enemy_bullet)


@routine
def meet_bullets(world: World, bullet: Bullet) -> None:
    for index in range(world.bullet_count):
        other = world.bullets[index]
        if other.flying and other.owner != bullet.owner and other.fired != world.tick:
            own, others = steps_to_crossing(bullet, other)
            if -1.0 <= own <= 0.0 and -1.0 <= others <= 0.0:
                advance(bullet, -1.0)  # the engine shows each before its latest step
                advance(other, -1.0)
                collide(world, bullet, other)
                collide(world, other, bullet)
                return


@kernel
def fly(world: World, bullet: Bullet, may_cross: bool) -> None:
    shooter, enemy = world.tanks[bullet.owner], world.tanks[1 - bullet.owner]
    missed = wall_clearance(world, bullet) <= 0.0
    landed = enemy.alive & (enemy_clearance(world, bullet) <= 0.0)
    advance(bullet, 1.0)
    bullet.flying, bullet.fired = not (missed | landed), NEVER
    if missed:
        report(add_event(shooter, percept.BULLET_MISSED).bullet, bullet)
    elif landed:
        hit(world, bullet, shooter, enemy)
    elif may_cross:
        meet_bullets(world, bullet)


@routine
def fly_in_random_order(world: World) -> None:
    """The bullets with no clearance."""
    order, count, may_cross = order_space(), 0, world.tick >= world.next_crossing
    for index in range(world.bullet_count):
        order[count] = index
        count += world.bullets[index].clearance <= 0.0
    for number in range(1, count):
        place = int(uniform(world.random) * (number + 1))
        order[number], order[place] = order[place], order[number]
    for place in range(count):
        if world.bullets[order[place]].flying:
            fly(world, world.bullets[order[place]], may_cross)
    for index in range(world.bullet_count - 1, -1, -1):
        if not world.bullets[index].flying:
            world.bullet_count -= 1
            assign(world.bullets[index], world.bullets[world.bullet_count])
    if may_cross:
        world.next_crossing = NEVER
        for index in range(world.bullet_count):
            foresee_crossings(world, index, world.tick + 1)


@kernel
def move_bullets(world: Block[World]) -> None:
    """The order matters only among the few bullets that may end in this tick."""
    # No bullet has clearance in a tick in which two may cross.
    margin = where(world.tick >= world.next_crossing, np.inf, 0.0)
    moving, least, index = where(active_lanes(world), 1.0, 0.0), 1.0 - margin, 0
    while anywhere(world, index < world.bullet_count):
        bullet = unmasked(world).bullets[index]
        clearance = minimum(wall_clearance(world, bullet), enemy_clearance(world, bullet)) - margin
        bullet.clearance = clearance
        advance(bullet, where(clearance > 0.0, moving, 0.0))
        least = minimum(least, where(index < world.bullet_count, clearance, 1.0))
        index += 1
    for lane in lanes_where(world, least <= 0.0):
        fly_in_random_order(at_lane(world, lane))
