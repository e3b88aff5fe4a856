"""Simple drivers that between them meet every rule: walls, corners, ramming, and bullets."""

import math
import random
from collections.abc import Callable

from retro_env.jit.records import zeros
from retro_env.sim.duel import Command
from retro_env.sim.percept import Percept

Script = Callable[["ScriptedDriver"], Command]
# From a little past each limit of the rules, field by field of a Command.
WILD_RANGES = (-300, 300), (2, 10), (-0.2, 0.2), (-0.6, 0.6), (-1.5, 1.5), (-1, 4)


class ScriptedDriver:
    """Follows a script, and keeps every percept and command of a one-round battle."""

    def __init__(self, script: Script, seed: int) -> None:
        self._holder = zeros(Percept)
        self.percept: Percept = self._holder[0]
        self.script, self.random = script, random.Random(seed)
        self.percepts: list[Percept] = []
        self.commands: list[Command] = []

    def act(self) -> Command:
        self.percepts.append(self._holder.copy()[0])
        self.commands.append(self.script(self))
        return self.commands[-1]

    def turn_to(self, heading: float) -> float:
        return math.remainder(heading - self.percept.me.heading, math.tau)


def wild(driver: ScriptedDriver) -> Command:
    """Holds a random command for ten ticks or so."""
    if driver.commands and driver.random.random() < 0.9:
        return driver.commands[-1]
    return Command(*(driver.random.uniform(*ends) for ends in WILD_RANGES))


def sniper(driver: ScriptedDriver) -> Command:
    """Stands and fires head-on, so two of them shoot each other's bullets down."""
    seen = driver.percept
    aim = math.remainder(seen.bearing - seen.gun_heading, math.tau) + driver.random.gauss(0, 0.01)
    return Command(gun_turn=aim, radar_turn=1.0, fire=driver.random.uniform(0.5, 3))


def fighter(driver: ScriptedDriver) -> Command:
    """Fires like the sniper, while it circles the enemy back and forth."""
    distance = 100.0 if driver.percept.tick % 60 < 35 else -100.0
    turn = driver.turn_to(driver.percept.bearing + math.pi / 2)
    return sniper(driver)._replace(distance=distance, turn=turn)


def rammer(driver: ScriptedDriver) -> Command:
    return Command(100.0, turn=driver.turn_to(driver.percept.bearing), radar_turn=1.0)


def cornerer(driver: ScriptedDriver) -> Command:
    """Drives into the bottom left corner, and keeps pushing."""
    me = driver.percept.me
    return Command(100.0, turn=driver.turn_to(math.atan2(-me.x, -me.y)), radar_turn=0.5)


def idler(driver: ScriptedDriver) -> Command:
    """Two of them end by the rule against inactivity."""
    return Command(radar_turn=0.3)


# Two scripts, and a field.
PAIRINGS: list[tuple[Script, Script, tuple[int, int]]] = [
    (sniper, sniper, (800, 600)),
    (sniper, wild, (400, 400)),
    (fighter, fighter, (800, 600)),
    (rammer, sniper, (400, 500)),
    (idler, idler, (800, 600)),
    (wild, wild, (1600, 1200)),
    (idler, rammer, (400, 400)),
    (wild, fighter, (800, 600)),
    (cornerer, fighter, (400, 400)),
    (rammer, rammer, (800, 600)),
]
