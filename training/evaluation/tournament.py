"""Cross-play: every player against every other, with ratings."""

import csv
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from retro_env.arena.settings import whole_number
from retro_env.jit.records import Array
from retro_env.training.evaluation.battles import Pairing, battle_seeds, play_all
from retro_env.training.evaluation.executor import Executor
from retro_env.training.evaluation.players import Player
from retro_env.training.evaluation.ratings import ratings
from retro_env.training.evaluation.results import summarise
from retro_env.training.evaluation.suite import RULES
from retro_env.training.files import atomic

MAX_PLAYERS = 100
DARK_CELL = 0.3  # a share this far from an even one is coloured too dark for black text


@dataclass(frozen=True)
class CrossPlay:
    """Best first. `shares[i, j]` is i's score share against j, and `intervals[i, j]` its 95% ends.

    Both are NaN where there is none.
    """

    names: list[str]
    ratings: Array
    shares: Array
    intervals: Array

    def write_csv(self, path: str | Path) -> None:
        # A spreadsheet would run a name that starts like a formula.
        names = ["'" * name.lstrip().startswith(("=", "+", "-", "@")) + name for name in self.names]
        with atomic(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["player", "rating", *names])
            for name, rating, row in zip(names, self.ratings, self.shares, strict=True):
                cells = ("" if np.isnan(share) else f"{share:.4f}" for share in row)
                writer.writerow([name, f"{rating:.0f}", *cells])

    def draw(self, path: str | Path) -> None:
        from matplotlib.figure import Figure

        count = len(self.names)
        figure = Figure(figsize=(4.5 + 0.5 * count, 2.3 + 0.45 * count), layout="constrained")
        axes = figure.subplots()
        axes.imshow(self.shares, cmap="RdBu", vmin=0, vmax=1, aspect="auto")
        rows = [
            f"{name} ({rating:.0f})" for name, rating in zip(self.names, self.ratings, strict=True)
        ]
        axes.set_yticks(range(count), rows, parse_math=False)
        axes.set_xticks(range(count), self.names, rotation=40, ha="right", parse_math=False)
        for row, column in np.argwhere(~np.isnan(self.shares)):
            share = self.shares[row, column]
            ink = "white" if abs(share - 0.5) > DARK_CELL else "black"
            axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", color=ink)
        axes.set(xlabel="opponent", ylabel="player (rating)")
        figure.suptitle("Each player's share of the points against each opponent, %")
        with atomic(path) as partial:
            figure.savefig(partial, dpi=100)


def cross_play(
    players: Sequence[Player],
    battles: int,
    rounds: int,
    seed: int,
    executor: Executor | None = None,
    report: Callable[[int, int], None] | None = None,
) -> CrossPlay:
    """The rules treat both seats alike, so each pair meets in one order only."""
    count = whole_number("The number of players", len(players), 2, MAX_PLAYERS)
    rules = RULES | {"rounds": rounds}
    pairs, seeds = list(itertools.combinations(range(count), 2)), battle_seeds(seed, battles)
    pairings = [Pairing(players[i], players[j].native_bot(), seeds, rules) for i, j in pairs]
    shares, intervals = np.full((count, count), np.nan), np.full((count, count, 2), np.nan)
    for (i, j), results in zip(pairs, play_all(pairings, executor, report), strict=True):
        row = summarise(players[j].name, results)
        shares[i, j], shares[j, i] = row.score_share, 1 - row.score_share
        intervals[i, j] = row.score_share_ci or np.nan
        intervals[j, i] = 1 - intervals[i, j, ::-1]
    strength = ratings(shares)
    order = np.argsort(-strength, kind="stable")
    cells = np.ix_(order, order)
    return CrossPlay(
        [players[i].name for i in order], strength[order], shares[cells], intervals[cells]
    )
