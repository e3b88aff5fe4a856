"""Series of battles in the engine, summed up as `retro eval` sums up the simulator's."""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retro_env.arena.robot import Robot
from retro_env.arena.settings import MAX_ROUNDS, whole_number
from retro_env.control.bot import Bot
from retro_env.control.registry import BotSpec, find_bot
from retro_env.sim.rules import MAX_FIELD, MIN_FIELD
from retro_env.training.evaluation.players import find_player
from retro_env.training.evaluation.results import Summary, summarise
from retro_env.training.files import require_new
from retro_env.training.robocode.battle import Battle, play_battle
from retro_env.training.robocode.engine import Engine, EngineError, launch
from retro_env.training.robocode.install import find_install
from retro_env.training.robocode.referee import RobotError
from retro_env.training.robocode.roster import JavaRobot, Roster
from retro_env.training.wavesim.recording import write_recording

MAX_BATTLES, MAX_RECORDED_ROUNDS, MAX_SEED = 100_000, 500, 2**62


@dataclass(frozen=True, kw_only=True)
class EngineSummary(Summary):
    skipped_turns: int
    enemy_skipped_turns: int
    enemy_faults: int  # rounds in which it threw an exception or had to be stopped
    first_enemy_fault: str | None
    ticks: int
    ticks_per_second: float  # inside rounds


class Contest:
    """`policy` against Robocode `robots`, and against `opponents` of our own, in the real engine.

    Making one checks everything, and starts nothing. `folders` add to the install's robots. Battle
    i takes `seed + i`. `record` is a folder for a WaveSim recording of each battle.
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
    ) -> None:
        most = MAX_ROUNDS if record is None else MAX_RECORDED_ROUNDS
        self.rounds = whole_number("rounds", rounds, 1, most)
        self.battles = whole_number("battles", battles, 1, MAX_BATTLES)
        self.seed = whole_number("seed", seed, 0, MAX_SEED)
        self.size = (
            whole_number("width", width, MIN_FIELD, MAX_FIELD),
            whole_number("height", height, MIN_FIELD, MAX_FIELD),
        )
        self.install = find_install(home)
        roster = Roster([*map(_folder, folders), self.install.robots])
        self.rivals: dict[str, JavaRobot | Bot] = {
            str(robot): robot for robot in map(roster.find, robots)
        }
        for number, spec in enumerate(opponents):
            name = f"bot {number}" if isinstance(spec, Bot) else os.fspath(spec)
            self.rivals[name] = find_bot(spec)
        if not self.rivals:
            raise ValueError("name at least one robot to fight, such as --robot sample.Walls")
        player = find_player(policy)
        if player.bot is None:
            raise ValueError(
                f"{player.name} plays only through an env: save it as a policy.npz with "
                "retro_env.training.export, and name that file"
            )
        self.bot = player.bot
        self.files = {} if record is None else self._name_files(Path(record).expanduser())

    def _name_files(self, folder: Path) -> dict[str, list[Path]]:
        if folder.exists() and not folder.is_dir():
            raise NotADirectoryError(f"{folder} is a file; recordings need a folder")
        endings = ["", *(f"-{number + 1}" for number in range(1, self.battles))]
        stems = {name: re.sub(r"[^\w.+-]+", "_", name).strip("._") for name in self.rivals}
        files = {
            name: [require_new(folder / f"{stem}{end}.npz", "record elsewhere") for end in endings]
            for name, stem in stems.items()
        }
        distinct = {file.name.casefold() for names in files.values() for file in names}
        if len(distinct) < len(files) * self.battles:
            raise ValueError("two opponents would share a recording's name; record them apart")
        return files

    def play(
        self,
        report: Callable[[int, int], None] = lambda done, total: None,
        on_failure: Callable[[RobotError], None] | None = None,
    ) -> list[EngineSummary]:
        """A row for each opponent. With `on_failure`, one that cannot fight is left out.

        `report` is told the rounds played, and how many there are to play.
        """
        played, total = itertools.count(1), len(self.rivals) * self.battles * self.rounds

        def on_round() -> None:
            report(next(played), total)

        robots = [rival for rival in self.rivals.values() if isinstance(rival, JavaRobot)]
        rows, engine = [], None
        with ExitStack() as stack:
            for name in self.rivals:
                engine = engine or stack.enter_context(launch(self.install, robots))
                try:
                    battles = [self._battle(engine, name, i, on_round) for i in range(self.battles)]
                    rows.append(_summarise(name, battles))
                except EngineError as error:
                    if on_failure is None:
                        raise
                    stack.close()
                    engine = None
                    unnamed = RobotError(f"against {name}, {error}")
                    on_failure(error if isinstance(error, RobotError) else unnamed)
        return rows

    def _battle(
        self, engine: Engine, name: str, number: int, on_round: Callable[[], None]
    ) -> Battle:
        rival, seed = self.rivals[name], self.seed + number
        battle = play_battle(
            engine,
            Robot(self.bot, 2 * seed),
            rival if isinstance(rival, JavaRobot) else Robot(rival, 2 * seed + 1),
            Battle(self.rounds, self.size, seed, recorded=bool(self.files)),
            on_round,
        )
        if self.files:
            write_recording(self.files[name][number], battle.recording())
            battle.courses.clear()
        return battle


def _folder(name: str | Path) -> Path:
    folder = Path(name).expanduser()
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder of robot jars")
    return folder


def _summarise(name: str, battles: Sequence[Battle]) -> EngineSummary:
    faults = [fault for battle in battles for fault in battle.faults.values()]
    ticks = sum(battle.ticks for battle in battles)
    return EngineSummary(
        **vars(summarise(name, [battle.result() for battle in battles])),
        skipped_turns=sum(battle.skipped_turns.item(0) for battle in battles),
        enemy_skipped_turns=sum(battle.skipped_turns.item(1) for battle in battles),
        enemy_faults=len(faults),
        first_enemy_fault=faults[0] if faults else None,
        ticks=ticks,
        ticks_per_second=ticks / sum(battle.seconds for battle in battles),
    )
