"""One round, stepped from Python with commands for both tanks."""

import copy
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from retro_env.jit.block_records import BlockArray, BlockRecord
from retro_env.jit.blocks import as_block
from retro_env.jit.decorators import short_entry
from retro_env.jit.memory import viewer
from retro_env.jit.random import state_from
from retro_env.jit.records import Array, address, array
from retro_env.sim import rules
from retro_env.sim.percept import Percept
from retro_env.sim.state import CommandRecord, World
from retro_env.sim.tick import perceive, place, play_tick, start_round


class Command(NamedTuple):
    """What a tank is asked to do for one tick. Angles are in radians, clockwise.

    The engine limits each value to what a tank can do in a tick.

    Attributes:
        distance: How far to drive before stopping, in pixels. A negative distance is in reverse.
        max_speed: The most pixels to drive in a tick, up to 8.
        turn: How far to turn the body.
        gun_turn: How far to turn the gun, whatever the body does.
        radar_turn: How far to turn the radar, whatever the gun does.
        fire: The power of a bullet to fire, from 0.1 to 3. With 0 or less, the tank holds fire.
    """

    distance: float = 0.0
    max_speed: float = rules.MAX_SPEED
    turn: float = 0.0
    gun_turn: float = 0.0
    radar_turn: float = 0.0
    fire: float = 0.0


class TankState(NamedTuple):
    x: float
    y: float
    heading: float
    gun_heading: float
    radar_heading: float
    velocity: float
    energy: float
    gun_heat: float
    alive: bool
    score: float  # in this round
    scanned: bool


class BulletState(NamedTuple):
    owner: int
    x: float
    y: float
    heading: float
    power: float


class DuelState(BlockRecord):
    world: World
    commands: list[CommandRecord] = array(CommandRecord, 2)
    percepts: list[Percept] = array(Percept, 2)


SHOWN = ["body", "gun_heading", "radar_heading", "gun_heat", "alive"]
SHOWN += ["damage_points", "bonus_points", "scanned"]
state_at = viewer(DuelState)
DRAW_START, KEEP_START, STEP = range(3)


@short_entry
def run(location: int, task: int) -> None:
    state = state_at(location)
    world = state.world
    if task == DRAW_START:
        start_round(world, world.random)
    elif task == STEP:
        play_tick(as_block(world), as_block(state.commands[0]), as_block(state.commands[1]))
    for index in range(2):
        tank = world.tanks[index]
        if task == KEEP_START:
            place(tank, tank.body.x, tank.body.y, tank.body.heading)
    for index in range(2):
        percept = state.percepts[index]
        percept.width, percept.height = world.width, world.height
        perceive(as_block(world), index, as_block(percept))


def check_command(command: Command) -> tuple[float, ...]:
    """The command's values. Infinity means "as far as possible", as in Robocode."""
    if not isinstance(command, Command):
        raise TypeError(f"Expected a retro_env.Command; got {command!r}.")
    if any(map(math.isnan, command)):
        name = next(name for name, value in command._asdict().items() if math.isnan(value))
        raise ValueError(f"A command's {name} is NaN.")
    return tuple(command)


def check_start(start: Any, width: float, height: float) -> Array:
    """Two poses, as rows of x, y and heading."""
    try:
        poses = np.array(start, float)
    except (TypeError, ValueError):
        poses = np.empty(0)
    if poses.shape != (2, 3) or not np.isfinite(poses).all():
        raise ValueError(f"start must be two finite poses (x, y, heading); got {start!r}.")
    middle = np.array([width, height]) / 2
    if (abs(poses[:, :2] - middle) > middle - rules.HALF_TANK).any():
        raise ValueError(
            f"start must keep both tanks 18 px inside the field of {width:g} by {height:g}; "
            f"got {start!r}."
        )
    poses[:, 2] %= math.tau
    return poses


def tank_states(world: Any) -> tuple[TankState, ...]:
    return tuple(
        TankState(x, y, heading, gun, radar, velocity, energy, heat, alive, damage + bonus, scanned)
        for body, gun, radar, heat, alive, damage, bonus, scanned in world.tanks[SHOWN].tolist()
        for x, y, heading, _, _, velocity, energy in [body]
    )


def bullet_states(world: Any) -> list[BulletState]:
    bullets = world.bullets[: world.bullet_count]
    return list(map(BulletState._make, bullets[list(BulletState._fields)].tolist()))


class Duel:
    """One round between two tanks, on the same kernels as the environments.

    `start` is two poses `(x, y, heading)`; without it they are drawn as Robocode draws them. `seed`
    also decides the order in which tanks and bullets move, which the engine shuffles every tick.
    """

    def __init__(
        self,
        width: float = 800,
        height: float = 600,
        start: Sequence[Sequence[float]] | None = None,
        seed: int | None = None,
    ) -> None:
        rules.check_field(width, height)
        self._state = BlockArray(DuelState, 1)
        world = self._world
        world.width, world.height, world.random.state = width, height, state_from(seed)
        if start is not None:
            for tank, pose in zip(world.tanks, check_start(start, width, height), strict=True):
                tank.body.x, tank.body.y, tank.body.heading = pose
        run(address(self._state.rows), DRAW_START if start is None else KEEP_START)

    @property
    def _world(self) -> World:
        return self._state[0].world

    @property
    def tick(self) -> int:
        """The number of ticks played."""
        return int(self._world.tick)

    @property
    def done(self) -> bool:
        """Whether a tank has died, which ends the round."""
        return not all(tank.alive for tank in self._world.tanks)

    @property
    def tanks(self) -> tuple[TankState, ...]:
        """Each tank's position, headings, velocity, energy, gun heat and score."""
        return tank_states(self._world)

    @property
    def bullets(self) -> list[BulletState]:
        """The owner, position, heading and power of each bullet in flight."""
        return bullet_states(self._world)

    @property
    def percepts(self) -> list[Percept]:
        """What each robot was told in the latest tick."""
        return list(self._state[0].percepts.copy())

    def step(self, first: Command, second: Command) -> None:
        """Play one tick, with a command for each tank."""
        commands = [check_command(first), check_command(second)]
        if self.done:
            raise RuntimeError("The round is over; make a new Duel.")
        self._state[0].commands[:] = commands
        run(address(self._state.rows), STEP)

    def copy(self, seed: int | None = None) -> Self:
        """An independent duel in this state. Without a seed it also shuffles as this one does."""
        twin = copy.deepcopy(self)
        if seed is not None:
            twin._world.random.state = state_from(seed)
        return twin
