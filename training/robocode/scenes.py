"""The engine's true state, as scenes to draw."""

import math
from collections.abc import Iterator
from pathlib import Path

from retro_env.arena.scene import Scene
from retro_env.jit.records import Array
from retro_env.sim.duel import BulletState, TankState
from retro_env.sim.rules import bullet_speed
from retro_env.training.files import atomic
from retro_env.training.robocode.battle import Round

_POSE = list(TankState._fields[: TankState._fields.index("alive")])


def tank_states(tanks: Array) -> tuple[TankState, ...]:
    return tuple(
        TankState._make([*pose, bool(alive), damage + bonus, False])
        for *pose, alive, damage, bonus in tanks[[*_POSE, "alive", "damage", "bonus"]].tolist()
    )


def bullet_states(bullets: Array) -> list[BulletState]:
    """Those in flight, oldest first."""
    flying = bullets[bullets["flying"] > 0][list(BulletState._fields)].tolist()
    return [BulletState(int(owner), *rest) for owner, *rest in flying]


def scenes_of(
    played: Round, size: tuple[int, int], names: tuple[str, str], number: int
) -> Iterator[Scene]:
    """Each tick of round `number`. A bullet flies straight from where its tank stood."""
    tanks, shots = played
    for tick in range(len(tanks)):
        bullets = []
        for shot in shots[(shots["tick"] < tick) & (tick <= shots["last_tick"])]:
            owner, heading, power = int(shot["owner"]), shot["heading"], shot["power"]
            source = tanks[int(shot["tick"]), owner]
            flown = (tick - shot["tick"]) * bullet_speed(power)
            x, y = source["x"] + flown * math.sin(heading), source["y"] + flown * math.cos(heading)
            bullets.append(BulletState(owner, x, y, heading, power))
        yield Scene(*size, tank_states(tanks[tick]), bullets, names, number, tick)


def write_replay(path: Path, scenes: Iterator[Scene]) -> None:
    from retro_env.render.gif import write_gif  # which imports pygame

    with atomic(path) as partial:
        write_gif(scenes, partial)
