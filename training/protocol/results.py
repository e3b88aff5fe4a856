"""Evaluating each seed's checkpoints, and summing the seeds up as the interquartile mean (IQM)."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from retro_env.agents.validation import first_fault
from retro_env.arena.settings import Settings, whole_number
from retro_env.jit.records import Array
from retro_env.training.evaluation import suite
from retro_env.training.evaluation.battles import play_all
from retro_env.training.evaluation.executor import Executor
from retro_env.training.evaluation.leaderboards import leaderboard_of, ticks_per_step
from retro_env.training.evaluation.players import Player, find_player
from retro_env.training.evaluation.results import BattleResult, Interval
from retro_env.training.evaluation.scores import score
from retro_env.training.protocol.checkpoints import MIN_SEEDS, find_checkpoints

# What each env is judged by, in percent; any other, by APS.
METRICS = {"RetroAim-v0": "hit rate", "RetroDodge-v0": "enemy hit rate"}
RESAMPLES = 9999
Checkpoints = Mapping[Any, Mapping[int, Any]]


class Point(BaseModel):
    """The seeds' `values` after so many `ticks`, and their IQM with its 95% bootstrap interval."""

    ticks: int
    iqm: float
    iqm_ci: Interval
    values: list[float]


class ProtocolResult(BaseModel):
    """A learning curve on `retro-v1`'s population. The last of its `points` is the one to quote."""

    version: Literal[1] = 1
    name: str
    metric: str
    leaderboard: str
    frame_skip: int
    battles: int  # behind each value
    seeds: list[str]
    points: list[Point] = Field(min_length=1)
    versions: dict[str, str]


def read_result(path: Path) -> ProtocolResult:
    try:
        return ProtocolResult.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        raise ValueError(f"{path} is not a protocol's result: {first_fault(error)}") from None


def interquartile_mean(values: list[float]) -> tuple[float, Interval]:
    """The mean of the middle half, with a 95% percentile bootstrap interval."""
    from scipy import stats

    def iqm(sample: Array, axis: int = -1) -> Array:
        return stats.trim_mean(sample, 0.25, axis=axis)

    rng = np.random.default_rng(suite.SEED)
    resampled = stats.bootstrap([values], iqm, n_resamples=RESAMPLES, method="percentile", rng=rng)
    low, high = resampled.confidence_interval
    return float(iqm(values)), (float(low), float(high))


def _shared_steps(checkpoints: Checkpoints) -> list[int]:
    if len(checkpoints) < MIN_SEEDS:
        raise ValueError(f"A protocol needs {MIN_SEEDS} seeds or more; got {len(checkpoints)}.")
    steps = sorted({step for saved in checkpoints.values() for step in saved})
    for seed, saved in checkpoints.items():
        if missing := [step for step in steps if step not in saved]:
            raise ValueError(
                f"{seed} has no checkpoint at {missing[0]:,} steps, and another seed has. Every "
                "seed needs the same ones: finish its training, as with --resume."
            )
    if not steps:
        raise ValueError("A protocol needs at least one checkpoint for each seed.")
    return steps


def _shared_settings(players: list[Player]) -> Settings:
    def terms(player: Player) -> tuple[Any, ...]:
        if player.settings is None:
            raise ValueError(f"{player.name} is a scripted bot, and a protocol takes policies.")
        return player.actions, ticks_per_step(player.settings), leaderboard_of(player)

    for player in players:
        if terms(player) != terms(players[0]):
            raise ValueError(
                f"{players[0].name} and {player.name} differ in their actions, frame skip or use "
                "of hints, so they are not checkpoints of one experiment."
            )
    assert players[0].settings
    return players[0].settings


def _value(metric: str, battles: list[BattleResult]) -> float:
    total = score([[battle] for battle in battles])
    return total.aps if metric == "APS" else 100 * getattr(total, metric.replace(" ", "_"))


def evaluate_seeds(
    checkpoints: str | os.PathLike[str] | Checkpoints,
    name: str | None = None,
    battles: int | None = None,
    *,
    executor: Executor | None = None,
    report: Callable[[int, int], None] | None = None,
    **options: Any,
) -> ProtocolResult:
    """Evaluate the checkpoints of several training seeds against `retro-v1`'s population.

    Args:
        checkpoints: `{seed: {env steps: policy}}`, where a policy is a file or a model. Or a folder
            with a folder of checkpoint files for each seed, as `retro protocol` takes.
        name: What tables and plots call the experiment.
        battles: Play only this many of the benchmark's battles, for a quick look.
        executor, report, options: As for `rank`.
    """
    if not isinstance(checkpoints, Mapping):
        name = name or os.fspath(checkpoints)
        checkpoints = find_checkpoints(Path(checkpoints).expanduser())
    seeds = suite.schedule(suite.V1)[suite.POPULATION]
    seeds = seeds if battles is None else seeds[: whole_number("battles", battles, 1, len(seeds))]
    steps = _shared_steps(checkpoints)
    players = [find_player(own[step], **options) for step in steps for own in checkpoints.values()]
    settings = _shared_settings(players)
    metric = METRICS.get(settings.mode.env_id, "APS")
    pairings = [suite.pairing(player, suite.POPULATION, seeds) for player in players]
    values = [_value(metric, played) for played in play_all(pairings, executor, report)]
    points = []
    for step, row in zip(steps, np.reshape(values, (len(steps), -1)).tolist(), strict=True):
        iqm, interval = interquartile_mean(row)
        ticks = step * ticks_per_step(settings)
        points.append(Point(ticks=ticks, iqm=iqm, iqm_ci=interval, values=row))
    return ProtocolResult(
        name=name or "policy",
        metric=metric,
        leaderboard=leaderboard_of(players[0]),
        frame_skip=settings.frame_skip,
        battles=len(seeds),
        seeds=list(map(str, checkpoints)),
        points=points,
        versions=suite.versions(suite.V1, players[0]),
    )
