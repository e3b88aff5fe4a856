import gymnasium as gym
import numpy as np
import pytest

from retro_env.arena.rewards import TERMS
from retro_env.sim.percept import HIT_WALL, RAMMED

SETTINGS = {"actions": "raw", "opponent": "rammer+head-on", "width": 400, "height": 400}


def play(reward, **settings):
    """Each step's reward and info, and both robots' percepts after it."""
    env = gym.make("RetroDuel-v0", reward=reward, **SETTINGS, **settings).unwrapped
    env.reset(seed=2, options={"energy": (90, 120), "start": [(100, 100, 0.7), (160, 150, 3)]})
    steps, over, tick = [], False, 0
    while not over:
        action = [1.0 if tick // 40 % 2 else -1.0, 0.1, 0.3, 0.5]
        _, reward, terminated, truncated, info = env.step(np.array(action))
        percepts = [seat.sights[0].percept for seat in env.arena.seats]
        kinds = [percept.events["kind"][: percept.event_count].tolist() for percept in percepts]
        steps.append((reward, info, kinds, [float(percept.me.energy) for percept in percepts]))
        over, tick = terminated or truncated, tick + 1
    return list(zip(*steps, strict=True))


def test_each_term_is_what_its_name_says():
    _, infos, kinds, energies = play("score")
    last, expected = infos[-1], {}
    for side, prefix in enumerate(("", "enemy_")):
        expected[f"{prefix}wall_hits"] = [step[side].count(HIT_WALL) for step in kinds]
        expected[f"{prefix}rams"] = [step[side].count(RAMMED) for step in kinds]
        expected[f"{prefix}energy"] = np.diff([(90, 120), *energies], axis=0)[:, side]
    assert [name for name, values in expected.items() if not np.any(values)] in (
        [],
        ["enemy_wall_hits"],
    )
    for term in TERMS:
        rewards = np.array(play({term: 2})[0])
        if term in expected or term in infos[0]:
            each = expected[term] if term in expected else [info[term] for info in infos]
            np.testing.assert_allclose(rewards, 2 * np.array(each), atol=1e-9, err_msg=term)
        else:
            assert rewards.sum() == 2 * last[term], term


def test_terms_add_up_over_a_battle_whatever_the_frame_skip():
    weights = {"Hits": 1, "enemy shots": -0.25, "outcome": 10, "wins": 3}
    rewards, infos, *_ = play(weights, episode="battle", rounds=4, frame_skip=7)
    last = infos[-1]
    expected = last["hits"] - last["enemy_shots"] / 4 + 10 * last["outcome"] + 3 * last["wins"]
    assert sum(rewards) == expected


@pytest.mark.parametrize(
    ("reward", "fault"),
    [
        ({"kills": 1}, "Unknown reward term 'kills'.*wall_hits"),
        ({}, "one or more"),
        ({"hits": 1, "Hits": 2}, "each once"),
        ({"hits": np.nan}, "finite"),
        ({"hits": "1"}, "finite"),
        (3, "Unknown reward"),
    ],
)
def test_bad_weights_are_refused(reward, fault):
    with pytest.raises(ValueError, match=fault):
        gym.make("RetroDuel-v0", reward=reward)
