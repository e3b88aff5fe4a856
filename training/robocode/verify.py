"""Checking the simulator against the real engine; docs/robocode.md explains the method."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from retro_env.arena.settings import whole_number
from retro_env.sim import rules
from retro_env.sim.duel import Command, Duel
from retro_env.sim.percept import HIT_WALL, RAMMED, Event, Percept
from retro_env.training.robocode.battle import Battle, play_battle
from retro_env.training.robocode.engine import MAX_SEED, Engine, launch
from retro_env.training.robocode.install import find_install
from retro_env.training.robocode.scripted import PAIRINGS, Script, ScriptedDriver

TOLERANCE = 1e-6
ORDERS_TRIED = 64
MAX_ROUNDS = 10_000
FIRST_WITHOUT_FAULTS = (1, 9, 4, 3)


class ScriptedRound(NamedTuple):
    name: str
    drivers: list[ScriptedDriver]
    battle: Battle


@dataclass(frozen=True)
class RoundCheck:
    """`ticks` agreed. If they are not the whole round, `known_fault` or `difference` says why."""

    round: str
    ticks: int
    known_fault: str | None = None
    difference: str | None = None


@dataclass(frozen=True)
class Verification:
    robocode: str  # its version
    rounds: list[RoundCheck]


def verify(
    rounds: int = 30,
    seed: int = 0,
    home: str | Path | None = None,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Verification:
    """Play scripted rounds in Robocode, and replay each in the simulator from its start alone."""
    rounds = whole_number("rounds", rounds, 1, MAX_ROUNDS)
    seed, checks = whole_number("seed", seed, 0, MAX_SEED), []
    with launch(find_install(home)) as engine:
        for number in range(rounds):
            played = play_scripts(engine, *PAIRINGS[number % len(PAIRINGS)], seed + number)
            checks.append(check_round(played, has_known_faults(engine.version)))
            report(number + 1, rounds)
        return Verification(engine.version, checks)


def play_scripts(
    engine: Engine, first: Script, second: Script, size: tuple[int, int], seed: int
) -> ScriptedRound:
    drivers = [ScriptedDriver(first, 2 * seed), ScriptedDriver(second, 2 * seed + 1)]
    battle = play_battle(engine, drivers[0], drivers[1], Battle(1, size, seed))
    name = f"{first.__name__} against {second.__name__}, {size[0]} x {size[1]}, seed {seed}"
    return ScriptedRound(name, drivers, battle)


def has_known_faults(version: str) -> bool:
    numbers = [int(part) for part in version.partition(" ")[0].split(".") if part.isdecimal()]
    return tuple(numbers) < FIRST_WITHOUT_FAULTS


def step_in_any_order(
    duel: Duel, commands: Sequence[Command], difference: Callable[[Duel], str]
) -> tuple[Duel, str]:
    """The duel one tick on, with no `difference` if some order of tanks and bullets leaves none.

    The engine shuffles both in every tick, and does not tell how.
    """
    for order in range(ORDERS_TRIED):
        trial = duel.copy(seed=order)
        trial.step(*commands)
        if not (found := difference(trial)):
            break
    return trial, found


def check_round(played: ScriptedRound, old_engine: bool) -> RoundCheck:
    name, drivers, battle = played
    tanks, shots = battle.history[0]
    duel = Duel(*battle.size, start=tanks[0][["x", "y", "heading"]].tolist())
    for tick, percepts in enumerate(zip(*(driver.percepts for driver in drivers), strict=True)):
        flying = int(((shots["tick"] < tick) & (tick <= shots["last_tick"])).sum())
        real = _values(percepts, tanks["damage"][tick] + tanks["bonus"][tick], flying)
        compare = functools.partial(_difference, real)
        commands = [driver.commands[tick - 1] for driver in drivers]
        duel, found = step_in_any_order(duel, commands, compare) if tick else (duel, compare(duel))
        if found and old_engine and tick and (fault := _known_fault(drivers, tick)):
            return RoundCheck(name, tick - 1, known_fault=fault)
        if found:
            return RoundCheck(name, max(tick - 1, 0), difference=f"tick {tick}: {found}")
    return RoundCheck(name, duel.tick)


def _names(kind: np.dtype) -> list[str]:
    return [
        f"{name}.{inner}".rstrip(".")
        for name in kind.names or ()
        for inner in _names(kind[name]) or [""]
    ]


def _leaves(values: Any) -> Iterator[float]:
    for value in values:
        yield from _leaves(value) if isinstance(value, tuple) else [value]


_STATUS = [name for name in Percept.dtype.names or () if name != "events"]
_STATUS_NAMES, _EVENT_NAMES = _names(Percept.dtype[_STATUS]), _names(Event.dtype)


def _values(percepts: Sequence[Any], scores: Any, flying: int) -> dict[tuple[str, str], float]:
    """All that is compared, by owner and name. Events are sorted: the engine's go by priority."""
    values = {("the field", "bullet count"): float(flying)}
    for seat, percept in enumerate(percepts):
        owner = f"tank {seat}"
        status = zip(_STATUS_NAMES, _leaves(percept[_STATUS].item()), strict=True)
        values |= {(owner, name): value for name, value in status} | {
            (owner, "score"): scores[seat]
        }
        events = [list(_leaves(event)) for event in percept.events[: percept.event_count].tolist()]
        for number, event in enumerate(
            sorted(events, key=lambda each: [round(v, 4) for v in each])
        ):
            fields = zip(_EVENT_NAMES, event, strict=True)
            values |= {(f"{owner}'s event {number}", name): value for name, value in fields}
    return values


def _difference(real: dict[tuple[str, str], float], duel: Duel) -> str:
    ours = _values(duel.percepts, [tank.score for tank in duel.tanks], len(duel.bullets))
    for (owner, name), value in real.items():
        error = ours.get((owner, name), math.nan) - value
        if name.endswith(("heading", "bearing")):
            error = math.remainder(error, math.tau)
        if not abs(error) <= TOLERANCE:
            return f"{name} of {owner} is {ours.get((owner, name))}, but {value} in Robocode"
    return ""


def _known_fault(drivers: Sequence[ScriptedDriver], tick: int) -> str | None:
    """Which of an old engine's two faults could show in this tick."""
    for driver in drivers:
        now = driver.percepts[tick]
        room = min(now.me.x, now.width - now.me.x), min(now.me.y, now.height - now.me.y)
        if _has(now, HIT_WALL) and max(room) < rules.HALF_TANK + rules.MAX_SPEED:
            return "a move into a corner is corrected for one wall only"
        standing = driver.percepts[tick - 1].me
        for before in reversed(driver.percepts[: tick + 1]):
            if _has(before, RAMMED):
                return "a rammer's box stays at the overlap until it next moves"
            if before.tick < tick and (before.me.x, before.me.y) != (standing.x, standing.y):
                break
    return None


def _has(percept: Any, kind: int) -> bool:
    return kind in percept.events["kind"][: percept.event_count]
