"""The benchmark's rows, each with the row that it is measured against."""

import functools
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from retro_env.control.names import choose
from retro_env.training.bench import features, timing
from retro_env.training.evolution.speed import genomes_per_second
from retro_env.training.robocode.install import NotInstalledError
from retro_env.training.robocode.speed import ticks_per_second
from retro_env.training.wavesim.speed import shots_per_second

PLAYED_ENVS = 32  # a policy's rounds are long, and it plays them twice


class Row(NamedTuple):
    what: str
    measure: Callable[[], float]
    against: str | None = None
    unit: str = "steps"


@dataclass(frozen=True)
class Timing:
    """`per_second` is None for a peer that is not installed, and `ratio` is then None too."""

    name: str
    what: str
    per_second: float | None
    unit: str
    against: str | None
    ratio: float | None


def rows(seconds: float, rounds: int, home: Path | None) -> dict[str, Row]:
    def vector(what: str, against: str | None = "vector", **settings: object) -> Row:
        return Row(what, functools.partial(timing.vector, seconds, **settings), against)  # type: ignore[arg-type]

    def battles(opponent: str) -> Row:
        measure = functools.partial(timing.whole_battles, opponent, rounds)
        return Row(f"against {opponent}, whole battles", measure, "robocode")

    def played(attributes: str) -> Row:
        arguments = "ppo-duelist", "simplebot", rounds, PLAYED_ENVS, attributes
        what = f"ppo-duelist's play against simplebot, {PLAYED_ENVS} envs, {attributes} attributes"
        return Row(what, functools.partial(timing.played_battles, *arguments), "robocode")

    @functools.cache
    def ppo() -> dict[str, float]:
        from retro_env.training.rl.speed import ppo_speeds

        return ppo_speeds(4 * seconds)

    def sbx() -> float:
        from retro_env.training.rl.speed import ppo_speeds

        return ppo_speeds(4 * seconds, peer=pkgutil.resolve_name("sbx:PPO"))["stock"]

    def real_env(seconds: float) -> float:
        return timing.single(seconds, "RetroRobocode-v0", home=home)

    def feature(what: str, measure: Callable[[float], float], against: str = "vector") -> Row:
        return Row(what, functools.partial(measure, seconds), against)

    return {
        "robocode": Row(
            "Robocode: Crazy against Walls", lambda: ticks_per_second(home), unit="ticks"
        ),
        "vector": vector("vector env, 256 envs", "robocode"),
        "simplebot": battles("simplebot"),
        "long-rounds": played("targeting"),
        "adaptive": played("adaptive"),
        "rumble": battles("rumble"),
        "champion": battles("champion"),
        "grandmaster": battles("grandmaster")._replace(against="champion"),
        "ppo-raw": battles("ppo-raw"),
        "ppo-duelist": battles("ppo-duelist"),
        "cartpole": Row("gym.make: CartPole-v1", lambda: timing.single(seconds, "CartPole-v1")),
        "single": Row("gym.make: RetroDuel-v0", lambda: timing.single(seconds), "cartpole"),
        "pettingzoo": Row("PettingZoo", lambda: timing.pettingzoo(seconds), "single"),
        "render": Row("gym.make, with frames", lambda: timing.single(seconds, rendered=True)),
        "sb3": Row("SB3 VecEnv, 256 envs", lambda: timing.sb3(seconds), "vector"),
        "1024-envs": vector("1,024 envs", envs=1024),
        "threads": vector("1,024 envs, 2 threads", "1024-envs", envs=1024, num_threads=2),
        "16-envs": vector("16 envs", envs=16),
        "4096-envs": vector("4,096 envs", envs=4096),
        "raw": vector("raw actions", actions="raw"),
        "large-field": vector("a 1,600 by 1,200 field", width=1600, height=1200),
        "self-play": vector("self-play, 256 rows", opponent="self"),
        "reward-terms": vector("a reward of weighted terms", reward={"hits": 1, "wall_hits": -0.1}),
        "drawn-fields": vector("a field drawn for each battle", width=(600, 1200)),
        "own-attribute": feature("a registered attribute", features.own_attribute),
        "torch-opponent": feature("against a GRU in torch", features.torch_opponent),
        "gru-opponent": feature("against that GRU, exported", features.exported_opponent),
        "python-bot": feature("against a bot in plain Python", features.python_opponent),
        "real-env": feature("gym.make: RetroRobocode-v0", real_env, "robocode"),
        "eval": Row("retro eval simplebot", lambda: timing.evaluation(rounds), "robocode", "ticks"),
        "wavesim": Row(
            "WaveSim, perceptual gun", lambda: shots_per_second(seconds=seconds), unit="shots"
        ),
        "evolution": Row("evolution", lambda: genomes_per_second(seconds), unit="genomes"),
        "stock-ppo": Row("training with stock PPO", lambda: ppo()["stock"]),
        "fast-ppo": Row("training with retro train's PPO", lambda: ppo()["fast"], "stock-ppo"),
        "sbx-ppo": Row("training with SBX's PPO, on all cores", sbx, "fast-ppo"),
    }


def with_peers(table: dict[str, Row], names: Sequence[str]) -> list[str]:
    """The rows named, or all, and those they are measured against; in the table's order."""
    wanted = {choose("row", name, table) for name in names} or set(table)
    return [name for name in table if name in wanted or name in {table[n].against for n in wanted}]


def measure(table: dict[str, Row], names: Sequence[str], optional: bool = True) -> Iterator[Timing]:
    """SBX is left out where it is not installed, and so is Robocode if it is `optional`."""
    speeds: dict[str | None, float | None] = {}
    for name in names:
        row = table[name]
        try:
            speed = speeds[name] = row.measure()
        except NotInstalledError:
            if not optional:
                raise
            speed = None
        except ModuleNotFoundError as error:
            if error.name != "sbx":
                raise
            speed = None
        peer = speeds.get(row.against)
        yield Timing(name, row.what, speed, row.unit, row.against, speed and peer and speed / peer)
