"""A config's Stable-Baselines3 model."""

from typing import Any

from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecEnv

from retro_env.training.rl.config import RunConfig
from retro_env.training.rl.duel_policy import DuelPolicy
from retro_env.training.rl.fast.buffer import FastBuffer
from retro_env.training.rl.fast.policy import FastPolicy

RAW_LOG_STD = -1.5  # the usual deviation of 1 would swing the gun 30 degrees a tick
FINAL_RATE = 0.05  # of the first learning rate
EXPLORING, FINAL_EXPLORATION = 0.2, 0.03  # DQN's random actions fall over this share of a run
TARGET_UPDATES = 100  # DQN's gradient steps between copies to its target network


def make_model(config: RunConfig, env: VecEnv, seed: int) -> BaseAlgorithm:
    options: dict[str, Any] = config.hyperparameters.model_dump(exclude_none=True, exclude={"envs"})
    network = {"net_arch": options.pop("layers")}
    options |= {"env": env, "seed": seed, "device": "cpu", "policy_kwargs": network}
    if config.algo == "ppo":
        tactical = config.env_settings.actions == "tactical"
        if tactical:
            network |= {"settings": config.settings, "hints": config.hints}
        network["log_std_init"] = RAW_LOG_STD
        options["n_epochs"] = options.pop("epochs")
        options["batch_size"] = min(options["batch_size"], options["n_steps"] * env.num_envs)
        return PPO(
            DuelPolicy if tactical else FastPolicy, rollout_buffer_class=FastBuffer, **options
        )
    network["optimizer_kwargs"] = {"fused": True}
    if config.algo == "sac":
        # Rewards are about 0.1 a hit, which the usual temperature and entropy would drown.
        return SAC("MlpPolicy", ent_coef="auto_0.003", target_entropy=-8.0, **options)
    interval = TARGET_UPDATES * env.num_envs // options["gradient_steps"]
    return DQN(
        "MlpPolicy", train_freq=1, target_update_interval=max(interval, env.num_envs), **options
    )


def anneal(model: BaseAlgorithm, config: RunConfig, done: float) -> None:
    """SB3's own schedules follow steps, and a run may be given in minutes."""
    rate = config.hyperparameters.learning_rate * max(1 - done, FINAL_RATE)
    model.lr_schedule = ConstantSchedule(rate)
    if isinstance(model, DQN):
        model.exploration_schedule = ConstantSchedule(max(1 - done / EXPLORING, FINAL_EXPLORATION))
