"""A policy file as a bot, whose pilot runs its network inside the step."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from retro_env.agents.policies.network import STATE, VALUES, Network, infer, install
from retro_env.agents.policies.policy import MAX_STATE, MAX_UNITS, About, Policy, read_policy
from retro_env.arena.agent import (
    AgentBot,
    Interface,
    StepClock,
    agent_fields,
    round_is_over,
    step_begins,
)
from retro_env.control.bot import Bot
from retro_env.control.mind import Mind
from retro_env.jit.arithmetic import clamp
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import scratch
from retro_env.jit.random import Random, uniform
from retro_env.jit.records import Array, Record, aligned_bytes, array, as_records, f32
from retro_env.sight.state import Sight
from retro_env.spaces.actions import CONTINUOUS, MAX_ACTION
from retro_env.spaces.attributes import MAX_ATTRIBUTES
from retro_env.spaces.decoding import take_action
from retro_env.spaces.observation import observe

value_space, action_space = scratch(np.float32, VALUES), scratch(np.float64, MAX_ACTION)


class PolicyParameters(Record):
    network: Network
    interface: Interface
    sample: bool
    remembers: bool  # it has a frame stack or a recurrent state
    has_padding: bool
    padding: list[float] = array(f32, MAX_ATTRIBUTES)


class PolicyMemory(Record):
    clock: StepClock
    state: list[float] = array(f32, MAX_STATE, wiped=False)
    frames: list[float] = array(f32, MAX_UNITS, wiped=False)  # those that the next stack keeps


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


@routine
def recall(memory: PolicyMemory, parameters: PolicyParameters, values: Array) -> None:
    """Put the past frames before the newest, which `values` already has, and the state after."""
    size, fresh = parameters.interface.selection.count, memory.clock.episode_start
    earlier = parameters.network.inputs - size
    first = (
        parameters.padding[:size] if parameters.has_padding else values[earlier : earlier + size]
    )
    for index in range(earlier):
        values[index] = first[index % size] if fresh else memory.frames[index]
    for index in range(earlier):
        memory.frames[index] = values[index + size]
    for index in range(parameters.network.state_size):
        values[STATE + index] = 0.0 if fresh else memory.state[index]
    memory.clock.episode_start = False


def pilot(sight: Sight, mind: Mind, memory: PolicyMemory, parameters: PolicyParameters) -> None:
    network, interface = parameters.network, parameters.interface
    if not step_begins(sight, memory.clock, interface):
        return
    if parameters.remembers and round_is_over(sight):  # an env's agent is not asked then
        return
    values, action, decoder = value_space(), action_space(), interface.decoder
    observe(sight, mind, interface.selection, values[network.inputs - interface.selection.count :])
    if parameters.remembers:
        recall(memory, parameters, values)
    outputs = values[infer(network, values) :]
    for index in range(network.state_size):
        memory.state[index] = values[STATE + index]
    for head in range(decoder.length):
        count = decoder.choices[head]
        if count == CONTINUOUS:
            action[head] = clamp(outputs[head], -1.0, 1.0)
        else:
            logits, outputs = outputs[:count], outputs[count:]
            sample = parameters.sample
            action[head] = drawn_option(logits, mind.random) if sample else best_option(logits)
    take_action(decoder, action, sight, mind)


@dataclass(frozen=True, eq=False)
class PolicyBot(AgentBot):
    about: About = field(kw_only=True)


def bot_of(policy: Policy) -> PolicyBot:
    memory = aligned_bytes(1, PolicyParameters.dtype.itemsize)
    parameters, about = as_records(memory, PolicyParameters)[0], policy.about
    install(parameters.network, policy)
    parameters.sample = about.sample
    parameters.remembers = bool(policy.recurrent) or about.frame_stack > 1
    if policy.padding is not None:
        parameters.has_padding, parameters.padding[: len(policy.padding)] = True, policy.padding
    return PolicyBot(**agent_fields(policy.settings, pilot, parameters), about=about)


def load_bot(path: str | Path) -> Bot:
    """From a policy file or a run folder."""
    return bot_of(read_policy(path))
