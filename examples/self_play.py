"""Self-play in a batch: one PPO drives both tanks of every duel, and learns from both."""

import typer
from stable_baselines3 import PPO

from retro_env.sb3 import make_vec_env
from retro_env.training import evaluate


def main(steps: int = 1_000_000, battles: int = 8) -> None:
    # Rows 0 and 1 are the two tanks of the first duel, rows 2 and 3 of the second, and so on.
    env = make_vec_env("RetroDuel-v0", 256, seed=0, opponent="self", frame_skip=4)
    model = PPO("MlpPolicy", env, 2e-3, n_steps=32, batch_size=1024, n_epochs=2, seed=0)
    model.learn(steps)

    # Against itself it always scores about half, so measure it against others.
    for row in evaluate(model, ["walls+head-on", "orbiter+linear"], battles, deterministic=False):
        print(f"{row.opponent}: score share {row.score_share:.1%}")


if __name__ == "__main__":
    typer.run(main)
