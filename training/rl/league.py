"""Opponents for league play: baselines and past selves, drawn the more often the better they do."""

from collections.abc import Sequence

import numpy as np

from retro_env.agents.policies.pilot import bot_of, install_weights
from retro_env.agents.policies.policy import Policy
from retro_env.control.resolver import BotSpec
from retro_env.jit.records import Array
from retro_env.training.rl.scoreboard import Scoreboard

SNAPSHOTS = 4  # the latest are kept
SNAPSHOT_EVERY = 0.1  # of a run
SELF_WEIGHT = 0.25  # of all snapshots together; more breeds a specialist in outlasting itself
MAX_SELF_STEPS = 1 / 3  # their share of all steps, which matters when the baselines are few
MIN_WEIGHT = 0.02  # so that the policy does not forget an opponent that it has mastered


class League:
    """`blank` is any policy of the learner's shape. The snapshots' seats follow the baselines'."""

    def __init__(self, baselines: Sequence[BotSpec], blank: Policy) -> None:
        self._seats = [bot_of(blank) for _ in range(SNAPSHOTS)]
        self._first_seat = len(baselines)
        self.opponents = [*baselines, *self._seats]
        self.snapshots: dict[int, Policy] = {}  # by their number in the run

    def add_snapshot(self, number: int, policy: Policy) -> None:
        """It takes the oldest one's seat, even in the battles now under way."""
        seat = number % SNAPSHOTS
        pilot = self._seats[seat].pilot
        assert pilot is not None
        install_weights(pilot.parameters, policy)
        self.snapshots = {n: kept for n, kept in self.snapshots.items() if n % SNAPSHOTS != seat}
        self.snapshots[number] = policy

    def weights(self, scoreboard: Scoreboard) -> Array:
        """Each opponent gets steps in proportion to its score share against us."""
        steps = 1 - scoreboard.shares + MIN_WEIGHT
        baselines, snapshots = np.split(steps, [self._first_seat])
        seated = np.isin(range(SNAPSHOTS), [number % SNAPSHOTS for number in self.snapshots])
        snapshots *= SELF_WEIGHT * seated / max(seated.sum(), 1)
        most = baselines.sum() * MAX_SELF_STEPS / (1 - MAX_SELF_STEPS)
        snapshots *= most / max(snapshots.sum(), most)
        return steps / scoreboard.lengths
