"""Evaluation in whole battles, so that opponents get to learn as they would in Robocode."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from retro_env.arena.arena import Arena
from retro_env.arena.battles import FIELD, batch_size, play_battles, play_out
from retro_env.arena.reference import reference_actions, seat_reference
from retro_env.arena.settings import Settings, whole_number
from retro_env.arena.state import SIT_OUT
from retro_env.control.bot import Bot
from retro_env.control.resolver import BotSpec, find_bot
from retro_env.jit.records import Array
from retro_env.training.evaluation.executor import Executor
from retro_env.training.evaluation.players import OPEN, Player, find_player
from retro_env.training.evaluation.results import BattleResult, Summary, summarise

BATTLES, ROUNDS, MAX_BATTLES = 20, 35, 100_000
TOTALS = [field.name for field in fields(BattleResult)][1:]


@dataclass(frozen=True)
class Pairing:
    """A player's battles against one opponent, one for each seed, on the field of `settings`."""

    player: Player
    opponent: Bot
    seeds: Sequence[int]
    settings: dict[str, Any]


def battle_seeds(seed: int, battles: int, stream: int = 0) -> list[int]:
    """Seeds far from those that training gives its envs, and from those of any other `seed`."""
    whole_number("battles", battles, 1, MAX_BATTLES)
    entropy = [whole_number("seed", seed, 0, 2**63 - 1), stream]
    return np.random.SeedSequence(entropy).generate_state(battles, np.uint64).tolist()


def _play_through_actions(pairing: Pairing, field: dict[str, Any]) -> Array:
    """The player's bot as a reference policy."""
    player, count = pairing.player, len(pairing.seeds)
    assert player.settings
    changes = {**field, "opponent": pairing.opponent, "episode": "battle"}
    arena = Arena(
        Settings.from_keywords(player.settings.keywords() | changes), count, autoreset=SIT_OUT
    )
    seat_reference(arena, player.bot)
    return play_out(arena, pairing.seeds, lambda: reference_actions(arena, player.bot))


def play(pairing: Pairing) -> list[BattleResult]:
    field = {name: pairing.settings[name] for name in FIELD}
    if pairing.player.reference:
        results = _play_through_actions(pairing, field)
    else:
        results = play_battles(pairing.player.bot, pairing.opponent, pairing.seeds, **field)
    return [
        BattleResult(
            pairing.settings["rounds"], int(wins), float(own), float(enemy), *map(int, rest)
        )
        for wins, own, enemy, *rest in results[TOTALS].tolist()
    ]


def _jobs(pairing: Pairing) -> Iterator[Pairing]:
    size = batch_size(pairing.player.bot, pairing.opponent)
    for start in range(0, len(pairing.seeds), size):
        yield replace(pairing, seeds=pairing.seeds[start : start + size])


def play_all(
    pairings: Sequence[Pairing],
    executor: Executor | None = None,
    report: Callable[[int, int], None] | None = None,
) -> list[list[BattleResult]]:
    """Each pairing's battles. `report` hears how many of how many have been played."""
    in_python = any(pairing.player.bot.host or pairing.opponent.host for pairing in pairings)
    # Python gains nothing from threads, and a user's object stays in this process unless asked.
    executor = executor or Executor(1 if in_python else None)
    jobs = [(index, job) for index, pairing in enumerate(pairings) for job in _jobs(pairing)]
    results: list[list[BattleResult]] = [[] for _ in pairings]
    done, total = 0, sum(len(pairing.seeds) for pairing in pairings)
    played = executor.map(play, [job for _, job in jobs], compiled=not in_python)
    for (index, _), battles in zip(jobs, played, strict=True):
        results[index] += battles
        done += len(battles)
        if report:
            report(done, total)
    return results


def evaluate(
    policy: Any,
    opponent: BotSpec | Sequence[BotSpec] | None = None,
    battles: int = BATTLES,
    rounds: int = ROUNDS,
    seed: int = 0,
    *,
    deterministic: bool = True,
    env: Any = None,
    executor: Executor | None = None,
    report: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> list[Summary]:
    """Play whole battles, and give one row for each opponent.

    Args:
        policy: Any player: a bot's name, a policy file, a run folder, an SB3 `.zip`, or an object
            with SB3's `predict`.
        opponent: A player or a list of them. By default, those that it was trained against.
        battles, rounds: How many battles to play against each, and of how many rounds.
        seed: Fixes the battles.
        deterministic: Passed to a model's `predict`.
        env: The env that a model was trained in, with its wrappers, if it does not know that.
        executor: Where to play: on all cores by default, but a Python player in this process.
        report: Is told how many battles are done, and of how many.
        settings: The field (`width`, `height`, `max_ticks`), and for a model any other env setting.

    Returns:
        Rows with `score_share`, `win_rate`, `hit_rate` and `enemy_hit_rate` as fractions, each with
        its 95% interval in `NAME_ci`.
    """
    field = {name: settings.pop(name) for name in OPEN if name in settings}
    player = find_player(policy, deterministic, env, **settings)
    keywords = player.env_settings(**field, opponent=opponent, rounds=rounds)
    checked, seeds = Settings.from_keywords(keywords), battle_seeds(seed, battles)
    opponents = [player.native_bot()] if checked.self_play else map(find_bot, checked.opponents)
    pairings = [Pairing(player, bot, seeds, keywords) for bot in opponents]
    results = play_all(pairings, executor, report)
    return [summarise(*row) for row in zip(checked.opponent_names, results, strict=True)]
