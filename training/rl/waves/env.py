"""A wrapper that adds a policy's outlook to each observation."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from retro_env.agents.policies.waves.outlook import Outlook, WaveWeights, check_settings, watch
from retro_env.control.bot import Bot, Part
from retro_env.jit.records import Array, new
from retro_env.sb3 import RetroVecEnv

OUTLOOK = Outlook.dtype.itemsize // np.float32().itemsize


class VecOutlook(VecEnvWrapper):
    """Keeps a wave memory for each env, and runs the forecasters on it inside the compiled step.

    Like `VecNormalize`, it holds a learned part of the model: `weights`, which `WavePPO` updates.
    """

    def __init__(self, venv: RetroVecEnv) -> None:
        settings, arena = venv.settings, venv.arena
        check_settings(settings)
        if settings.self_play:
            raise ValueError("A wave memory follows one seat: for self-play, use a league.")
        size = len(settings.observed) + OUTLOOK
        super().__init__(venv, spaces.Box(-np.inf, np.inf, (size,), np.float32))
        self.weights: Any = new(WaveWeights, frame_skip=settings.frame_skip)
        seat = arena.seats[arena.add_seat(Bot(pilot=Part(watch, self.weights)))]
        self.memories = seat.pilot_memory(0)
        self._outlooks = self.memories["outlook"].view((np.float32, OUTLOOK))

    def _extended(self, observations: Array) -> Array:
        return np.hstack([observations, self._outlooks])

    def reset(self) -> Array:
        return self._extended(self.venv.reset())

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        for info in (infos[index] for index in np.flatnonzero(dones)):
            # The next round has begun by now. Only the critic reads this, and only at a time limit.
            info["terminal_observation"] = np.pad(info["terminal_observation"], (0, OUTLOOK))
        return self._extended(observations), rewards, dones, infos
