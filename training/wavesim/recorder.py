"""Recording battles in the simulator."""

from pathlib import Path
from typing import Any

import numpy as np

from retro_env.arena.arena import Arena
from retro_env.arena.settings import Settings
from retro_env.control.resolver import BotSpec, find_bot
from retro_env.jit.decorators import entry
from retro_env.jit.records import Array
from retro_env.sim.percept import FIRED, MAX_EVENTS
from retro_env.sim.state import World
from retro_env.sim.tick import round_over
from retro_env.training.wavesim import recording as columns
from retro_env.training.wavesim.folders import SURFER, Battle, find_battles
from retro_env.training.wavesim.recording import MAX_ROWS, Recording

SHOOTER = "orbiter+circular"
TARGETS = ("walls", "spinner", "wanderer", "oscillator", "orbiter", "stop-and-go", "skipper")
TARGET_GUNS = ("head-on", "linear", "random")


@entry
def _record_tick(world: World, tanks: Array, shots: Array, hits: Array) -> int:
    """Returns the round's number of rows so far. `hits` is by shot, not by row."""
    for side in range(2):
        tank, row = world.tanks[side], tanks[world.tick, side]
        row[columns.X], row[columns.Y] = tank.body.x, tank.body.y
        row[columns.HEADING], row[columns.VELOCITY] = tank.body.heading, tank.body.velocity
        row[columns.ENERGY] = tank.body.energy
        for index in range(tank.event_count):
            event = tank.events[index]
            if event.kind == FIRED:
                shots[world.tick - 1, side, columns.POWER] = event.bullet.power
                shots[world.tick - 1, side, columns.AIM] = event.bullet.heading
        for number in range(max(tank.hits - tank.event_count, 0), tank.hits):
            hits[tank.hit_shots[number % MAX_EVENTS], side] = True
    return world.tick + (not round_over(world))


def _record_round(arena: Arena) -> tuple[Array, Array, Array]:
    world, size = arena.envs[0].world, arena.settings.max_ticks + 1
    tanks, shots = np.zeros((size, 2, 5), np.float32), np.zeros((size, 2, 2), np.float32)
    landed, over = np.zeros((size, 2), bool), False
    count = _record_tick(world, tanks, shots, landed)
    while not over:
        over = bool(arena.step()[1])
        count = _record_tick(world, tanks, shots, landed)
    fired = shots[:count, :, columns.POWER] > 0
    hits = fired & np.take_along_axis(landed, np.cumsum(fired, axis=0) - 1, axis=0)
    return tanks[:count].copy(), shots[:count].copy(), hits


def record_battle(shooter: BotSpec, target: BotSpec, seed: int = 0, **settings: Any) -> Recording:
    """The battle that `play_battles` plays for this seed, and with the same settings."""
    options = Settings.from_keywords({**settings, "opponent": target, "episode": "round"})
    arena = Arena(options, player=find_bot(shooter))
    rounds, rows = [], 0
    for number in range(options.rounds):
        arena.reset(None if number else [seed])
        rounds.append(_record_round(arena))
        rows += len(rounds[-1][0])
        if rows > MAX_ROWS:
            raise ValueError(
                f"A recording holds {MAX_ROWS:,} ticks: ask for {number} rounds at most."
            )
    lengths = [len(tanks) for tanks, _, _ in rounds]
    return Recording(
        [options.width, options.height],
        np.repeat(np.arange(len(rounds)), lengths),
        np.concatenate([np.arange(length) for length in lengths]),
        *map(np.concatenate, zip(*rounds, strict=True)),
    )


def built_in_battles(rounds: int = 12) -> list[Battle]:
    """The built-in movements, each with several guns, and SimpleBot."""
    kinds = {f"{move}+{gun}": "non-surfer" for move in TARGETS for gun in TARGET_GUNS}
    kinds["simplebot"] = SURFER
    return [
        Battle(target, kind, record_battle(SHOOTER, target, seed, rounds=rounds))
        for seed, (target, kind) in enumerate(kinds.items())
    ]


def battles_in(folder: Path | None) -> list[Battle]:
    return built_in_battles() if folder is None else find_battles(folder)
