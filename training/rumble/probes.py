"""What a few probe players measure of an opponent: of a real robot, or of a member."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from retro_env import play_battles
from retro_env.agents.rumble import TRAINING_SEEDS, bot_of
from retro_env.agents.rumble.mix import Mix
from retro_env.jit.records import Array
from retro_env.training.robocode.contest import Contest

HERE = Path(__file__).parent
MEASUREMENTS = HERE / "robots.csv"
# Two scripted and two trained players, from weak to strong. The short run is `retro train` for
# 7 M steps against `orbiter+linear`, and is kept as a file because training's defaults may change.
PROBES = {
    "ppo-raw": "ppo-raw",
    "short-run": str(HERE / "short-run.npz"),
    "orbiter+linear": "orbiter+linear",
    "simplebot": "simplebot",
}
FIGURES = ("score_share", "win_rate", "hit_rate", "enemy_hit_rate", "ticks")
# Robots differ far more than one robot's battles do, so many short battles beat few long ones.
ROUNDS = 10


def measure_robots(folder: Path, out: Path) -> None:
    """Play each probe against every robot in a folder, in the real engine, and write a table."""
    with out.open("x", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["robot", "probe", *FIGURES])
        for probe, player in PROBES.items():
            contest = Contest(player, folders=[folder], rounds=ROUNDS, battles=1)
            for row in contest.play(on_failure=print):
                figures = [round(getattr(row, name), 4) for name in FIGURES]
                table.writerow([row.opponent, probe, *figures])


def read_robots(path: Path = MEASUREMENTS) -> Array:
    """`[robot, probe, figure]`, for the robots that every probe could play."""
    robots: dict[str, dict[str, list[float]]] = {}
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            robots.setdefault(row["robot"], {})[row["probe"]] = [float(row[f]) for f in FIGURES]
    whole = [rows for rows in robots.values() if rows.keys() >= PROBES.keys()]
    if len(whole) < 2:
        raise ValueError(f"{path} needs two or more robots that met all of {', '.join(PROBES)}.")
    return np.array([[rows[probe] for probe in PROBES] for rows in whole])


def measure_members(mix: Mix, battle_seeds: Sequence[int]) -> Array:
    """`[member, probe, figure]` in the simulator. A battle's seed decides who is met in it."""
    opponent, columns = bot_of(TRAINING_SEEDS, mix), []
    for player in PROBES.values():
        battles = play_battles(player, opponent, battle_seeds, rounds=ROUNDS)
        figures = (
            battles.score / np.maximum(battles.score + battles.enemy_score, 1),
            battles.wins / ROUNDS,
            battles.hits / np.maximum(battles.shots, 1),
            battles.enemy_hits / np.maximum(battles.enemy_shots, 1),
            battles.ticks,
        )
        columns.append(np.stack(figures, axis=-1))
    return np.stack(columns, axis=1)
