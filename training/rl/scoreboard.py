"""Recent scores against each opponent, and a reward whose gradient is that of score share."""

import numpy as np

from retro_env.arena.arena import COMPONENTS, Arena
from retro_env.jit.records import Array

MEMORY = 300  # episodes against an opponent, over which its scores fade
PRIOR = (100.0, 100.0, 1000.0, 1.0)  # one even round, so that the first real ones swing less
# Which side each of a step's gains goes to, on the scale of the "score" reward at an even share.
SIDES = 0.02 * np.array(
    [[1, 0] if name.endswith(("dealt", "won")) else [0, 1] for name in COMPONENTS]
)


class Scoreboard:
    """Running totals against each opponent, in which old episodes fade."""

    def __init__(self, opponents: int) -> None:
        # Our score, theirs, steps and episodes.
        self.totals = np.tile(PRIOR, (opponents, 1))

    def record(self, results: Array) -> None:
        for opponent, *totals in results[["opponent", "score", "enemy_score", "steps"]].tolist():
            self.totals[opponent] += np.array([*totals, 1]) - self.totals[opponent] / MEMORY

    @property
    def shares(self) -> Array:
        return self.totals[:, 0] / (self.totals[:, 0] + self.totals[:, 1])

    @property
    def lengths(self) -> Array:
        """The mean steps of an episode."""
        return self.totals[:, 2] / self.totals[:, 3]

    def share_rewards(self, arena: Arena, dones: Array) -> Array:
        """At a share of 90%, a point conceded costs as much as nine points scored gain."""
        seated = arena.seats[1].minds.columns["program"].ravel()[: arena.duels]
        shares = self.shares[np.where(dones, arena.results["opponent"], seated)]
        own, enemy = (arena.components @ SIDES).T
        return (1 - shares) * own - shares * enemy
