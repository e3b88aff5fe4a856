"""A movement and a gun that are compiled into the step, and mix with every other."""

from retro_env import play_battles
from retro_env.bots import (
    Gun,
    Mind,
    Part,
    Record,
    Sight,
    aim_at,
    approach_for,
    keep_orbit,
    new,
    register_gun,
    register_movement,
    wave_of,
)


def flincher(sight: Sight, mind: Mind) -> None:
    """Orbits at 450 px, and reverses whenever it is hit."""
    direction = 1.0 if sight.own.hits % 2 else -1.0
    keep_orbit(mind, direction, approach_for(sight.distance, 450.0))


class Average(Record):
    """A part's memory, which is zeroed before each battle."""

    guess_factor: float


class Tuning(Record):
    """Its parameters, which all duels share."""

    rate: float


def averager(sight: Sight, mind: Mind, average: Average, tuning: Tuning) -> None:
    """Fires at the enemy's average GuessFactor."""
    current = wave_of(sight.enemy, sight.percept.tick).guess_factor
    average.guess_factor += tuning.rate * (current - average.guess_factor)
    aim_at(sight, mind, average.guess_factor)


register_movement("flincher", Part(flincher))
register_gun("averager", Gun(Part(averager, new(Tuning, rate=0.01)), power=1.9))

if __name__ == "__main__":
    battles = play_battles("flincher+averager", "walls+head-on", seeds=range(8))
    print(f"{battles.wins.sum()} rounds won, and {battles.losses.sum()} lost")
