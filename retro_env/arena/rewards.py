"""The terms that a reward can weigh, and the named rewards."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

from retro_env.control.names import choose
from retro_env.jit.records import Record, new

# Each field of RewardTerms, and what it is called for the agent and for its enemy.
PAIRS = {
    "damage": ("damage_dealt", "damage_taken"),
    "bonus": ("bonus_won", "bonus_lost"),
    "hits": ("hits", "enemy_hits"),
    "wins": ("wins", "losses"),
    "shots": ("shots", "enemy_shots"),
    "wall_hits": ("wall_hits", "enemy_wall_hits"),
    "rams": ("rams", "enemy_rams"),
    "energy": ("energy", "enemy_energy"),
}
TERMS = (*(name for pair in PAIRS.values() for name in pair), "outcome")
FREQUENT = ("shots", "wall_hits", "rams", "energy")  # these change in steps where no score does
REWARDS: dict[str, dict[str, float]] = {
    "score": {"damage_dealt": 0.01, "bonus_won": 0.01, "damage_taken": -0.01, "bonus_lost": -0.01},
    "sparse": {"wins": 1.0, "losses": -1.0},
    "hits": {"hits": 1.0},
    "hits-taken": {"enemy_hits": -1.0},
}
MAX_WEIGHT = 1e12


class RewardWeights(Record):
    """Of one side's RewardTerms."""

    damage: float
    bonus: float
    hits: float
    wins: float
    shots: float
    wall_hits: float
    rams: float
    energy: float


def checked_reward(reward: Any) -> str | dict[str, float]:
    """The name of a reward, or the weights of named terms."""
    if not isinstance(reward, Mapping):
        return choose("reward", reward, REWARDS)
    weights = {choose("reward term", name, TERMS): weight for name, weight in reward.items()}
    if not reward or len(weights) < len(reward):
        raise ValueError(f"reward must name one or more of {', '.join(TERMS)}, each once.")
    for name, weight in weights.items():
        if not isinstance(weight, numbers.Real) or not math.fabs(weight) <= MAX_WEIGHT:
            raise ValueError(f"The weight of {name} must be a finite number; got {weight!r}.")
    return {name: float(weight) for name, weight in weights.items()}


def reward_fields(weights: Mapping[str, float]) -> dict[str, Any]:
    """The weights of named terms, as fields of a BatchState."""
    own, enemy = (
        new(RewardWeights, **{field: weights.get(pair[side], 0) for field, pair in PAIRS.items()})
        for side in range(2)
    )
    return {
        "own_weights": own,
        "enemy_weights": enemy,
        "outcome_weight": weights.get("outcome", 0),
        "frequent_rewards": any(weights.get(name) for field in FREQUENT for name in PAIRS[field]),
    }
