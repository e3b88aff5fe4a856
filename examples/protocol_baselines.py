"""Train Stable-Baselines3's own PPO and RecurrentPPO, as `retro protocol` publishes them.

python examples/protocol_baselines.py runs
retro protocol runs/PPO runs/RecurrentPPO --plot curves.png
"""

import sys
from pathlib import Path

import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO

from retro_env.sb3 import make_vec_env
from retro_env.training import export

FRAME_SKIP, ROLLOUT, SEEDS, EVALUATIONS = 4, 4096, 3, 4
# SB3's own batches of 64 and ten epochs would take hours here.
OPTIONS = {
    "batch_size": 1024,
    "n_epochs": 3,
    "learning_rate": 1e-3,
    "gamma": 0.98,
    "ent_coef": 0.01,
}
# Each one's policy, network and number of envs. An LSTM trains faster on more, shorter sequences.
ALGORITHMS = {
    PPO: ("MlpPolicy", {}, 64),
    RecurrentPPO: ("MlpLstmPolicy", {"lstm_hidden_size": 64}, 256),
}


def main(folder: Path, ticks: int = 4_000_000) -> None:
    torch.set_num_threads(1)
    for algorithm, (policy, network, envs) in ALGORITHMS.items():
        for seed in range(SEEDS):
            env = make_vec_env("RetroDuel-v0", envs, opponent="rumble", frame_skip=FRAME_SKIP)
            # Env i takes seed + i, so neighbouring seeds would share most of their battles.
            options = OPTIONS | {"seed": seed * envs, "n_steps": ROLLOUT // envs}
            model = algorithm(policy, env, policy_kwargs=network, **options)
            for part in range(1, EVALUATIONS + 1):
                goal = ticks * part // (EVALUATIONS * FRAME_SKIP)
                model.learn(goal - model.num_timesteps, reset_num_timesteps=False)
                name = f"{algorithm.__name__}/seed-{seed}/{model.num_timesteps}.npz"
                export(model, folder / name, sample=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
