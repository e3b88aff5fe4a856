"""The pilot of a policy with a wave memory."""

from retro_env.agents.policies.choosing import action_space, chosen_option
from retro_env.agents.policies.network import Network, infer, value_space
from retro_env.agents.policies.waves.outlook import (
    ASPECTS,
    MOVES,
    OUTPUTS,
    SUMMARY,
    WaveMemory,
    WaveWeights,
    follow_battle,
)
from retro_env.arena.agent import Interface
from retro_env.control.mind import Mind
from retro_env.jit.records import Record
from retro_env.sight.state import Sight
from retro_env.spaces.actions import ATTACKS
from retro_env.spaces.decoding import take_action
from retro_env.spaces.observation import observe

GAINS = sum(OUTPUTS[:2])  # where they start among the outputs


class WaveParameters(Record):
    network: Network
    interface: Interface
    sample: bool
    waves: WaveWeights


def wave_pilot(sight: Sight, mind: Mind, memory: WaveMemory, parameters: WaveParameters) -> None:
    if not follow_battle(sight, memory, parameters.waves):
        return
    interface, outlook = parameters.interface, memory.outlook
    values, action = value_space(), action_space()
    observe(sight, mind, interface.selection, values)
    for index in range(SUMMARY):
        values[interface.selection.count + index] = outlook.summary[index]
    outputs = values[infer(parameters.network, values) :]
    for aspect in range(ASPECTS):
        for move in range(MOVES):
            outputs[move] += outputs[GAINS + aspect] * outlook.moves[aspect, move]
    move = chosen_option(outputs[:MOVES], parameters.sample, mind.random)
    action[0], action[1], action[2] = move // ATTACKS, move % ATTACKS, outlook.aim
    action[3] = chosen_option(outputs[MOVES:GAINS], parameters.sample, mind.random)
    take_action(interface.decoder, action, sight, mind)
