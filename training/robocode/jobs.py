"""One battle of a contest, as a job that any process or machine can play."""

from dataclasses import dataclass
from pathlib import Path

from retro_env.arena.robot import Robot
from retro_env.control.bot import Bot
from retro_env.training.robocode.battle import Battle, Round, play_battle
from retro_env.training.robocode.engine import EngineError
from retro_env.training.robocode.install import NotInstalledError, find_install
from retro_env.training.robocode.pool import borrow_engine
from retro_env.training.robocode.referee import RobotError
from retro_env.training.robocode.robots import PackedRobot
from retro_env.training.robocode.summary import BattleTotals
from retro_env.training.wavesim.recording import Recording


@dataclass(frozen=True)
class Job:
    sides: tuple[Bot | PackedRobot, Bot | PackedRobot]
    opponent: str
    rounds: int
    size: tuple[int, int]
    seed: int
    home: Path | None
    engine_digest: str
    recorded: bool


@dataclass(frozen=True)
class Played:
    totals: BattleTotals
    last_round: Round
    recording: Recording | None


def play_job(job: Job, scratch: str | None = None) -> Played | RobotError:
    """A battle that fails is returned as its error, so that the other jobs go on."""
    install = find_install(job.home)
    if install.digest() != job.engine_digest:
        raise NotInstalledError("a worker has another version of Robocode: install the same on all")
    ours, theirs = (
        side if isinstance(side, PackedRobot) else Robot(side, 2 * job.seed + seat)
        for seat, side in enumerate(job.sides)
    )
    battle, started = Battle(job.rounds, job.size, job.seed, job.recorded), False
    try:
        with borrow_engine(install, scratch) as engine:
            started = True
            play_battle(engine, ours, theirs, battle)
    except RobotError as error:
        return error
    except EngineError as error:
        if not started:
            raise
        return RobotError(f"against {job.opponent}, {error}")
    faults = [list(by_round.values()) for by_round in battle.faults]
    totals = BattleTotals(
        battle.result(), battle.ticks, battle.seconds, battle.skipped_turns.tolist(), faults
    )
    return Played(totals, battle.history[-1], battle.recording() if job.recorded else None)
