"""sb3-contrib's RecurrentPPO, whose memory lasts for a whole battle, exported to run compiled."""

from pathlib import Path

import typer
from sb3_contrib import RecurrentPPO

from retro_env.sb3 import make_vec_env
from retro_env.training import evaluate, export


def main(steps: int = 200_000, out: Path = Path("runs/recurrent.npz"), battles: int = 8) -> None:
    # An episode is a battle, so the LSTM's state is kept for as long as the opponent learns.
    settings = {"opponent": "orbiter+knn", "episode": "battle", "rounds": 5, "frame_skip": 8}
    env = make_vec_env("RetroDuel-v0", 32, seed=0, **settings)
    network = {"lstm_hidden_size": 64, "net_arch": [64]}
    model = RecurrentPPO(
        "MlpLstmPolicy", env, 1e-3, n_steps=32, batch_size=512, n_epochs=3, policy_kwargs=network
    )
    model.learn(steps)

    for name, player in (("torch", model), ("compiled", export(model, out))):
        (row,) = evaluate(player, battles=battles, rounds=5)
        print(f"{name}: score share {row.score_share:.1%}")


if __name__ == "__main__":
    typer.run(main)
