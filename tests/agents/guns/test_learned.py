import subprocess
import sys

import gymnasium as gym
import pytest

from retro_env import play_battles
from retro_env.agents.guns.learned.state import CAPACITY
from retro_env.control.resolver import find_gun
from retro_env.spaces.attributes import HINTS
from retro_env.training.wavesim.recorder import record_battle
from retro_env.training.wavesim.replay import aim
from retro_env.training.wavesim.scoring import flights_of, would_hit


@pytest.mark.parametrize(
    ("target", "least"), [("spinner", 0.8), ("walls", 0.7), ("oscillator", 0.6)]
)
def test_it_learns_regular_movements_and_keeps_them_past_its_capacity(target, least):
    recording = record_battle("orbiter+random", target, rounds=35)
    assert len(recording.tick) > CAPACITY
    flights = flights_of(recording)
    hits = would_hit(recording, flights, aim(find_gun("learned"), recording)[flights["row"]])
    assert hits[-200:].mean() > least


def test_it_outshoots_simplebot_on_the_same_movement():
    results = play_battles("surfer+learned", "simplebot", [0, 1, 2])
    ours, theirs = results.hits / results.shots, results.enemy_hits / results.enemy_shots
    assert ours.mean() > 1.1 * theirs.mean()


def test_it_hits_across_a_large_field():
    result = play_battles("still+learned", "still", [0], rounds=4, width=1500, height=1500)[0]
    assert result.hits > 0.6 * result.shots


def test_an_agent_that_follows_its_advice_hits():
    env = gym.make("RetroAim-v0", opponent="walls", attributes=HINTS, episode="battle", rounds=10)
    observation, _ = env.reset(seed=0)
    hits, over = [], False
    while not over:
        density, advised = observation[:21], observation[21]
        assert density.max() == 1
        observation, reward, over, _, _ = env.step(round(10 * (advised + 1)))
        hits.append(reward)
    assert sum(hits) > 0.5 * len(hits)


def test_it_runs_without_torch():
    code = "import sys, retro_env.agents.guns.learned; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
