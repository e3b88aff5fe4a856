"""Series of battles in the engine, summed up as `retro eval` sums up the simulator's."""

import dataclasses
import functools
import os
import re
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retro_env.arena.settings import MAX_ROUNDS, opponent_name, whole_number
from retro_env.control.bot import Bot
from retro_env.control.resolver import BotSpec, find_bot
from retro_env.sim.rules import MAX_FIELD, MIN_FIELD
from retro_env.training.evaluation.executor import Executor
from retro_env.training.evaluation.players import find_player
from retro_env.training.files import check_file, check_folder, require_new
from retro_env.training.robocode.engine import MAX_SEED
from retro_env.training.robocode.install import find_install
from retro_env.training.robocode.jobs import Job, Played, play_job
from retro_env.training.robocode.journal import Journal, bot_digest, digest, package_digest
from retro_env.training.robocode.pool import end_idle_engines
from retro_env.training.robocode.referee import RobotError
from retro_env.training.robocode.robots import PackedRobot, RobotIndex, damage_report, robot_of
from retro_env.training.robocode.scenes import scenes_of, write_replay
from retro_env.training.robocode.summary import BattleTotals, EngineSummary, summarise_battles
from retro_env.training.wavesim.recording import write_recording

MAX_BATTLES, MAX_RECORDED_ROUNDS = 100_000, 500
Side = Bot | PackedRobot


@dataclass
class Fixture:
    """A battle to play, where its results go, and its totals once it is played."""

    job: Job
    key: str  # in the journal
    recording: Path | None
    replay: Path | None
    totals: BattleTotals | None = None

    @property
    def files(self) -> list[Path]:
        return [file for file in (self.recording, self.replay) if file]


