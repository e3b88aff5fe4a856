"""How fast real Robocode runs, as the yardstick of `retro bench`."""

from pathlib import Path

import numpy as np

from retro_env.training.robocode.engine import Engine, EngineError, launch
from retro_env.training.robocode.install import find_install
from retro_env.training.robocode.robots import PackedRobot, RobotIndex
from retro_env.training.robocode.wire import Frame


def ticks_per_second(
    home: str | Path | None = None, warm_up: int = 4, battles: int = 5, rounds: int = 35
) -> float:
    """sample.Crazy against sample.Walls, on one core, counting only the time inside rounds.

    This is the median of `battles` battles, after `warm_up` more for the JIT compiler. Raises
    `NotInstalledError`, a FileNotFoundError, without Java or Robocode.
    """
    install = find_install(home)
    index = RobotIndex([install.robots])
    robots = [index.find(name).packed() for name in ("sample.Crazy", "sample.Walls")]
    with launch(install, timing=True) as engine:
        rates = [_time_battle(engine, robots, rounds, seed) for seed in range(warm_up + battles)]
    return float(np.median(rates[warm_up:]))


def _time_battle(engine: Engine, robots: list[PackedRobot], rounds: int, seed: int) -> float:
    engine.start_battle(robots, rounds, seed=seed)
    totals = np.zeros(2)
    while True:
        frame, payload = engine.receive()
        if frame == Frame.ROUND:
            totals += np.frombuffer(payload)
        elif frame == Frame.FAILED:
            raise EngineError(f"the sample robots could not be timed: {payload.decode()}")
        elif frame == Frame.RESULT:
            ticks, seconds = totals
            return float(ticks / seconds)
