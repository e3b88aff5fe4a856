"""Record SimpleBot's demonstrations, clone its behaviour, then fine-tune the clone with PPO."""

from pathlib import Path

import numpy as np
import torch
import typer
from stable_baselines3 import PPO

from retro_env.agents import ReferencePolicy
from retro_env.sb3 import make_vec_env
from retro_env.training import evaluate, export
from retro_env.training.files import require_new
from retro_env.training.rl.fast.policy import FastPolicy

ENVS, BATCH = 128, 512


def record(steps: int) -> tuple[torch.Tensor, torch.Tensor]:
    """SimpleBot's observations and actions against the default opponent."""
    env = make_vec_env("RetroDuel-v0", ENVS, seed=0)
    expert = ReferencePolicy("simplebot", env)
    observations, actions = [env.reset()], []
    for _ in range(steps // ENVS):
        actions.append(expert.predict(observations[-1])[0])
        observations.append(env.step(actions[-1])[0])
    return torch.tensor(np.concatenate(observations[:-1])), torch.tensor(np.concatenate(actions))


def clone(model: PPO, observations: torch.Tensor, actions: torch.Tensor, epochs: int) -> None:
    optimizer = torch.optim.Adam(model.policy.parameters(), lr=5e-3, fused=True)
    for _ in range(epochs):
        for rows in torch.randperm(len(actions)).split(BATCH):
            _, log_probs, _ = model.policy.evaluate_actions(observations[rows], actions[rows])
            optimizer.zero_grad()
            (-log_probs.mean()).backward()
            optimizer.step()


def report(name: str, model: PPO, path: Path, battles: int) -> None:
    (row,) = evaluate(export(model, path, sample=True), battles=battles)
    print(f"{name}: score share {row.score_share:.1%}, win rate {row.win_rate:.1%}")


def main(
    out: Path = Path("runs/imitation"),
    demonstrations: int = 500_000,
    epochs: int = 4,
    steps: int = 2_000_000,
    battles: int = 20,
) -> None:
    require_new(out, "choose another --out")
    torch.set_num_threads(1)
    env = make_vec_env("RetroDuel-v0", ENVS)
    model = PPO(
        FastPolicy, env, 5e-4, n_steps=128, batch_size=2048, n_epochs=2, seed=1, device="cpu"
    )

    clone(model, *record(demonstrations), epochs)
    report("clone", model, out / "clone.npz", battles)
    model.learn(steps)
    report("fine-tuned", model, out / "policy.npz", battles)


if __name__ == "__main__":
    typer.run(main)