class Contest:
    """`policy` against Robocode `robots`, and against `opponents` of our own, in the real engine.

    Making one checks everything, and `play` plays it. An interrupted contest goes on where it
    stopped when the same one is made and played again; `resumed` counts the battles that it keeps.

    Args:
        policy: Any player, or the path of a robot's jar.
        robots: Class names, with or without a version. With no `robots` and no `opponents`, every
            robot in `folders` is played.
        folders: Folders of jars or loose classes, which add to the install's own robots.
        home: An upstream install, in place of Debian's package.
        seed: Battle i against each opponent takes `seed + i`.
        record: A folder for a WaveSim recording of each battle.
        replay: A GIF file for the last round of the first battle.
        executor: Where the battles run. By default they run in this process, one by one.
    """

    def __init__(
        self,
        policy: Any,
        robots: Iterable[str] = (),
        opponents: Iterable[BotSpec] = (),
        *,
        folders: Iterable[str | Path] = (),
        home: str | Path | None = None,
        rounds: int = 35,
        battles: int = 5,
        seed: int = 0,
        width: int = 800,
        height: int = 600,
        record: str | Path | None = None,
        replay: str | Path | None = None,
        executor: Executor | None = None,
    ) -> None:
        most = MAX_ROUNDS if record is None else MAX_RECORDED_ROUNDS
        self.rounds = whole_number("rounds", rounds, 1, most)
        self.battles = whole_number("battles", battles, 1, MAX_BATTLES)
        self.seed = whole_number("seed", seed, 0, MAX_SEED)
        self.size = (
            whole_number("width", width, MIN_FIELD, MAX_FIELD),
            whole_number("height", height, MIN_FIELD, MAX_FIELD),
        )
        self.install, self.executor = find_install(home), executor or Executor(1)
        self.name, self.policy = _find_policy(policy)
        self.damaged: list[Path] = []  # jars among those to play that hold no robot
        self.opponents = self._find_opponents(_several(robots), _several(opponents), folders)
        self._journal = Journal()
        self._fixtures = self._schedule(_path(home), _path(record), _path(replay))
        self.resumed = self._resume()

    def _find_opponents(
        self, robots: list[str], bots: list[BotSpec], folders: Iterable[str | Path]
    ) -> dict[str, Side]:
        folders = _several(folders)
        own = str(self.policy) if isinstance(self.policy, PackedRobot) else None
        if robots or bots:
            found = list(map(RobotIndex([*folders, *self.install.robot_folders]).find, robots))
        elif folders:
            index = RobotIndex(folders)
            found = [robot for name, robot in index.main_robots.items() if name != own]
            self.damaged = index.damaged
            if not found:
                names = " or ".join(map(str, folders))
                raise ValueError(f"there is no robot to fight in {names}: it takes jars or classes")
        else:
            raise ValueError(
                "name at least one robot to fight, such as --robot sample.Walls, or a folder of "
                "them with --robots"
            )
        opponents: dict[str, Side] = {str(robot): robot.packed() for robot in found}
        if own in opponents and opponents[own] != self.policy:
            raise ValueError(f"two different robots are called {own}: give one another version")
        for number, spec in enumerate(bots):
            name = opponent_name(spec, number)
            if name in opponents and not isinstance(spec, str | os.PathLike):
                name = f"{name} {number}"  # two models of one class
            opponents[name] = find_bot(spec)
        return opponents

    def _schedule(
        self, home: Path | None, record: Path | None, replay: Path | None
    ) -> list[Fixture]:
        if record:
            check_folder(record)
        if replay:
            check_file(replay, force=True, suffix=".gif")  # `_resume` looks at one that exists
        engine = self.install.digest()
        shared = digest(package_digest(), engine, _side_digest(self.policy), self.rounds, self.size)
        fixtures: list[Fixture] = []
        for name, opponent in self.opponents.items():
            stem, pairing = re.sub(r"[^\w.+-]+", "_", name).strip("._"), _side_digest(opponent)
            for number in range(self.battles):
                seed, ending = self.seed + number, f"-{number + 1}" if number else ""
                files = record and record / f"{stem}{ending}.npz", None if fixtures else replay
                sides = self.policy, opponent
                job = Job(sides, name, self.rounds, self.size, seed, home, engine, bool(record))
                key = digest(shared, name, pairing, seed, list(map(str, files)))
                fixtures.append(Fixture(job, key, *files))
        if record and len({str(each.recording).casefold() for each in fixtures}) < len(fixtures):
            raise ValueError("two opponents would share a recording's name; record them apart")
        return fixtures

    def _resume(self) -> int:
        """A battle's files are its own only if the journal has it, which is written first."""
        for fixture in self._fixtures:
            entry = self._journal.read(fixture.key)
            if entry is None:
                for file in fixture.files:
                    require_new(file, "choose another place")
            elif all(file.is_file() for file in fixture.files):
                fixture.totals = BattleTotals.from_dict(entry)
        return sum(fixture.totals is not None for fixture in self._fixtures)

    def play(
        self,
        report: Callable[[int, int], None] = lambda done, total: None,
        on_failure: Callable[[RobotError], None] | None = None,
    ) -> list[EngineSummary]:
        """A row for each opponent. With `on_failure`, one that cannot fight is left out.

        After each battle, `report` is told the rounds played, and how many there are to play.
        """
        failed: set[str] = set()

        def fail(name: str, error: RobotError) -> None:
            if on_failure is None or error.seat == 0:
                raise error
            if name not in failed:
                failed.add(name)
                on_failure(error)

        for jar in self.damaged:
            fail(str(jar), RobotError(damage_report(jar)))
        waiting = [fixture for fixture in self._fixtures if fixture.totals is None]
        total = len(self._fixtures)
        # Local workers are killed with their engines, so it falls to us to remove their files.
        scratch = tempfile.TemporaryDirectory(prefix="retro-", ignore_cleanup_errors=True)
        play = functools.partial(
            play_job, scratch=None if self.executor.scheduler else scratch.name
        )
        outcomes = self.executor.map(play, [fixture.job for fixture in waiting], long=True)
        try:
            for done, fixture in enumerate(waiting, start=total - len(waiting) + 1):
                if isinstance(outcome := next(outcomes), RobotError):
                    fail(fixture.job.opponent, outcome)
                else:
                    self._keep(fixture, outcome)
                report(done * self.rounds, total * self.rounds)
        finally:
            del outcomes  # which stops the workers, even while a traceback holds this frame
            end_idle_engines()
            scratch.cleanup()
        return self._finish(failed)

    def _keep(self, fixture: Fixture, played: Played) -> None:
        self._journal.write(fixture.key, dataclasses.asdict(played.totals))
        if fixture.recording and played.recording:
            write_recording(fixture.recording, played.recording)
        if fixture.replay:
            names = self.name, fixture.job.opponent
            scenes = scenes_of(played.last_round, self.size, names, self.rounds - 1)
            write_replay(fixture.replay, scenes)
        fixture.totals = played.totals

    def _finish(self, failed: set[str]) -> list[EngineSummary]:
        """After a failure the journal stays, so that another try plays only what is missing."""
        battles: dict[str, list[BattleTotals]] = {}
        for fixture in self._fixtures:
            if fixture.totals and fixture.job.opponent not in failed:
                battles.setdefault(fixture.job.opponent, []).append(fixture.totals)
            if not failed:
                self._journal.forget(fixture.key)
                fixture.totals = None
        return [summarise_battles(*row) for row in battles.items()]


def _several(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | os.PathLike | Bot) else list(values)


def _path(name: str | Path | None) -> Path | None:
    return None if name is None else Path(name).expanduser().resolve()


def _find_policy(policy: Any) -> tuple[str, Side]:
    if isinstance(policy, str | os.PathLike) and str(policy).strip().lower().endswith(".jar"):
        robot = robot_of(Path(str(policy).strip()).expanduser())
        return str(robot), robot.packed()
    player = find_player(policy)
    return player.name, player.native_bot()


def _side_digest(side: Side) -> str:
    return digest(vars(side)) if isinstance(side, PackedRobot) else bot_digest(side)
