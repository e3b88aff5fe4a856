"""Recent scores against each opponent, and a reward whose gradient is that of score share."""

import numpy as np

from retro_env.arena.arena import GAINS, Arena
from retro_env.jit.records import Array

MEMORY = 300  # episodes against an opponent, over which its scores fade
FIRST_SCORE = 100.0  # each side's, so that the first episodes do not swing the share
# Which side each of a step's gains goes to, on the scale of the "score" reward at an even share.
SIDES = 0.02 * np.array([[1, 0] if name.endswith(("dealt", "won")) else [0, 1] for name in GAINS])


class Scoreboard:
    def __init__(self, opponents: int) -> None:
        self.scores = np.full((opponents, 2), FIRST_SCORE)  # ours and theirs

    def record(self, results: Array) -> None:
        for opponent, own, enemy in results[["opponent", "score", "enemy_score"]].tolist():
            self.scores[opponent] += np.array([own, enemy]) - self.scores[opponent] / MEMORY

    @property
    def shares(self) -> Array:
        return self.scores[:, 0] / self.scores.sum(1)

    def share_rewards(self, arena: Arena, dones: Array) -> Array:
        """At a share of 90%, a point conceded costs as much as nine points scored gain."""
        seated = arena.rosters[1].minds.columns["program"].ravel()[: arena.duels]
        shares = self.shares[np.where(dones, arena.results["opponent"], seated)]
        own, enemy = (arena.gains @ SIDES).T
        return (1 - shares) * own - shares * enemy
