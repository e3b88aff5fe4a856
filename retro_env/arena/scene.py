"""What a picture shows, as plain data."""

import math
from dataclasses import dataclass

from gymnasium.error import ResetNeeded

from retro_env.arena.arena import Arena
from retro_env.control.mind import Mind
from retro_env.sight.state import UNSEEN, Sight
from retro_env.sim.duel import BulletState, TankState, bullet_states, tank_states

VIEWS = ("full", "robot")


@dataclass(frozen=True)
class Scene:
    """One tick of a round. Pairs are tank 0's, then tank 1's.

    A tank that is None is not drawn, nor a gun or radar whose heading is NaN. Where a side has a
    sight, its incoming waves are drawn, and with a mind also what it dodges and where it aims.
    """

    width: float
    height: float
    tanks: tuple[TankState | None, ...]
    bullets: list[BulletState]
    names: tuple[str, str]
    round: int  # from 0
    tick: int
    sights: tuple[Sight | None, ...] = (None, None)
    minds: tuple[Mind | None, ...] = (None, None)

    @property
    def verdict(self) -> str | None:
        """Who won, once a tank has died."""
        dead = [tank is not None and not tank.alive for tank in self.tanks]
        if all(dead):
            return "a draw"
        return f"{self.names[dead[0]]} wins" if any(dead) else None


def as_scanned(sight: Sight) -> TankState | None:
    if sight.scan_age >= UNSEEN:
        return None
    body, nan = sight.percept.enemy, math.nan
    x, y, heading, velocity, energy = body.x, body.y, body.heading, body.velocity, body.energy
    return TankState(
        x, y, heading, nan, nan, velocity, energy, nan, not sight.percept.won, nan, False
    )


def scene_of(arena: Arena, row: int = 0, view: str = "full", name: str = "agent") -> Scene:
    """The "robot" view holds only what that row's robot is told, or can work out from it."""
    if not arena.started:
        raise ResetNeeded("Call reset() before render().")
    duel, side = divmod(row, arena.rows // arena.duels)
    env, (first, second) = arena.envs[duel], arena.seats[:2]
    world, sights = env.world, (first.sights[duel], second.sights[duel])
    tanks, bullets = tank_states(world), bullet_states(world)
    size, clock = (float(world.width), float(world.height)), (int(env.round), int(world.tick))
    if view == "robot":
        own = [bullet._replace(owner=0) for bullet in bullets if bullet.owner == side]
        seen = tanks[side], as_scanned(sights[side])
        return Scene(*size, seen, own, (name, "enemy"), *clock, (sights[side], None))
    minds = (arena.seats[-1] if arena.references else first).minds[duel], second.minds[duel]
    enemy = name if arena.settings.self_play else arena.opponents.names[minds[1].program]
    return Scene(*size, tanks, bullets, (name, enemy), *clock, sights, minds)
