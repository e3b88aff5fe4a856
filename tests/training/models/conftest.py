import numpy as np
import pytest
import torch

from retro_env import play_battles
from retro_env.control.resolver import find_bot

FIELD = {"rounds": 3, "max_ticks": 150}
OPPONENT = "orbiter+linear"
KEYS = ("score", "enemy_score", "shots", "hits", "enemy_hits", "ticks")


@pytest.fixture
def scrambled():
    """Untrained weights, but large enough that every input changes the action."""

    def scramble(model):
        torch.manual_seed(0)
        for parameter in getattr(model, "policy", model).parameters():
            parameter.data += 0.4 * torch.randn_like(parameter)
        return model

    return scramble


@pytest.fixture
def battle():
    """The totals of the battle with seed 5, played by any player outside its env."""

    def play(player, **options):
        (result,) = play_battles(find_bot(player, **options), OPPONENT, [5], **FIELD)
        return [float(result[key]) for key in KEYS]

    return play


@pytest.fixture
def battle_in_env():
    """The same, played by a model in a VecEnv of one, through all its wrappers."""

    def play(model, env):
        totals, state, starts, rounds = np.zeros(len(KEYS)), None, np.ones(1, bool), 0
        episodes = 1 if env.get_attr("episode")[0] == "battle" else FIELD["rounds"]
        env.seed(5)
        observations = env.reset()
        while rounds < episodes:
            actions, state = model.predict(observations, state, starts, deterministic=True)
            observations, _, starts, (info,) = env.step(actions)
            if starts[0]:
                totals, rounds = totals + [info[key] for key in KEYS], rounds + 1
        assert totals[2] > 0
        return pytest.approx(totals.tolist())

    return play
