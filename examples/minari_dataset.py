"""A Minari dataset of SimpleBot's play, for offline RL."""

import gymnasium as gym
import minari
import typer

from retro_env.agents import ReferencePolicy


def main(name: str = "retro/simplebot-v0", battles: int = 4, rounds: int = 35) -> None:
    env = minari.DataCollector(gym.make("RetroDuel-v0", opponent="orbiter+knn", rounds=rounds))
    expert = ReferencePolicy("simplebot", env)
    hits = shots = 0
    for battle in range(battles):
        for round_ in range(rounds):
            # A seed starts a new battle, in which both bots have learned nothing. Minari would
            # seed every reset, so tell it not to, and seed only each battle's first round.
            seed = battle if round_ == 0 else None
            observation, _ = env.reset(seed=seed, options={"minari_autoseed": False})
            over = False
            while not over:
                action, _ = expert.predict(observation)
                observation, _, terminated, truncated, info = env.step(action)
                over = terminated or truncated
            hits, shots = hits + info["hits"], shots + info["shots"]

    dataset = env.create_dataset(
        name,
        algorithm_name="SimpleBot",
        description=f"SimpleBot against orbiter+knn. Each {rounds} episodes are one battle.",
    )
    print(f"{dataset.total_episodes} episodes, in which SimpleBot hit {hits / shots:.1%}")


if __name__ == "__main__":
    typer.run(main)
