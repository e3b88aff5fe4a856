"""The benchmarks: fixed opponents, seeds and battles. Any change to them takes a new version."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from retro_env.agents.rumble import class_of, member_met
from retro_env.agents.rumble.population import MIX
from retro_env.arena.settings import Settings
from retro_env.control.names import choose
from retro_env.control.resolver import shipped_bot
from retro_env.training.evaluation.battles import Pairing, battle_seeds, play_all
from retro_env.training.evaluation.executor import Executor
from retro_env.training.evaluation.leaderboards import leaderboard_of, training_ticks
from retro_env.training.evaluation.players import Player, find_player
from retro_env.training.evaluation.results import BattleResult, Summary, summarise
from retro_env.training.evaluation.scores import Score, score

V1, V0 = SUITES = ("retro-v1", "retro-v0")
SEED = 20_010_701
RULES = {"rounds": 35, "width": 800, "height": 600, "max_ticks": 10_000}
BATTLES = 16  # against each named bot

# retro-v1: one battle against each of many members of the population, and strong bots beside it.
POPULATION, MEMBERS = "rumble-test", 256
STRONG_BOTS = ("simplebot", "champion", "grandmaster")

# retro-v0: named bots alone.
TIERS = {
    "simple": ("walls+head-on", "oscillator+linear", "orbiter+linear", "rammer+head-on"),
    "learning": ("retrogirl", "stop-and-go+knn", "orbiter+knn"),
    "surfing": ("surfer+circular", "simplebot", "champion"),
}
HELD_OUT = ("spinner+random", "wanderer+hybrid", "wanderer+tree", "surfer+perceptual-stateful")
RANKED = tuple(name for tier in TIERS.values() for name in tier)

Battles = dict[str, list[BattleResult]]


@dataclass(frozen=True)
class Standing(Score):
    """One player's row, whose own figures are the benchmark's.

    Attributes:
        leaderboard: "unaided", "raw actions" or "aided or scripted".
        frame_skip, training_ticks: None for a scripted bot; the latter also if it is not recorded.
        tiers: The figures against each class of the population, or each tier of `retro-v0`.
        held_out: The figures against the held-out tier, which only `retro-v0` has.
        opponents: A row for each opponent. The whole population makes one.
        members: The score share against each member that was met, hardest first.
    """

    policy: str
    leaderboard: str
    actions: str
    attributes: str
    frame_skip: int | None
    training_ticks: int | None
    tiers: dict[str, Score]
    held_out: Score | None
    opponents: list[Summary]
    members: dict[str, float]
    versions: dict[str, str]


def schedule(suite: str) -> dict[str, list[int]]:
    """Each opponent, with the seeds of its battles."""
    if suite == V1:
        counts = {POPULATION: MEMBERS} | dict.fromkeys(STRONG_BOTS, BATTLES)
    else:
        counts = dict.fromkeys((*RANKED, *HELD_OUT), BATTLES)
    return {name: battle_seeds(SEED, counts[name], stream) for stream, name in enumerate(counts)}


def pairing(player: Player, opponent: str, seeds: list[int]) -> Pairing:
    return Pairing(player, shipped_bot(opponent), seeds, player.env_settings(**RULES))


def _population_figures(battles: Battles) -> dict[str, Any]:
    met = list(zip(map(member_met, schedule(V1)[POPULATION]), battles[POPULATION], strict=True))
    classes = defaultdict(list)
    for seed, battle in met:
        classes[class_of(seed)].append([battle])
    hardest = sorted(met, key=lambda pair: pair[1].score_share)
    return vars(score([[battle] for _, battle in met])) | {
        "tiers": {name: score(classes[name]) for name in MIX if name in classes},
        "held_out": None,
        "members": {f"rumble-{seed}": battle.score_share for seed, battle in hardest},
    }


def _tier_figures(battles: Battles) -> dict[str, Any]:
    def over(names: Iterable[str]) -> Score:
        return score([battles[name] for name in names])

    return vars(over(RANKED)) | {
        "tiers": {tier: over(names) for tier, names in TIERS.items()},
        "held_out": over(HELD_OUT),
        "members": {},
    }


def versions(suite: str, player: Player) -> dict[str, str]:
    own = {"suite": suite, "env": (player.settings or Settings()).mode.env_id}
    return own | {name: version(name) for name in ("retro-env", "numba", "numpy")}


def _standing(suite: str, player: Player, battles: Battles) -> Standing:
    return Standing(
        **(_population_figures if suite == V1 else _tier_figures)(battles),
        policy=player.name,
        leaderboard=leaderboard_of(player),
        actions=player.actions,
        attributes=player.attributes,
        frame_skip=player.settings.frame_skip if player.settings else None,
        training_ticks=training_ticks(player),
        opponents=[summarise(name, results) for name, results in battles.items()],
        versions=versions(suite, player),
    )


def _find_players(players: Any, **options: Any) -> list[Player]:
    if isinstance(players, Mapping):
        return [replace(find_player(spec, **options), name=name) for name, spec in players.items()]
    several = isinstance(players, Iterable) and not isinstance(players, str | os.PathLike)
    several = several and not hasattr(players, "predict")
    return [find_player(spec, **options) for spec in (players if several else [players])]


def rank(
    players: Any,
    suite: str = V1,
    *,
    deterministic: bool = True,
    env: Any = None,
    executor: Executor | None = None,
    report: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> list[Standing]:
    """Score players on a fixed benchmark, as `retro rank` does.

        best, *_ = rank({"mine": model, "baseline": "simplebot"})
        print(best.policy, best.aps, best.aps_ci)

    Args:
        players: One player, a list of them, or a dict of them by the names to show. A player is a
            bot's name, a policy file, a run, an SB3 `.zip`, or an object with SB3's `predict`.
        suite: "retro-v1" or "retro-v0".
        deterministic, env, settings: What a model needs in order to play, as for `evaluate`.
        executor: Where to play. By default that is on all cores.
        report: Is told how many battles are done, and of how many.

    Returns:
        A `Standing` for each player, best first.
    """
    suite = choose("suite", suite, SUITES)
    if fixed := [name for name in settings if name in (*RULES, "opponent")]:
        raise ValueError(f"{suite} fixes {fixed[0]}. To choose it yourself, use evaluate.")
    found = _find_players(players, deterministic=deterministic, env=env, **settings)
    opponents = schedule(suite)
    pairings = [pairing(player, *opponent) for player in found for opponent in opponents.items()]
    results = iter(play_all(pairings, executor, report))
    standings = [
        _standing(suite, player, {name: next(results) for name in opponents}) for player in found
    ]
    return sorted(standings, key=lambda standing: -standing.aps)
