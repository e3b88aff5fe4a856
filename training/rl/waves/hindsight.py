"""The turn of the gun that would have hit, for each step of a rollout."""

from collections.abc import Sequence

import numpy as np

from retro_env.jit.decorators import entry
from retro_env.jit.records import Array
from retro_env.sim.rules import HALF_TANK
from retro_env.spaces.attributes import ATTRIBUTES

NEEDED = (
    *("own_x", "own_y", "enemy_x", "enemy_y", "field_width", "field_height"),
    *("gun_bearing", "distance", "enemy_flight_time"),
)


@entry
def _follow_waves(own: Array, enemy: Array, speeds: Array, starts: Array, found: Array) -> None:
    """Where a wave that is fired after each step finds the enemy, as seen from its start.

    Places are complex numbers. It stays 0 if the round or the rollout ends first.
    """
    steps, envs = speeds.shape
    for env in range(envs):
        for step in range(steps - 1):
            origin, last_gap = own[step + 1, env], 0.0
            for later in range(step + 1, steps):
                if starts[later, env]:
                    break
                place = enemy[later, env] - origin
                gap = abs(place) - speeds[step, env] * (later - step - 1)
                if gap < 0.0:
                    moved = enemy[later, env] - enemy[later - 1, env]
                    found[step, env] = place + moved * (gap / (last_gap - gap))
                    break
                last_gap = gap


def hitting_turns(
    observations: Array, names: Sequence[str], starts: Array, frame_skip: int
) -> tuple[Array, Array]:
    """In radians: each step's best turn, and by how much it may be off. That is 0 if unknown.

    The arrays have a row for each step and a column for each env. `starts` marks new episodes.
    """
    value = {name: observations[..., names.index(name)] * ATTRIBUTES[name].size for name in NEEDED}
    # With north as the real axis, an angle is a heading.
    own, enemy = (
        value[f"{tank}_y"] * value["field_height"] + 1j * value[f"{tank}_x"] * value["field_width"]
        for tank in ("own", "enemy")
    )
    speeds, found = frame_skip * value["distance"] / value["enemy_flight_time"], np.zeros_like(own)
    _follow_waves(own, enemy, speeds, starts, found)
    leads = np.angle(found * np.conj(enemy - own))
    return value["gun_bearing"] + leads, np.arctan2(HALF_TANK * (found != 0), abs(found))
