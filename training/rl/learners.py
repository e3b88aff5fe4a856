"""A config's Stable-Baselines3 model."""

from typing import Any

from stable_baselines3 import DQN, SAC
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import ConstantSchedule

from retro_env.sb3 import RetroVecEnv
from retro_env.training.rl.config import PPOS, RunConfig
from retro_env.training.rl.duel_policy import DuelPolicy
from retro_env.training.rl.fast.policy import FastPolicy
from retro_env.training.rl.fast.ppo import CompiledPPO
from retro_env.training.rl.fast.threads import ThreadedPPO
from retro_env.training.rl.hardware import ONE_CORE, Hardware
from retro_env.training.rl.waves.env import VecOutlook
from retro_env.training.rl.waves.policy import WavePolicy
from retro_env.training.rl.waves.ppo import WavePPO
from retro_env.training.rl.waves.raw_policy import RawWavePolicy

RAW_LOG_STD = -1.5  # the usual deviation of 1 would swing the gun 30 degrees a tick
FINAL_RATE = 0.05  # of the first learning rate
EXPLORATION_FRACTION = 0.2  # of a run, over which DQN's random actions fall from all of them
FINAL_EPSILON = 0.03  # to this share
# Rewards are about 0.1 a hit, which SAC's usual temperature and entropy would drown.
SAC_ENTROPY: dict[str, Any] = {"ent_coef": "auto_0.003", "target_entropy": -8.0}
TARGET_UPDATES = 100  # DQN's gradient steps between copies to its target network


def make_model(
    config: RunConfig, env: RetroVecEnv, seed: int, hardware: Hardware = ONE_CORE
) -> BaseAlgorithm:
    options: dict[str, Any] = config.hyperparameters.model_dump(exclude_none=True, exclude={"envs"})
    network = {"net_arch": options.pop("layers")}
    options |= {"env": env, "seed": seed, "device": hardware.device, "policy_kwargs": network}
    if config.algo in PPOS:
        options |= {"n_epochs": options.pop("epochs"), "threads": hardware.threads}
        options["batch_size"] = min(options["batch_size"], options["n_steps"] * env.num_envs)
    if config.algo == "wave-ppo":
        network["settings"] = config.settings
        policy = RawWavePolicy if env.settings.mode.continuous else WavePolicy
        options["env"] = VecOutlook(env)
        return WavePPO(policy, **options)
    if config.algo == "ppo":
        tactical = env.settings.actions == "tactical"
        network |= {"settings": config.settings, "hints": config.hints} if tactical else {}
        network["log_std_init"] = RAW_LOG_STD
        plain = not (config.hints or env.settings.mode.continuous) and hardware.device == "cpu"
        return (CompiledPPO if plain else ThreadedPPO)(
            DuelPolicy if tactical else FastPolicy, **options
        )
    network["optimizer_kwargs"] = {"fused": True}
    if config.algo == "sac":
        return SAC("MlpPolicy", **SAC_ENTROPY, **options)
    interval = TARGET_UPDATES * env.num_envs // options["gradient_steps"]
    return DQN(
        "MlpPolicy", train_freq=1, target_update_interval=max(interval, env.num_envs), **options
    )


def anneal(model: BaseAlgorithm, config: RunConfig, done: float) -> None:
    """SB3's own schedules follow steps, and a run may be given in minutes."""
    rate = config.hyperparameters.learning_rate * max(1 - done, FINAL_RATE)
    model.lr_schedule = ConstantSchedule(rate)
    if isinstance(model, WavePPO):  # so that the policy that is kept draws few careless moves
        model.ent_coef = (config.hyperparameters.ent_coef or 0.0) * max(1 - done, 0.0)
    if isinstance(model, DQN):
        epsilon = max(1 - done / EXPLORATION_FRACTION, FINAL_EPSILON)
        model.exploration_schedule = ConstantSchedule(epsilon)
