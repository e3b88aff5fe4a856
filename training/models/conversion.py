"""From a model and its env to a Policy, with its observation wrappers folded into the network."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from stable_baselines3.common.policies import BasePolicy
from torch import nn

from retro_env.agents.policies.policy import MAX_MAGNITUDE, About, Kind, Origin, Policy
from retro_env.jit.records import Array
from retro_env.training.models.layers import (
    CannotCompileError,
    deviations_of,
    sb3_chain,
    traced_chain,
)
from retro_env.training.models.preprocessing import Normalise, Stack
from retro_env.training.models.training_env import TrainingEnv, has_wave_memory

ACTIVATIONS: dict[type, Kind] = {nn.Tanh: "tanh", nn.ReLU: "relu"}
PROBES, TOLERANCE = 1025, 1e-4


class Scaling(NamedTuple):
    """`scale * clip(x, low, high) + shift`, for each input x."""

    scale: Array
    shift: Array
    low: Array
    high: Array

    def __call__(self, inputs: Array) -> Array:
        return self.scale * np.clip(inputs, self.low, self.high) + self.shift

    def normalised(self, mean: Array, deviation: Array, clip: float = np.inf) -> "Scaling":
        scale, shift = self.scale / deviation, (self.shift - mean) / deviation
        ignored = scale == 0
        ends = np.sort([(end - shift) / np.where(ignored, 1, scale) for end in (-clip, clip)], 0)
        low, high = np.clip(ends, self.low, self.high)
        return Scaling(scale, np.where(ignored, np.clip(shift, -clip, clip), shift), low, high)

    def followed_by(self, function: Callable[[Array], Array], what: str) -> "Scaling":
        """Fitted to a function that scales, shifts and clips each input alone, and then checked."""
        grid = self.low + np.linspace(0, 1, PROBES)[:, None] * (self.high - self.low)
        mixed = np.random.default_rng(0).permuted(grid, axis=0)
        ramps, wanted = (np.asarray(function(self(x).astype(np.float32))) for x in (grid, mixed))
        if ramps.size == grid.size:
            ramps, wanted = ramps.reshape(grid.shape), wanted.reshape(grid.shape)
            if np.array_equal(wanted, self(mixed).astype(np.float32)):
                return self
            fitted = Scaling(
                *np.transpose([_fit(*pair) for pair in zip(grid.T, ramps.T, strict=True)])
            )
            if np.allclose(fitted(mixed), wanted, TOLERANCE, TOLERANCE):
                return fitted
        raise CannotCompileError(f"{what} does more than scale, shift and clip each input")


def _fit(inputs: Array, outputs: Array) -> tuple[float, ...]:
    """One input's Scaling, from the points at which it is not clipped."""
    free = (outputs != outputs[0]) & (outputs != outputs[-1])
    if free.sum() < 2 or not np.isfinite(outputs).all():
        return 0.0, outputs[0], inputs[0], inputs[-1]
    scale, shift = np.polyfit(inputs[free], outputs[free].astype(float), 1)
    return scale, shift, *np.clip((outputs[[0, -1]] - shift) / scale, inputs[0], inputs[-1])


def _fold_steps(env: TrainingEnv) -> tuple[Scaling, int, Array | None]:
    """The scaling of the stacked observations, their number, and their padding before scaling."""
    ones = np.ones(len(env.settings.observed))
    scaling, frames, padding = Scaling(ones, 0 * ones, -ones, ones), 1, None
    shape: tuple[int, ...] = ones.shape
    for step in env.steps:
        if isinstance(step, Normalise):
            mean, deviation = np.ravel(step.statistics.mean), np.ravel(step.deviation)
            scaling = scaling.normalised(mean, deviation, step.clip)
        elif isinstance(step, Stack):
            if frames > 1:
                raise CannotCompileError("it has one frame stack inside another")
            if step.padding is not None:
                padding = (step.padding - scaling.shift) / np.where(scaling.scale, scaling.scale, 1)
                if not np.allclose(scaling(padding), step.padding, atol=TOLERANCE):
                    raise CannotCompileError("its frame stack's padding lies outside the ranges")
            frames, scaling = step.count, Scaling(*(np.tile(part, step.count) for part in scaling))
            shape = (frames * ones.size,) if step.flat else (frames, ones.size)
        else:
            apply = lambda rows, step=step, shape=shape: step(rows.reshape(-1, *shape))  # noqa: E731
            scaling = scaling.followed_by(apply, "an observation wrapper")
            shape = apply(np.zeros(shape, np.float32)).shape[1:]
    return scaling, frames, padding


def _array(module: nn.Module, name: str, rows: int = 0) -> Array:
    """A parameter; a bias that the module lacks is `rows` zeros."""
    tensor = getattr(module, name, None)
    return np.zeros(rows) if tensor is None else np.array(tensor.numpy(force=True), float)


