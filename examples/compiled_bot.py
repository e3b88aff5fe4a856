"""A movement and a gun that are compiled into the step, and mix with every other."""

import retro_env
from retro_env import Gun, Mind, Part, Record, Sight
from retro_env.control.aiming import aim_at
from retro_env.control.steering import approach_for, keep_orbit
from retro_env.sight.state import wave_of


def flincher(sight: Sight, mind: Mind) -> None:
    """Orbits at 450 px, and reverses whenever it is hit."""
    direction = 1.0 if sight.own.hits % 2 else -1.0
    keep_orbit(mind, direction, approach_for(sight.distance, 450.0))


class Average(Record):
    """A part's memory, which is zeroed before each battle."""

    guess_factor: float


def averager(sight: Sight, mind: Mind, average: Average) -> None:
    """Fires at the enemy's average GuessFactor."""
    current = wave_of(sight.enemy, sight.percept.tick).guess_factor
    average.guess_factor += 0.01 * (current - average.guess_factor)
    aim_at(sight, mind, average.guess_factor)


retro_env.register_movement("flincher", Part(flincher))
retro_env.register_gun("averager", Gun(Part(averager), power=1.9))

if __name__ == "__main__":
    battles = retro_env.play_battles("flincher+averager", "walls+head-on", seeds=range(8))
    print(f"{battles.wins.sum()} rounds won, and {battles.losses.sum()} lost")
