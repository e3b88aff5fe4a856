import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from numpy.testing import assert_array_equal

from retro_env.agents import ReferencePolicy
from retro_env.sb3 import make_vec_env

SETTINGS = {"frame_skip": 3, "reward": {"hits": 1, "enemy_energy": -0.1, "outcome": 5}}
DUELS = 70


@pytest.mark.parametrize("duel", [0, DUELS - 1])
def test_neighbouring_rows_are_pettingzoos_two_agents(duel, script):
    rows = slice(2 * duel, 2 * duel + 2)
    vector = gym.make_vec("RetroDuel-v0", 2 * DUELS, opponent="self", num_threads=2, **SETTINGS)
    sb3 = make_vec_env(n_envs=2 * DUELS, seed=4, opponent="Self", **SETTINGS)
    single = pettingzoo.make("parallel", "RetroDuel-v0", **SETTINGS)
    expected = list(single.reset(seed=4 + 2 * duel)[0].values())
    assert_array_equal(vector.reset(seed=4)[0][rows], expected)
    assert_array_equal(sb3.reset()[rows], expected)
    space = vector.single_action_space
    for actions in script(space, 1000 * 2 * DUELS).reshape(1000, -1, 4):
        *outputs, infos = single.step(dict(zip(single.agents, actions[rows], strict=True)))
        *batched, info = vector.step(actions)
        _, rewards, _, sb3_infos = sb3.step(actions)
        for output, batch in zip(outputs, batched, strict=True):
            assert_array_equal(batch[rows], list(output.values()))
        assert_array_equal(rewards[rows], np.float32(batched[1][rows]))
        for side, own in enumerate(infos.values()):
            assert {key: info[key][2 * duel + side] for key in own} == own
            assert {key: sb3_infos[2 * duel + side][key] for key in own} == own
        if not single.agents:
            break
    first, second = infos.values()
    assert (first["score"], first["outcome"]) == (second["enemy_score"], -second["outcome"])
    assert_array_equal(vector.state()[2 * duel], single.state())


def test_what_self_play_cannot_do_is_refused():
    with pytest.raises(ValueError, match="even number"):
        gym.make_vec("RetroDuel-v0", 3, opponent="self")
    with pytest.raises(ValueError, match="make_vec"):
        gym.make("RetroDuel-v0", opponent="self")
    with pytest.raises(ValueError, match="in a list"):
        gym.make_vec("RetroDuel-v0", 2, opponent=["self", "walls"])
    with pytest.raises(ValueError, match="tactical or raw"):
        gym.make_vec("RetroAim-v0", 2, opponent="self")
    env = gym.make_vec("RetroDuel-v0", 2, opponent="self")
    with pytest.raises(ValueError, match="no opponent"):
        env.reset(options={"opponent": "walls"})
    with pytest.raises(TypeError, match="one open seat"):
        ReferencePolicy("walls", env)