class _Layers:
    """A chain of modules as a Policy's arrays. `kinds` has the last layer's too."""

    def __init__(self, chain: list[nn.Module]) -> None:
        self.weights: list[Array] = []
        self.biases: list[Array] = []
        self.kinds: list[Kind] = []
        self.recurrent: dict[int, tuple[Array, Array]] = {}
        for module in chain:
            if type(module) is nn.Linear:
                self._add("linear", module, "weight", "bias")
            elif type(module) in ACTIVATIONS and self.kinds[-1:] == ["linear"]:
                self.kinds[-1] = ACTIVATIONS[type(module)]
            elif isinstance(module, nn.GRU | nn.LSTM | nn.GRUCell | nn.LSTMCell):
                self._add_cells(module)
            elif type(module) is not nn.Identity:
                found = ", ".join(type(each).__name__ for each in chain)
                raise CannotCompileError(
                    f"it needs Linear layers with Tanh or ReLU between them, and has {found}"
                )
        if self.kinds[-1] not in ("linear", "tanh"):
            raise CannotCompileError("it must end in a Linear layer, or in Tanh after one")

    def _add(self, kind: Kind, module: nn.Module, weight: str, bias: str) -> None:
        self.kinds.append(kind)
        self.weights.append(_array(module, weight))
        self.biases.append(_array(module, bias, len(self.weights[-1])))

    def _add_cells(self, module: Any) -> None:
        if getattr(module, "bidirectional", False) or getattr(module, "proj_size", 0):
            raise CannotCompileError("its recurrent layer is bidirectional or has a projection")
        kind: Kind = "gru" if isinstance(module, nn.GRU | nn.GRUCell) else "lstm"
        for end in [f"_l{n}" for n in range(getattr(module, "num_layers", 0))] or [""]:
            weight = _array(module, f"weight_hh{end}")
            self.recurrent[len(self.kinds)] = weight, _array(module, f"bias_hh{end}", len(weight))
            self._add(kind, module, f"weight_ih{end}", f"bias_ih{end}")


def policy_of(
    model: Any, env: TrainingEnv, sample: bool = False, origin: Origin | None = None
) -> Policy:
    """`model` is an SB3 algorithm or policy, or a torch module."""
    settings, (scaling, frames, padding) = env.settings, _fold_steps(env)
    network = model if isinstance(model, nn.Module) else getattr(model, "policy", model)
    if isinstance(network, BasePolicy):
        chain = sb3_chain(network)
    elif isinstance(network, nn.Module):
        chain, prepare = traced_chain(network, len(scaling.scale))
        scaling = scaling.followed_by(prepare, "what comes before its first layer")
    else:
        raise CannotCompileError(f"{type(model).__name__} is no SB3 model and no torch module")
    layers = _Layers(chain)
    own: Any = network  # a policy of `retro train` may have these further parts
    shortcut = None if getattr(own, "shortcut", None) is None else own.shortcut.numpy()
    if shortcut is not None and env.steps:
        raise CannotCompileError("hints cannot be followed through observation wrappers")
    forecasters = own.forecaster_arrays() if has_wave_memory(network) else {}
    if forecasters:
        ends = np.full(len(own.centre), MAX_MAGNITUDE)  # its outlook has no fixed range
        scaling = Scaling(np.ones_like(ends), np.zeros_like(ends), -ends, ends)
    if isinstance(network, BasePolicy) and hasattr(own, "centre"):
        scaling = scaling.normalised(own.centre.numpy(force=True), own.spread.numpy(force=True))
    layers.biases[0] += layers.weights[0] @ scaling.shift
    layers.weights[0] *= scaling.scale
    *hidden, last = layers.kinds
    deviations = deviations_of(network) if sample and settings.mode.continuous else None
    about = About(
        env=settings.mode.env_id,
        settings=settings.stored(),
        layers=len(layers.kinds),
        activation="relu" if "relu" in hidden else "tanh",
        kinds=None if set(hidden) <= {"tanh"} or set(hidden) == {"relu"} else hidden,
        squash=last == "tanh",
        sample=sample,
        origin=origin,
        frame_stack=frames,
        ranges={each.name: [each.low, each.high] for each in settings.observed if each.function},
        wave_memory=bool(forecasters),
    )
    limited = env.steps or network is model or forecasters
    limits = np.array([scaling.low, scaling.high]) if limited else None
    try:
        return Policy(
            about,
            layers.weights,
            layers.biases,
            shortcut,
            limits,
            padding,
            layers.recurrent,
            forecasters,
            deviations,
        )
    except ValueError as fault:
        raise CannotCompileError(str(fault)) from None
