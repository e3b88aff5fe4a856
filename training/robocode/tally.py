"""An episode's reward terms and results, counted from the engine's true state."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from retro_env.arena.rewards import PAIRS
from retro_env.arena.state import MAX_STEP_HITS
from retro_env.jit.records import Array
from retro_env.sim.percept import RAMMED, WAS_RAMMED, Percept

DAMAGE, BONUS = PAIRS["damage"], PAIRS["bonus"]
COMPONENTS = (*DAMAGE, *BONUS)


class Tally:
    """`totals` has each of the reward's named terms, so far in the episode."""

    def __init__(self) -> None:
        self.totals = {name: 0.0 for pair in PAIRS.values() for name in pair}
        self.ticks = 0
        self._reported = dict(self.totals)
        self._fired: list[int] = []  # our shots since the last report, numbered in the episode
        self._hit: list[int] = []

    def start_round(self, tanks: Array) -> None:
        self._before = [(0.0, 0.0, energy) for energy in tanks["energy"].tolist()]
        self._numbers: dict[tuple[float, float], int] = {}  # by owner and the engine's number
        self._spent: set[tuple[float, float]] = set()

    def add_tick(self, percept: Percept, tanks: Array, bullets: Array) -> None:
        totals, self.ticks = self.totals, self.ticks + 1
        now = tanks[["damage", "bonus", "energy"]].tolist()
        for side, hit_wall in enumerate(tanks["hit_wall"].tolist()):
            changes = zip(
                (DAMAGE, BONUS, PAIRS["energy"]), self._before[side], now[side], strict=True
            )
            for names, before, after in changes:
                totals[names[side]] += after - before
            totals[PAIRS["wall_hits"][side]] += hit_wall
        self._before = now
        for owner, number, hit in bullets[["owner", "number", "hit"]].tolist():
            self._add_bullet(int(owner), (owner, number), bool(hit))
        if percept.event_count:
            kinds = percept.events["kind"][: percept.event_count].tolist()  # type: ignore[call-overload]
            totals["rams"] += kinds.count(RAMMED)
            totals["enemy_rams"] += kinds.count(WAS_RAMMED)
        own, enemy = tanks["alive"].tolist()
        totals["wins"] += own > enemy
        totals["losses"] += enemy > own

    def _add_bullet(self, side: int, key: tuple[float, float], hit: bool) -> None:
        if key not in self._numbers:
            self._numbers[key] = int(self.totals[PAIRS["shots"][side]])
            self.totals[PAIRS["shots"][side]] += 1
            if side == 0:
                self._fired.append(self._numbers[key])
        if hit and key not in self._spent:
            self._spent.add(key)
            self.totals[PAIRS["hits"][side]] += 1
            if side == 0:
                self._hit.append(self._numbers[key])

    def report(self, weights: Mapping[str, float], per_shot: bool) -> tuple[float, dict[str, Any]]:
        """The reward since the last report, less any for the outcome, and the step's info."""
        gains = {name: total - self._reported[name] for name, total in self.totals.items()}
        info: dict[str, Any] = {name: gains[name] for name in COMPONENTS}
        if per_shot:
            hit_shots = np.array((self._hit + [-1] * MAX_STEP_HITS)[:MAX_STEP_HITS])
            info.update(shot=next(iter(self._fired), -1), hit_shots=hit_shots)
        self._reported, self._fired, self._hit = dict(self.totals), [], []
        return sum((weights.get(name, 0) * gain for name, gain in gains.items()), 0.0), info

    def results(self, whole_battle: bool) -> dict[str, Any]:
        """What the last info of an episode adds, but for the opponent."""
        totals = self.totals
        own, enemy = (totals[DAMAGE[side]] + totals[BONUS[side]] for side in range(2))
        lead = own - enemy if whole_battle else totals["wins"] - totals["losses"]
        counts = {
            name: int(totals[name]) for key in ("shots", "hits", "wins") for name in PAIRS[key]
        }
        scores = {"score": own, "enemy_score": enemy}
        return {"outcome": int(np.sign(lead)), **scores, **counts, "ticks": self.ticks}
