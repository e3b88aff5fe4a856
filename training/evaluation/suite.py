"""The benchmark: fixed opponents, seeds and battles. Any change to them takes a new version."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from retro_env.arena.settings import Settings
from retro_env.control.resolver import find_bot
from retro_env.jit.records import Array
from retro_env.training.evaluation.battles import Pairing, battle_seeds, play_all
from retro_env.training.evaluation.executor import Executor
from retro_env.training.evaluation.players import Player
from retro_env.training.evaluation.results import BattleResult, Interval, Summary, summarise

SUITE = "retro-v0"
SEED, BATTLES = 20_010_701, 16
RULES = {"rounds": 35, "width": 800, "height": 600, "max_ticks": 10_000}
TIERS = {
    "simple": ("walls+head-on", "oscillator+linear", "orbiter+linear", "rammer+head-on"),
    "learning": ("retrogirl", "stop-and-go+knn", "orbiter+knn"),
    "surfing": ("surfer+circular", "simplebot", "champion"),
}
# No shipped agent trains against these.
HELD_OUT = ("spinner+random", "wanderer+hybrid", "wanderer+tree", "surfer+perceptual-stateful")
RANKED = tuple(name for tier in TIERS.values() for name in tier)
RESAMPLES = 2000


@dataclass(frozen=True)
class Score:
    """Means over opponents, each with a 95% bootstrap interval. APS is in percent."""

    aps: float
    aps_ci: Interval
    survival: float
    survival_ci: Interval
    hit_rate: float
    hit_rate_ci: Interval
    enemy_hit_rate: float
    enemy_hit_rate_ci: Interval


@dataclass(frozen=True)
class Standing(Score):
    """One player's row. Its own score is over all the tiers, and leaves `held_out` apart."""

    policy: str
    actions: str
    attributes: str
    tiers: dict[str, Score]
    held_out: Score
    opponents: list[Summary]
    versions: dict[str, str]


def score(battles: Sequence[Sequence[BattleResult]]) -> Score:
    """From each opponent's battles, which are resampled apart since the opponents are fixed."""
    columns = ("score_share", "wins", "rounds", "hits", "shots", "enemy_hits", "enemy_shots")
    table = np.array([[[getattr(b, name) for name in columns] for b in row] for row in battles])
    opponents, count, _ = table.shape
    draws = np.random.default_rng(SEED).integers(count, size=(RESAMPLES, opponents, count))

    def figures(sample: Array) -> Array:
        means = sample.mean(-2)
        rates = means[..., 1::2] / np.maximum(means[..., 2::2], 1e-9)
        return np.concatenate([100 * means[..., :1], rates], axis=-1).mean(-2)

    resampled = figures(table[np.arange(opponents)[:, None], draws])
    lows, highs = np.percentile(resampled, [2.5, 97.5], axis=0).tolist()
    pairs: Any = zip(figures(table).tolist(), zip(lows, highs, strict=True), strict=True)
    return Score(*(item for pair in pairs for item in pair))


def _standing(player: Player, battles: dict[str, list[BattleResult]]) -> Standing:
    def over(names: Sequence[str]) -> Score:
        return score([battles[name] for name in names])

    versions = {"suite": SUITE, "env": (player.settings or Settings()).mode.env_id}
    return Standing(
        **vars(over(RANKED)),
        policy=player.name,
        actions=player.actions,
        attributes=player.attributes,
        tiers={tier: over(names) for tier, names in TIERS.items()},
        held_out=over(HELD_OUT),
        opponents=[summarise(name, results) for name, results in battles.items()],
        versions=versions | {name: version(name) for name in ("retro-env", "numba", "numpy")},
    )


def rank(
    players: Sequence[Player],
    executor: Executor | None = None,
    report: Callable[[int, int], None] | None = None,
) -> list[Standing]:
    """Best first."""
    names = (*RANKED, *HELD_OUT)
    pairings = [
        Pairing(
            player, find_bot(name), battle_seeds(SEED, BATTLES, n), player.env_settings(**RULES)
        )
        for player in players
        for n, name in enumerate(names)
    ]
    results = iter(play_all(pairings, executor, report))
    standings = [_standing(player, {name: next(results) for name in names}) for player in players]
    return sorted(standings, key=lambda standing: -standing.aps)
