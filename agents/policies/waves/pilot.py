"""The pilot of a policy with a wave memory."""

from retro_env.agents.policies.choosing import action_space, chosen_option, chosen_value
from retro_env.agents.policies.network import Network, infer, value_space
from retro_env.agents.policies.waves.outlook import (
    ASPECTS,
    MOVES,
    OUTPUTS,
    SUMMARY,
    Outlook,
    WaveMemory,
    WaveWeights,
    follow_battle,
)
from retro_env.arena.agent import Interface
from retro_env.control.mind import Mind
from retro_env.jit.decorators import kernel
from retro_env.jit.records import Array, Record, array, f32
from retro_env.sight.state import Sight
from retro_env.spaces.actions import ATTACKS, CONTINUOUS, MAX_ACTION
from retro_env.spaces.decoding import take_action
from retro_env.spaces.observation import observe

GAINS = sum(OUTPUTS[:2])  # where they start among the outputs


class WaveParameters(Record):
    network: Network
    interface: Interface
    sample: bool
    deviations: list[float] = array(f32, MAX_ACTION)
    waves: WaveWeights


@kernel
def choose_tactical(
    outlook: Outlook, outputs: Array, sample: bool, mind: Mind, action: Array
) -> None:
    for aspect in range(ASPECTS):
        for move in range(MOVES):
            outputs[move] += outputs[GAINS + aspect] * outlook.moves[aspect, move]
    move = chosen_option(outputs[:MOVES], sample, mind.random)
    action[0], action[1], action[2] = move // ATTACKS, move % ATTACKS, outlook.aim
    action[3] = chosen_option(outputs[MOVES:GAINS], sample, mind.random)


def wave_pilot(sight: Sight, mind: Mind, memory: WaveMemory, parameters: WaveParameters) -> None:
    if not follow_battle(sight, memory, parameters.waves):
        return
    interface, outlook, sample = parameters.interface, memory.outlook, parameters.sample
    values, action, observed = value_space(), action_space(), interface.selection.count
    observe(sight, mind, interface.selection, values)
    for index in range(parameters.network.inputs - observed):
        fact = outlook.summary[index] if index < SUMMARY else outlook.signed[index - SUMMARY]
        values[observed + index] = fact
    outputs = values[infer(parameters.network, values) :]
    if interface.decoder.choices[0] == CONTINUOUS:
        for head in range(interface.decoder.length):
            deviation = parameters.deviations[head]
            action[head] = chosen_value(outputs[head], deviation, sample, mind.random)
    else:
        choose_tactical(outlook, outputs, sample, mind, action)
    take_action(interface.decoder, action, sight, mind)
