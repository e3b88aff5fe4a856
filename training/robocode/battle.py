"""One battle in the engine: answering its percepts, and gathering what it reports."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from retro_env.jit.records import Array, address
from retro_env.sim.duel import Command
from retro_env.sim.percept import Percept
from retro_env.training.evaluation.results import BattleResult
from retro_env.training.robocode.cores import one_core
from retro_env.training.robocode.engine import PROXY, Engine
from retro_env.training.robocode.percepts import perceive
from retro_env.training.robocode.referee import Referee
from retro_env.training.robocode.robots import PackedRobot
from retro_env.training.robocode.wire import COMMAND, SEAT, SHOT, TANK, Frame
from retro_env.training.wavesim.recording import Recording


class Driver(Protocol):
    """What drives a proxy, as `retro_env.Robot` does."""

    percept: Percept

    def act(self) -> Command: ...


class Round(NamedTuple):
    """What truly happened, from tick 0 to the first death."""

    tanks: Array  # two of TANK for each tick
    shots: Array  # of SHOT


@dataclass
class Battle:
    """Its settings, then what the engine reported. Pairs are ours, then the other robot's."""

    rounds: int
    size: tuple[int, int] = (800, 600)
    seed: int = 0
    recorded: bool = False  # whether `history` keeps every round, or only the latest
    stepped: bool = False  # by an environment, which gets each tick's STATE frame as `state`
    start: str = ""  # of the first round, as wire.py has it
    state: bytes = b""
    wins: int = 0
    ticks: int = 0
    seconds: float = 0.0  # inside rounds
    scores: Array = None
    shots: Array = field(default_factory=lambda: np.zeros(2, int))
    hits: Array = field(default_factory=lambda: np.zeros(2, int))
    skipped_turns: Array = field(default_factory=lambda: np.zeros(2, int))
    faults: Sequence[dict[int, str]] = ()  # of each robot, by round
    history: list[Round] = field(default_factory=list)

    def add_round(self, tanks: Array, shots: Array) -> None:
        self.wins += bool(tanks["alive"][-1, 0])
        self.ticks += len(tanks) - 1
        owners = shots["owner"].astype(int)
        self.shots += np.bincount(owners, minlength=2)
        self.hits += np.bincount(owners[shots["hit"] > 0], minlength=2)
        self.skipped_turns += tanks["skipped_turns"].sum(axis=0).astype(int)
        if not self.recorded:
            self.history.clear()
        self.history.append(Round(tanks, shots))

    def result(self) -> BattleResult:
        (shots, enemy_shots), (hits, enemy_hits) = self.shots.tolist(), self.hits.tolist()
        score, enemy_score = self.scores.tolist()
        return BattleResult(
            self.rounds, self.wins, score, enemy_score, shots, hits, enemy_shots, enemy_hits
        )

    def recording(self) -> Recording:
        rounds = [_rows(number, *each) for number, each in enumerate(self.history)]
        return Recording(self.size, *map(np.concatenate, zip(*rounds, strict=True)))


def _rows(number: int, tanks: Array, shots: Array) -> tuple[Array, ...]:
    """A round's part of each of a recording's arrays, which leave out the tick of the death."""
    count = len(tanks) - 1
    shot, hit = np.zeros((count, 2, 2)), np.zeros((count, 2), bool)
    fired = shots["tick"].astype(int), shots["owner"].astype(int)
    shot[fired], hit[fired] = np.column_stack([shots["power"], shots["heading"]]), shots["hit"]
    columns = [tanks[name][:count] for name in ("x", "y", "heading", "velocity", "energy")]
    return np.full(count, number), np.arange(count), np.stack(columns, axis=-1), shot, hit


def turns(
    engine: Engine,
    robots: Sequence[PackedRobot],
    percepts: Sequence[Percept],
    battle: Battle,
    on_round: Callable[[], None] = lambda: None,
) -> Iterator[int]:
    """Run `battle` and fill it in. There is one of `percepts` for each proxy among `robots`.

    Yields a proxy's number whenever its percept is new. `answer` it before going on.
    """
    referee, places = Referee(robots, engine.install.java_version), list(map(address, percepts))
    battle.faults = referee.faults
    for percept in percepts:
        percept.width, percept.height = battle.size
        percept.round = 0
    engine.start_battle(
        robots, battle.rounds, battle.size, battle.seed, battle.stepped, battle.start
    )
    while True:
        frame, payload = engine.receive()
        if frame == Frame.PERCEPT:
            proxy = int(SEAT.unpack_from(payload)[0])
            perceive(np.frombuffer(payload), places[proxy])
            yield proxy
        elif frame == Frame.STATE:
            battle.state = payload
        elif frame == Frame.TANKS:
            tanks, referee.live = np.frombuffer(payload, TANK).reshape(-1, 2), False
        elif frame == Frame.SHOTS:
            battle.add_round(tanks, np.frombuffer(payload, SHOT))
        elif frame == Frame.ROUND:
            battle.seconds += np.frombuffer(payload).item(1)
            referee.round, referee.live = referee.round + 1, True
            for percept in percepts:
                percept.round = referee.round
            on_round()
        elif frame == Frame.RESULT:
            referee.check_crashes(battle.rounds)
            battle.scores = np.frombuffer(payload)
            return
        else:
            referee.hear(frame, payload)


def answer(engine: Engine, command: Command) -> None:
    engine.send(Frame.COMMAND, COMMAND.pack(*command))


def play_battle(
    engine: Engine, ours: PackedRobot | Driver, theirs: PackedRobot | Driver, battle: Battle
) -> Battle:
    """Fill in `battle`. After an error the engine is in mid-battle, and of no further use."""
    robots = [side if isinstance(side, PackedRobot) else PROXY for side in (ours, theirs)]
    drivers = [side for side in (ours, theirs) if not isinstance(side, PackedRobot)]
    percepts = [driver.percept for driver in drivers]
    with one_core(engine.process.pid) as rebalance:
        for proxy in turns(engine, robots, percepts, battle, rebalance):
            answer(engine, drivers[proxy].act())
    return battle
