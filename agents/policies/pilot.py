"""A policy file as a bot, whose pilot runs its network inside the step."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from retro_env.agents.policies.choosing import action_space, chosen_option, chosen_value
from retro_env.agents.policies.network import STATE, Network, infer, install, value_space
from retro_env.agents.policies.policy import MAX_STATE, MAX_UNITS, About, Policy, read_policy
from retro_env.agents.policies.waves.outlook import install_forecasters
from retro_env.agents.policies.waves.pilot import WaveParameters, wave_pilot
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
from retro_env.jit.decorators import routine
from retro_env.jit.records import Array, Record, aligned_bytes, array, as_records, f32
from retro_env.sight.state import Sight
from retro_env.spaces.actions import CONTINUOUS, MAX_ACTION
from retro_env.spaces.attributes import MAX_ATTRIBUTES
from retro_env.spaces.decoding import take_action
from retro_env.spaces.observation import observe


class PolicyParameters(Record):
    network: Network
    interface: Interface
    sample: bool
    remembers: bool  # it has a frame stack or a recurrent state
    has_padding: bool
    deviations: list[float] = array(f32, MAX_ACTION)
    padding: list[float] = array(f32, MAX_ATTRIBUTES)


class PolicyMemory(Record):
    clock: StepClock
    state: list[float] = array(f32, MAX_STATE, wiped=False)
    frames: list[float] = array(f32, MAX_UNITS, wiped=False)  # those that the next stack keeps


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
            deviation = parameters.deviations[head]
            action[head] = chosen_value(outputs[head], deviation, parameters.sample, mind.random)
        else:
            logits, outputs = outputs[:count], outputs[count:]
            action[head] = chosen_option(logits, parameters.sample, mind.random)
    take_action(decoder, action, sight, mind)


@dataclass(frozen=True, eq=False)
class PolicyBot(AgentBot):
    about: About = field(kw_only=True)


def install_weights(parameters: Any, policy: Policy) -> None:
    """Give a pilot's parameters the weights of a policy of its kind."""
    install(parameters.network, policy)
    if policy.about.wave_memory:
        install_forecasters(parameters.waves, policy.forecasters)
    if policy.deviations is not None:
        parameters.deviations[: len(policy.deviations)] = policy.deviations


def bot_of(policy: Policy) -> PolicyBot:
    about = policy.about
    kind = WaveParameters if about.wave_memory else PolicyParameters
    parameters = as_records(aligned_bytes(1, kind.dtype.itemsize), kind)[0]
    install_weights(parameters, policy)
    parameters.sample = about.sample
    if about.wave_memory:
        parameters.waves.frame_skip = policy.settings.frame_skip
        return PolicyBot(**agent_fields(policy.settings, wave_pilot, parameters), about=about)
    parameters.remembers = bool(policy.recurrent) or about.frame_stack > 1
    if policy.padding is not None:
        parameters.has_padding, parameters.padding[: len(policy.padding)] = True, policy.padding
    return PolicyBot(**agent_fields(policy.settings, pilot, parameters), about=about)


def load_bot(path: str | Path) -> Bot:
    """From a policy file or a run folder."""
    return bot_of(read_policy(path))
