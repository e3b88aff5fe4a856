"""Reading a wrapped env: the settings at its core, and what its wrappers do to observations."""

import copy
import re
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import wrappers
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor

from retro_env.arena.settings import Settings
from retro_env.training.models.preprocessing import Normalise, Stack, Step, Transform

PROBE_STEPS = 48
# These change neither observations nor the meaning of actions.
TRANSPARENT = (
    *(Monitor, vec_env.VecMonitor, vec_env.VecCheckNan, vec_env.VecVideoRecorder),
    *(wrappers.OrderEnforcing, wrappers.PassiveEnvChecker, wrappers.TimeLimit, wrappers.Autoreset),
    *(wrappers.RecordEpisodeStatistics, wrappers.RecordVideo, wrappers.RenderCollection),
    *(wrappers.HumanRendering, wrappers.ClipAction, wrappers.NormalizeReward),
    *(wrappers.TransformReward, wrappers.ClipReward, wrappers.vector.RecordEpisodeStatistics),
    *(wrappers.vector.NormalizeReward, wrappers.vector.ClipAction, wrappers.vector.DictInfoToList),
)


def _inner(env: Any) -> Any:
    """The first env inside one that only holds others, as SuperSuit's and the plain VecEnvs do."""
    own = vars(env)
    if type(env).__name__ == "SB3VecEnvWrapper":
        return own["venv"]
    if listed := own.get("envs") or own.get("vec_envs"):
        return listed[0]
    return own.get("par_env")


def _core_settings(env: Any) -> Settings | None:
    """Without `getattr`, which wrappers pass inwards."""
    is_core = "settings" in vars(env) or hasattr(type(env), "settings")
    return env.settings if is_core and isinstance(env.settings, Settings) else None


def _leaves_play_alone(wrapper: Any, settings: Settings) -> bool:
    """Whether a copy of it, on a new env, gives the observations that a bare env gives."""
    from retro_env.envs.single import RetroEnv
    from retro_env.sb3 import RetroVecEnv

    batched = isinstance(wrapper, vec_env.VecEnvWrapper)
    keywords: dict[str, Any] = settings.keywords() | {"opponent": "registered:orbiter+linear"}
    inner, bare = (
        RetroVecEnv(wrapper.num_envs, **keywords) if batched else RetroEnv(**keywords)
        for _ in range(2)
    )
    space = settings.mode.space(settings.radar)
    space.seed(0)
    actions = [space.sample() for _ in range(PROBE_STEPS)]

    def play(env: Any) -> list[Any]:
        if batched:
            env.seed(0)
            return [env.reset(), *(env.step(np.array([a] * env.num_envs))[0] for a in actions)]
        seen = [env.reset(seed=0)[0]]
        for action in actions:
            observation, _, terminated, truncated, _ = env.step(action)
            seen.append(env.reset()[0] if terminated or truncated else observation)
        return seen

    try:
        twin = copy.deepcopy(wrapper, {id(wrapper.venv if batched else wrapper.env): inner})
        return np.array_equal(play(twin), play(bare))
    except Exception:  # whatever a user's wrapper does on an env that it does not expect
        return False


def _step_of(wrapper: Any, settings: Settings) -> Step | None:
    if type(wrapper) in TRANSPARENT:
        return None
    if isinstance(wrapper, vec_env.VecNormalize):
        return (
            Normalise(wrapper.obs_rms, wrapper.epsilon, wrapper.clip_obs)
            if wrapper.norm_obs
            else None
        )
    if isinstance(wrapper, wrappers.NormalizeObservation | wrappers.vector.NormalizeObservation):
        return Normalise(wrapper.obs_rms, wrapper.epsilon)
    if (
        isinstance(wrapper, vec_env.VecFrameStack)
        and len(wrapper.observation_space.shape or ()) == 1
    ):
        return Stack(wrapper.stacked_obs.n_stack, np.float32(0), flat=True)
    if isinstance(wrapper, wrappers.FrameStackObservation):
        padding = None if wrapper.padding_type == "reset" else wrapper.padding_value
        return Stack(wrapper.stack_size, padding, flat=False)
    if type(wrapper) is wrappers.FlattenObservation and isinstance(
        wrapper.env.observation_space, gym.spaces.Box
    ):
        return Transform(np.ravel)
    if isinstance(wrapper, wrappers.TransformObservation):
        return Transform(wrapper.func)
    if isinstance(wrapper, gym.ObservationWrapper) and _is_pure(wrapper):
        return Transform(copy.deepcopy(wrapper, {id(wrapper.env): None}).observation)
    if _leaves_play_alone(wrapper, settings):
        return None
    raise ValueError(
        f"its env has the wrapper {type(wrapper).__name__}, whose effect on play cannot be "
        "reproduced. Pass env= an env without it, or an object whose predict does its work."
    )


def _is_pure(wrapper: gym.ObservationWrapper) -> bool:
    """Whether its `observation` is all that it does, and needs neither its env nor the past."""
    kind, space = type(wrapper), copy.deepcopy(wrapper.env.observation_space)
    if (kind.step, kind.reset) != (gym.ObservationWrapper.step, gym.ObservationWrapper.reset):
        return False
    first, second = space.sample(), space.sample()
    try:
        function = copy.deepcopy(wrapper, {id(wrapper.env): None}).observation
        results = [copy.deepcopy(function(copy.deepcopy(each))) for each in (first, second, first)]
        np.testing.assert_equal(results[0], results[2])
    except Exception:
        return False
    return True


def _remote_settings(env: Any) -> Settings | None:
    """Of a SubprocVecEnv. Only its wrappers' names can be had, as a lambda would kill a worker."""
    if not env.has_attr("stored_settings"):
        return None
    nesting = env.env_method("__str__", indices=0)[0]  # such as <Monitor<RetroEnv<RetroDuel-v0>>>
    names = re.findall(r"<(\w+)", re.split(r"<Retro\w*Env\b", nesting)[0])
    if unknown := [name for name in names if name not in (kind.__name__ for kind in TRANSPARENT)]:
        raise ValueError(
            f"its env has the wrapper {unknown[0]} in another process, where it cannot be read. "
            "Pass env= one env that is wrapped in the same way."
        )
    return Settings.from_keywords(env.get_attr("stored_settings", 0)[0])


def read_env(env: Any) -> tuple[Settings, tuple[Step, ...]] | None:
    """The settings of one of our envs, and its wrappers' steps from the inside out; else None."""
    layers = []
    while (settings := _core_settings(env)) is None:
        if isinstance(env, vec_env.SubprocVecEnv):
            settings = _remote_settings(env)
            break
        if (inner := _inner(env)) is None:
            layers.append(env)
            inner = vars(env).get("venv", vars(env).get("env"))
        if inner is None:
            break
        env = inner
    if settings is None:
        return None
    steps = [_step_of(wrapper, settings) for wrapper in reversed(layers)]
    return settings, tuple(step for step in steps if step)
