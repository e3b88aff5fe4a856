"""A policy as a bot: it observes and acts just when the agent of its env would."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from retro_env.agents.policies.network import VALUES, Network, infer, install
from retro_env.agents.policies.policy import Policy, action_heads, read_policy
from retro_env.arena.settings import Settings
from retro_env.control.bot import Bot, Part
from retro_env.control.mind import Mind
from retro_env.jit.arithmetic import clamp
from retro_env.jit.decorators import kernel
from retro_env.jit.memory import scratch
from retro_env.jit.random import Random, uniform
from retro_env.jit.records import Array, Record, aligned_bytes, array, as_records
from retro_env.sight.state import Sight
from retro_env.sim.rules import COOLING
from retro_env.spaces.actions import AIMS, MAX_ACTION, MODES, RAW, take_action
from retro_env.spaces.observation import Selection, observe, select

value_space, action_space = scratch(np.float32, VALUES), scratch(np.float64, MAX_ACTION)


class PolicyParameters(Record):
    network: Network
    selection: Selection
    mode: int
    frame_skip: int
    sample: bool
    action_size: int
    heads: list[int] = array(int, MAX_ACTION)


class Trigger(Record):
    """An aiming policy takes one step a shot, just before the gun is cool."""

    gun_heat: float
    fired: bool


@kernel
def step_begins(sight: Sight, trigger: Trigger, parameters: PolicyParameters) -> bool:
    tick, heat = sight.percept.tick, sight.percept.gun_heat
    if parameters.mode != AIMS:
        return parameters.frame_skip == 1 or tick % parameters.frame_skip == 0
    fired = trigger.fired or heat > trigger.gun_heat or tick == 0
    begins = fired and heat <= COOLING
    trigger.gun_heat, trigger.fired = heat, fired and not begins
    return begins


@kernel
def best_option(logits: Array) -> int:
    best, highest = 0, logits[0]
    for option in range(len(logits)):
        if logits[option] > highest:
            best, highest = option, logits[option]
    return best


@kernel
def drawn_option(logits: Array, random: Random) -> int:
    """Overwrites `logits`."""
    highest, total = logits[best_option(logits)], 0.0
    for option in range(len(logits)):
        logits[option] = math.exp(logits[option] - highest)
        total += logits[option]
    draw = uniform(random) * total
    for option in range(len(logits) - 1):
        draw -= logits[option]
        if draw < 0.0:
            return option
    return len(logits) - 1


def pilot(sight: Sight, mind: Mind, trigger: Trigger, parameters: PolicyParameters) -> None:
    if not step_begins(sight, trigger, parameters):
        return
    values, action = value_space(), action_space()[: parameters.action_size]
    observe(sight, mind, parameters.selection, values)
    outputs = values[infer(parameters.network, values) :]
    for head in range(len(action)):
        if parameters.mode == RAW:
            action[head] = clamp(outputs[head], -1.0, 1.0)
        else:
            logits, outputs = outputs[: parameters.heads[head]], outputs[parameters.heads[head] :]
            action[head] = (
                drawn_option(logits, mind.random) if parameters.sample else best_option(logits)
            )
    take_action(parameters.mode, action, sight, mind.intent)


@dataclass(frozen=True, eq=False)
class PolicyBot(Bot):
    settings: Settings = field(kw_only=True)  # of the env that it was trained on


def bot_of(policy: Policy) -> PolicyBot:
    settings, space = policy.settings, policy.action_space
    parameters, heads = (
        as_records(aligned_bytes(1, PolicyParameters.dtype.itemsize), PolicyParameters)[0],
        action_heads(space),
    )
    install(parameters.network, policy)
    parameters.selection, parameters.mode = (
        select(settings.attribute_names),
        MODES[settings.actions],
    )
    parameters.frame_skip, parameters.sample = settings.frame_skip, policy.about.sample
    parameters.action_size, parameters.heads[: len(heads)] = math.prod(space.shape or ()), heads
    parts: dict[str, Any] = vars(settings.agent()) | {"pilot": Part(pilot, parameters)}
    return PolicyBot(**parts, settings=settings)


def load_bot(path: str | Path) -> Bot:
    """From a policy file or a run folder."""
    return bot_of(read_policy(path))
