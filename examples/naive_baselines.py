"""What a score is worth: the random policy and the best constant action on the same battles."""

from typing import Any

import gymnasium as gym
import numpy as np
import typer

from retro_env.training import evaluate
from retro_env.training.cli.output import print_summaries


class Random:
    def __init__(self, space: gym.Space) -> None:
        self.action_space = space
        space.seed(0)

    def predict(self, observations: np.ndarray, **_: Any) -> tuple[np.ndarray, None]:
        return np.array([self.action_space.sample() for _ in observations]), None


class Constant:
    def __init__(self, action: np.ndarray) -> None:
        self.action = action

    def predict(self, observations: np.ndarray, **_: Any) -> tuple[np.ndarray, None]:
        return np.tile(self.action, (len(observations), 1)), None


def best_constant(choices: np.ndarray, steps: int) -> np.ndarray:
    """Every tactical action plays in an env of its own; the highest win rate is the best."""
    actions = np.array(list(np.ndindex(*choices)))
    env = gym.make_vec("RetroDuel-v0", len(actions))
    env.reset(seed=1)
    wins, rounds = np.zeros((2, len(actions)))
    for _ in range(steps):
        _, _, terminated, truncated, info = env.step(actions)
        wins += info.get("outcome", 0) > 0
        rounds += terminated | truncated
    return actions[np.argmax(wins / (rounds + 1))]


def main(steps: int = 40_000, battles: int = 20) -> None:
    space: Any = gym.make("RetroDuel-v0").action_space
    print_summaries(evaluate(Random(space), battles=battles), "random")
    action = best_constant(space.nvec, steps)
    print_summaries(evaluate(Constant(action), battles=battles), f"constant {action}")


if __name__ == "__main__":
    typer.run(main)
