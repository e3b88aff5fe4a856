"""Evaluation in whole battles, so that opponents get to learn as they would in Robocode."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from retro_env.arena.battles import play_battles
from retro_env.arena.settings import Settings, whole_number
from retro_env.control.bot import Bot
from retro_env.control.registry import BotSpec, find_bot
from retro_env.jit.block_records import BLOCK_SIZE
from retro_env.training.evaluation.executor import Executor
from retro_env.training.evaluation.players import FIELD, Player, find_player
from retro_env.training.evaluation.results import BattleResult, Summary, summarise
from retro_env.training.evaluation.seats import open_env, steps

BATTLES, ROUNDS, MAX_BATTLES = 20, 35, 100_000
BATTLES_A_JOB, ENVS_A_JOB = BLOCK_SIZE, 64
TOTALS = [field.name for field in fields(BattleResult)][1:]


@dataclass(frozen=True)
class Pairing:
    """A player's battles against one opponent, one for each seed, in an env with `settings`."""

    player: Player
    opponent: Bot
    seeds: Sequence[int]
    settings: dict[str, Any]
    sample: bool = False


def battle_seeds(seed: int, battles: int, stream: int = 0) -> list[int]:
    """Seeds far from those that training gives its envs, and from those of any other `seed`."""
    whole_number("battles", battles, 1, MAX_BATTLES)
    entropy = [whole_number("seed", seed, 0, 2**63 - 1), stream]
    return np.random.SeedSequence(entropy).generate_state(battles, np.uint64).tolist()


def _play_in_env(pairing: Pairing) -> Any:
    env = open_env(len(pairing.seeds), **pairing.settings | {"opponent": pairing.opponent})
    totals = np.zeros((env.num_envs, len(TOTALS)))
    left = np.full(env.num_envs, 1 if env.settings.episode == "battle" else env.settings.rounds)
    for ended in steps(pairing.player.model, env, pairing.seeds, pairing.sample):
        for index in np.flatnonzero(ended & (left > 0)):
            totals[index] += env.arena.results[TOTALS].item(index)
            left[index] -= 1
        if not left.any():
            break
    env.close()
    return totals


def play(pairing: Pairing) -> list[BattleResult]:
    if pairing.player.bot is None:
        totals = _play_in_env(pairing)
    else:
        arena = {name: pairing.settings[name] for name in FIELD if name != "opponent"}
        results = play_battles(pairing.player.bot, pairing.opponent, pairing.seeds, **arena)
        totals = results[TOTALS].tolist()
    return [
        BattleResult(
            pairing.settings["rounds"], int(wins), float(own), float(enemy), *map(int, rest)
        )
        for wins, own, enemy, *rest in totals
    ]


def _jobs(pairing: Pairing) -> Iterator[Pairing]:
    size = ENVS_A_JOB if pairing.player.bot is None else BATTLES_A_JOB
    for start in range(0, len(pairing.seeds), size):
        yield replace(pairing, seeds=pairing.seeds[start : start + size])


def play_all(
    pairings: Sequence[Pairing],
    executor: Executor | None = None,
    report: Callable[[int, int], None] | None = None,
) -> list[list[BattleResult]]:
    """Each pairing's battles. `report` hears how many of how many have been played."""
    executor = executor or Executor()
    if not executor.scheduler and any(
        p.player.bot is None or p.player.bot.script for p in pairings
    ):
        executor = Executor(1)  # Python gains nothing from threads, and a model may keep state
    jobs = [(index, job) for index, pairing in enumerate(pairings) for job in _jobs(pairing)]
    results: list[list[BattleResult]] = [[] for _ in pairings]
    done, total = 0, sum(len(pairing.seeds) for pairing in pairings)
    played = executor.map(play, [job for _, job in jobs], compiled=True)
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
    executor: Executor | None = None,
    report: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> list[Summary]:
    """Play whole battles, and give one row for each opponent.

    `policy` is anything with SB3's `predict`, a bot, a policy file, a run folder or "module:attr".
    The opponents and the other `settings` default to those of the env that it was trained on.
    """
    player = policy if isinstance(policy, Player) else find_player(policy, **settings)
    keywords = player.env_settings(**settings, opponent=opponent, rounds=rounds)
    env, seeds = Settings.from_keywords(keywords), battle_seeds(seed, battles)
    pairings = [
        Pairing(player, find_bot(spec), seeds, keywords, not deterministic)
        for spec in env.opponents
    ]
    results = play_all(pairings, executor, report)
    return [summarise(*row) for row in zip(env.opponent_names, results, strict=True)]
