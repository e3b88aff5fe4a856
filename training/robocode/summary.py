"""What a contest's battles say: a row for each opponent, and APS and survival over them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from retro_env.training.evaluation.intervals import mean_over_opponents
from retro_env.training.evaluation.results import (
    BattleResult,
    Interval,
    Summary,
    summarise,
)


@dataclass(frozen=True)
class BattleTotals:
    """Lists have our entry, then the other robot's."""

    result: BattleResult
    ticks: int
    seconds: float
    skipped_turns: list[int]
    faults: list[list[str]]

    @classmethod
    def from_dict(cls, entry: dict[str, Any]) -> Self:
        return replace(cls(**entry), result=BattleResult(**entry["result"]))


@dataclass(frozen=True, kw_only=True)
class EngineSummary(Summary):
    """A row of `retro eval`, with what only the real engine can report.

    A fault is a round in which a Java robot threw an exception or had to be stopped.
    """

    battle_score_shares: list[float]
    battle_wins: list[int]
    skipped_turns: int
    enemy_skipped_turns: int
    faults: int
    first_fault: str | None
    enemy_faults: int
    first_enemy_fault: str | None
    ticks: int
    ticks_per_second: float  # inside rounds


@dataclass(frozen=True)
class Overall:
    """The mean over opponents of the score share (`aps`) and of the win rate (`survival`).

    Each `_ci` is a 95% interval for these very opponents, over the luck of the battles. With one
    battle each, luck cannot be told from the opponents' differences, so the interval is too wide.
    """

    aps: float
    aps_ci: Interval | None
    survival: float
    survival_ci: Interval | None


def summarise_battles(name: str, battles: Sequence[BattleTotals]) -> EngineSummary:
    results = [battle.result for battle in battles]
    ours, theirs = ([text for battle in battles for text in battle.faults[seat]] for seat in (0, 1))
    ticks = sum(battle.ticks for battle in battles)
    return EngineSummary(
        **vars(summarise(name, results)),
        battle_score_shares=[result.score_share for result in results],
        battle_wins=[result.wins for result in results],
        skipped_turns=sum(battle.skipped_turns[0] for battle in battles),
        enemy_skipped_turns=sum(battle.skipped_turns[1] for battle in battles),
        faults=len(ours),
        first_fault=next(iter(ours), None),
        enemy_faults=len(theirs),
        first_enemy_fault=next(iter(theirs), None),
        ticks=ticks,
        ticks_per_second=ticks / sum(battle.seconds for battle in battles),
    )


def overall(rows: Sequence[EngineSummary]) -> Overall:
    """APS and survival over the rows of one contest."""
    if not rows:
        raise ValueError("there are no rows to average")
    rounds = rows[0].rounds
    shares = np.array([row.battle_score_shares for row in rows])
    win_rates = np.array([row.battle_wins for row in rows]) / rounds
    return Overall(
        *mean_over_opponents(shares, rounds),
        *mean_over_opponents(win_rates, rounds, coin_flips=True),
    )
