"""The simulator's true state as an array, for a critic that may know more than the robot."""

import math

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from retro_env.arena.arena import Arena
from retro_env.arena.settings import Settings
from retro_env.arena.state import batch_at, env_of
from retro_env.jit.decorators import entry, kernel
from retro_env.jit.records import Array, address
from retro_env.sim import rules
from retro_env.sim.state import World

TANK = ("x", "y", "heading", "velocity", "energy", "gun_heading", "radar_heading", "gun_heat")
BULLET = ("x", "y", "heading", "power")
BATTLE = ("width", "height", "round", "tick")
TANK_SIZE, BULLET_SIZE, BATTLE_SIZE = len(TANK), len(BULLET), len(BATTLE)
SLOWEST_BULLET, LEAST_SHOT_TICKS = 11.0, 11


def bullet_slots(settings: Settings) -> int:
    """The most that one tank can have in flight."""
    diagonal = math.hypot(*settings.field_ranges[:, 1])
    return math.ceil(diagonal / SLOWEST_BULLET / LEAST_SHOT_TICKS)


def state_bounds(settings: Settings) -> dict[str, tuple[float, float]]:
    """Each value's range, by name and in order."""
    width, height = settings.field_ranges[:, 1]
    highs = dict.fromkeys(("heading", "gun_heading", "radar_heading"), math.tau)
    highs |= {"x": width, "y": height, "width": width, "height": height, "energy": math.inf}
    highs |= {"velocity": rules.MAX_SPEED, "gun_heat": rules.START_GUN_HEAT}
    highs |= {"power": rules.MAX_POWER, "round": settings.rounds, "tick": settings.max_ticks}
    tanks, slots = ("own_", "enemy_"), range(bullet_slots(settings))
    groups = [("", BATTLE), *((tank, TANK) for tank in tanks)]
    groups += [(f"{tank}bullet_{slot}_", BULLET) for tank in tanks for slot in slots]
    return {
        prefix + name: (-highs[name] if name == "velocity" else 0.0, highs[name])
        for prefix, names in groups
        for name in names
    }


def state_space(settings: Settings) -> spaces.Box:
    low, high = np.array(list(state_bounds(settings).values()), np.float32).T
    return spaces.Box(low, high, dtype=np.float32)


@kernel
def write_bullets(world: World, owner: int, out: Array) -> None:
    """The oldest comes first."""
    for index in range(world.bullet_count):
        bullet, older = world.bullets[index], 0
        if bullet.owner == owner:
            for number in range(world.bullet_count):
                other = world.bullets[number]
                older += other.owner == owner and other.shot < bullet.shot
            own = out[older * BULLET_SIZE :]
            own[0], own[1], own[2], own[3] = bullet.x, bullet.y, bullet.heading, bullet.power


@entry
def _write(location: int, out: Array) -> None:
    batch = batch_at(location)
    bullets = BATTLE_SIZE + 2 * TANK_SIZE
    bullets_size = (out.shape[1] - bullets) // 2
    for row in range(len(out)):
        env, values = env_of(batch, row // batch.rows_per_duel), out[row]
        world = env.world
        values[0] = world.width
        values[1] = world.height
        values[2] = env.round
        values[3] = world.tick
        for place in range(2):
            side = (row % batch.rows_per_duel + place) % 2
            tank, own = world.tanks[side], values[BATTLE_SIZE + place * TANK_SIZE :]
            body = tank.body
            own[0], own[1], own[2], own[3] = body.x, body.y, body.heading, body.velocity
            own[4], own[5] = body.energy, tank.gun_heading
            own[6], own[7] = tank.radar_heading, tank.gun_heat
            write_bullets(world, side, values[bullets + place * bullets_size :])


def true_state(arena: Arena) -> Array:
    """A row for each of the arena's, in which "own" is that row's tank."""
    if not arena.started:
        raise ResetNeeded("Call reset() before state().")
    size = BATTLE_SIZE + 2 * (TANK_SIZE + bullet_slots(arena.settings) * BULLET_SIZE)
    out = np.zeros((arena.rows, size), np.float32)
    _write(address(arena.batch), out)
    return out
