import numpy as np
import pytest

from retro_env import Bot, Gun, Mind, Part, Sight
from retro_env.control.resolver import find_gun, find_movement
from retro_env.jit.random import uniform


def crasher(sight: Sight, mind: Mind):
    """Hits walls at every speed."""
    mind.command.turn = 0.05
    if uniform(mind.random) < 0.05:
        mind.command.distance = 2000.0 * uniform(mind.random) - 1000.0
        mind.command.max_speed = 10.0 * uniform(mind.random)


def any_power(sight: Sight, mind: Mind):
    mind.shot.power = 3.2 * uniform(mind.random) ** 2


def rare_tenths(sight: Sight, mind: Mind):
    """Too little to keep off the inactivity drain, and just as much as it takes."""
    mind.shot.power = 0.1 * (uniform(mind.random) < 0.03)


def enemies():
    aim = find_gun("random").aim
    return {
        "walls": ("surfer+random", Bot(Part(crasher), Gun(aim, Part(any_power)))),
        "rams": ("surfer+knn", Bot(find_movement("rammer"), Gun(aim, Part(any_power)))),
        "inactivity": ("surfer", Bot(Part(crasher), Gun(aim, Part(rare_tenths)))),
        "surfer": ("simplebot", "simplebot"),
    }


@pytest.mark.parametrize("case", ["walls", "rams", "inactivity", "surfer"])
def test_shots_are_detected_in_their_tick(case, spectate):
    rows = []
    for arena in spectate(*enemies()[case], ticks=3000, duels=32):
        world, sight = arena.envs.columns["world"], arena.seats[0].sights.columns
        live = (world["tick"] > 0) & ~arena.envs.columns["over"]
        rows.append(np.array([world["tanks"]["shots"][..., 1], sight["own"]["shots"], live]))
    true, seen, live = np.array(rows).swapaxes(0, 1)
    fired, detected = ((np.diff(count, axis=0) > 0) & (live[1:] > 0) for count in (true, seen))
    right = (fired & detected).sum()
    precision, recall = right / detected.sum(), right / fired.sum()
    print(f"{case}: {fired.sum()} shots, precision {precision:.4f}, recall {recall:.4f}")
    assert fired.sum() > 1000
    assert min(precision, recall) >= 0.99


def test_every_bullet_on_its_way_to_us_lies_on_a_wave(spectate):
    errors = []
    for arena in spectate("surfer+head-on", "orbiter+head-on", ticks=400, duels=2):
        world, sight = arena.envs[1].world, arena.seats[0].sights[1]
        me, waves = sight.percept.me, sight.incoming[: sight.incoming_count]
        for b in world.bullets[: world.bullet_count * (not arena.envs[1].over)]:
            if b.owner == 1 and (me.x - b.x) * b.step_x + (me.y - b.y) * b.step_y > 50 * 14:
                radii = waves["speed"] * (world.tick - waves["tick"] - 1)
                errors.append(min(abs(np.hypot(waves["x"] - b.x, waves["y"] - b.y) - radii)))
    assert len(errors) > 200 and max(errors) < 0.01
