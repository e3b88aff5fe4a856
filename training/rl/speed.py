"""How fast PPO trains: stock Stable-Baselines3 and SBX beside ours."""

import time
from collections.abc import Callable
from typing import Any

import torch
from stable_baselines3 import PPO

from retro_env.sb3 import make_vec_env
from retro_env.training.rl.choices import make_config
from retro_env.training.rl.learners import make_model


def stock_twin(model: Any, env: Any, algorithm: Any = PPO) -> Any:
    """`PPO("MlpPolicy")` with the same layers, batch, epochs and other hyperparameters."""
    names = "n_steps batch_size n_epochs learning_rate gamma gae_lambda ent_coef seed device"
    options = {name: getattr(model, name) for name in names.split()}
    network = {"net_arch": model.policy.net_arch}
    return algorithm("MlpPolicy", env, policy_kwargs=network, **options)


def ppo_speeds(
    seconds: float = 5.0, clock: Callable[[], float] = time.perf_counter, peer: Any = PPO
) -> dict[str, float]:
    """Training steps/s of the "stock" `peer` and of our "fast" PPO, with `retro train`'s defaults.

    They take turns, a rollout and its update at a time, so that both meet the same machine.
    """
    config, threads = make_config(algo="ppo"), torch.get_num_threads()
    envs = [make_vec_env(config.env, config.hyperparameters.envs) for _ in range(2)]
    fast = make_model(config, envs[0], seed=0)
    models = {"stock": stock_twin(fast, envs[1], peer), "fast": fast}
    spent, turns = dict.fromkeys(models, 0.0), 0
    torch.set_num_threads(1)
    try:
        for model in models.values():
            model.learn(1)
        while sum(spent.values()) < seconds:
            turns += 1
            for name, model in models.items():
                start = clock()
                model.learn(1, reset_num_timesteps=False)
                spent[name] += clock() - start
    finally:
        torch.set_num_threads(threads)
    steps = fast.num_timesteps * turns / (turns + 1)
    return {name: steps / total for name, total in spent.items()}
