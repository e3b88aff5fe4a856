"""Released envs and bots keep their play, bit for bit.

`python tests/released/test_trajectories.py` adds the cases that trajectories.json lacks, and never
changes one that it has.
"""

import hashlib
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import retro_env
from retro_env.agents import ReferencePolicy

PINS = Path(__file__).with_name("trajectories.json")
FILES = Path(__file__).with_name("files")
ENVS, STEPS = 9, 1500
DUEL, AIM, DODGE = "RetroDuel-v0", "RetroAim-v0", "RetroDodge-v0"
UNLISTED = ["enemy_speed", "enemy_since_reversal", "own_since_reversal"]
INFO = """damage_dealt damage_taken bonus_won bonus_lost outcome score enemy_score shots hits
    enemy_shots enemy_hits wins losses ticks opponent shot hit_shots""".split()  # noqa: SIM905
CASES = {
    "duel": (DUEL, {}),
    "raw": (DUEL, {"actions": "raw", "reward": "sparse"}),
    "manual radar": (DUEL, {"radar": "manual", "reward": "hits"}),
    "raw, manual radar": (DUEL, {"actions": "raw", "radar": "manual", "reward": "hits-taken"}),
    "perceptual": (DUEL, {"attributes": "perceptual", "width": 1000, "height": 500}),
    "adaptive": (DUEL, {"attributes": "adaptive", "opponent": "simplebot", "rounds": 2}),
    "unlisted attributes": (DUEL, {"attributes": UNLISTED, "max_ticks": 300}),
    "battles": (DUEL, {"episode": "battle", "rounds": 2, "frame_skip": 3}),
    "pool": (DUEL, {"opponent": ["walls", "rammer+head-on"], "rounds": 1, "frame_skip": 4}),
    "same step": (DUEL, {"autoreset_mode": "SameStep", "max_episode_steps": 200}),
    "aim": (AIM, {}),
    "aim, same step": (AIM, {"movement": "walls", "power": 0.5, "autoreset_mode": "SameStep"}),
    "dodge": (DODGE, {}),
}
REFERENCES = ["duel", "raw", "manual radar", "raw, manual radar", "aim", "dodge"]
BOTS = """simplebot retrogirl champion ppo-duelist ppo-league hint-follower ppo-raw still+none
    walls+head-on spinner+random wanderer+tree oscillator+circular orbiter+linear stop-and-go+knn
    rammer+hybrid skipper+perceptual-stateful surfer+perceptual
    champion-surfer+learned""".split()  # noqa: SIM905
STORED = "league hints raw sac dqn evolved/genome.json tree.json learned.json".split()  # noqa: SIM905


def digest(values):
    """Adding 0 turns -0.0 into 0.0."""
    arrays = (np.asarray(value, float) + 0.0 for value in values)
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]


def random_actions(space, count):
    random = np.random.RandomState(0)  # whose stream NumPy keeps fixed
    shape = STEPS, count, *space.shape
    if isinstance(space, gym.spaces.Box):
        return random.uniform(-1, 1, shape)
    return random.randint(space.nvec if space.shape else space.n, size=shape)


def trajectory(case, reference=False):
    env_id, settings = CASES[case]
    env = gym.make_vec(env_id, ENVS, **settings)
    expert = ReferencePolicy("simplebot", env) if reference else None
    observations, steps = [env.reset(seed=7)[0]], []
    actions = random_actions(env.single_action_space, ENVS)
    for action in actions[: STEPS // 5 if env_id == AIM else STEPS]:
        action = expert.predict(observations[-1])[0] if expert else action
        observation, *outputs, info = env.step(action)
        observations.append(observation)
        infos = info, info.get("final_info", {})
        steps += [action, *outputs, *(each[key] for each in infos for key in INFO if key in each)]
        steps += [final for final in info.get("final_obs", []) if final is not None]
    space = env.single_observation_space
    return {
        "attributes": " ".join(env.attribute_names),
        "space": digest([space.low, space.high]),
        "observations": digest(observations),
        "steps": digest(steps),
    }


def both_seats():
    env, values = retro_env.parallel_env(frame_skip=2), []
    env.reset(seed=7)
    for actions in random_actions(env.action_space("tank_0"), 2):
        *outputs, infos = env.step(dict(zip(env.agents, actions, strict=True)))
        for agent, info in infos.items():
            values += [output[agent] for output in outputs] + [info.get(key, 0) for key in INFO]
        if not env.agents:
            env.reset()
    return digest(values)


def battle(bot):
    results = retro_env.play_battles(bot, "orbiter+knn", [7, 8], rounds=3)
    return digest(results[key] for key in INFO if key in results.dtype.names)


PLAYS = {
    **{case: (trajectory, case) for case in CASES},
    **{f"simplebot in {case}": (trajectory, case, True) for case in REFERENCES},
    "both seats": (both_seats,),
    **{bot: (battle, bot) for bot in BOTS},
    **{f"stored {name}": (battle, FILES / name) for name in STORED},
}


def play(name):
    function, *arguments = PLAYS[name]
    return function(*arguments)


@pytest.mark.parametrize("name", PLAYS)
def test_it_plays_as_it_did_when_it_was_released(name):
    assert play(name) == json.loads(PINS.read_text())[name]


if __name__ == "__main__":
    pins = json.loads(PINS.read_text()) if PINS.exists() else {}
    pins |= {name: play(name) for name in PLAYS if name not in pins}
    PINS.write_text(json.dumps(pins, indent=1) + "\n")
