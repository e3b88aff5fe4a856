"""Firing, flight and hits."""

import numpy as np

from retro_env.jit.arithmetic import clamp, maximum, minimum
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import assign, scratch
from retro_env.jit.random import uniform
from retro_env.jit.trig import sincos
from retro_env.sim import percept, rules
from retro_env.sim.geometry import segment_touches_tank, segments_cross
from retro_env.sim.percept import MAX_EVENTS, Projectile
from retro_env.sim.state import (
    MAX_BULLETS,
    Bullet,
    Tank,
    World,
    change_energy,
    destroy,
    lose_energy,
    tell,
)

# Bullets further apart than this on an axis cannot meet in a tick, whichever moves first.
BULLET_REACH = 2 * 20.0
order_space = scratch(np.int64, 2 * MAX_BULLETS)


@kernel
def report(seen: Projectile, bullet: Bullet) -> None:
    seen.x, seen.y, seen.heading, seen.power = bullet.x, bullet.y, bullet.heading, bullet.power


@routine
def fire(world: World, tank: Tank, power: float) -> None:
    power = minimum(clamp(power, rules.MIN_POWER, rules.MAX_POWER), tank.body.energy)
    lose_energy(world, tank, power)
    tank.gun_heat += rules.heat_of_firing(power)
    bullet = tank.bullets[tank.bullet_count]
    tank.bullet_count += 1
    bullet.x = bullet.last_x = tank.body.x
    bullet.y = bullet.last_y = tank.body.y
    dx, dy = sincos(tank.gun_heading)
    speed = rules.bullet_speed(power)
    bullet.step_x, bullet.step_y = speed * dx, speed * dy
    bullet.heading, bullet.power = tank.gun_heading, power
    bullet.shot, bullet.flying = tank.shots, True
    tank.shots += 1
    report(tell(tank, percept.FIRED).bullet, bullet)


@kernel
def advance(bullet: Bullet) -> None:
    bullet.last_x, bullet.last_y = bullet.x, bullet.y
    bullet.x += bullet.step_x
    bullet.y += bullet.step_y


@kernel
def reaches_wall(world: World, bullet: Bullet) -> bool:
    """Whether its next step ends at a wall."""
    x, y = bullet.x + bullet.step_x, bullet.y + bullet.step_y
    return (
        (minimum(x, y) <= rules.BULLET_RADIUS)
        | (x + rules.BULLET_RADIUS >= world.width)
        | (y + rules.BULLET_RADIUS >= world.height)
    )


@kernel
def reaches_tank(bullet: Bullet, tank: Tank) -> bool:
    x, y = bullet.x - tank.body.x, bullet.y - tank.body.y
    return segment_touches_tank(x, y, bullet.step_x, bullet.step_y)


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
    report(tell(victim, percept.HIT_BY_BULLET).bullet, bullet)
    event = tell(shooter, percept.BULLET_HIT)
    report(event.bullet, bullet)
    event.enemy_energy = victim.body.energy


@kernel
def collide(tank: Tank, bullet: Bullet, enemy_bullet: Bullet) -> None:
    bullet.flying = False
    event = tell(tank, percept.BULLETS_COLLIDED)
    report(event.bullet, bullet)
    report(event.enemy_bullet, enemy_bullet)


@kernel
def fly(world: World, bullet: Bullet, shooter: Tank, enemy: Tank) -> None:
    missed, landed = reaches_wall(world, bullet), enemy.alive & reaches_tank(bullet, enemy)
    advance(bullet)
    if missed:
        bullet.flying = False
        report(tell(shooter, percept.BULLET_MISSED).bullet, bullet)
    elif landed:
        bullet.flying = False
        hit(world, bullet, shooter, enemy)
    else:
        for index in range(enemy.bullet_count):
            other = enemy.bullets[index]
            # A bullet that has not moved yet has a step of no length, which crosses nothing.
            if other.flying and segments_cross(
                other.last_x - bullet.last_x,
                other.last_y - bullet.last_y,
                bullet.x - bullet.last_x,
                bullet.y - bullet.last_y,
                other.x - other.last_x,
                other.y - other.last_y,
            ):
                bullet.x, bullet.y = bullet.last_x, bullet.last_y
                other.x, other.y = other.last_x, other.last_y
                collide(shooter, bullet, other)
                collide(enemy, other, bullet)
                break


@routine
def fly_in_random_order(world: World) -> None:
    first_count = world.tanks[0].bullet_count
    count = first_count + world.tanks[1].bullet_count
    order = order_space()
    for number in range(count):
        place = int(uniform(world.random) * (number + 1))
        order[number] = order[place]
        order[place] = number
    for place in range(count):
        owner = int(order[place] >= first_count)
        bullet = world.tanks[owner].bullets[order[place] - owner * first_count]
        if bullet.flying:
            fly(world, bullet, world.tanks[owner], world.tanks[1 - owner])
    for owner in range(2):
        tank, kept = world.tanks[owner], 0
        for index in range(tank.bullet_count):
            assign(tank.bullets[kept], tank.bullets[index])
            kept += tank.bullets[kept].flying
        tank.bullet_count = kept


@kernel
def may_end(world: World, bullet: Bullet, enemy: Tank) -> bool:
    return reaches_wall(world, bullet) | reaches_tank(bullet, enemy)


@kernel
def move_bullets(world: World) -> None:
    """In most ticks no bullet can end, so the order does not matter and is not drawn."""
    first, second = world.tanks[0], world.tanks[1]
    eventful = False
    for index in range(second.bullet_count):
        eventful |= may_end(world, second.bullets[index], first)
    for index in range(first.bullet_count):
        bullet = first.bullets[index]
        eventful |= may_end(world, bullet, second)
        for number in range(second.bullet_count):
            other = second.bullets[number]
            eventful |= maximum(abs(other.x - bullet.x), abs(other.y - bullet.y)) <= BULLET_REACH
    if eventful:
        fly_in_random_order(world)
    else:
        for index in range(first.bullet_count):
            advance(first.bullets[index])
        for index in range(second.bullet_count):
            advance(second.bullets[index])
