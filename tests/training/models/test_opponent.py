"""Any object with `predict`, in the opponent's seat and wherever else a bot can go."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import RecurrentPPO

from retro_env import Duel, Robot, play_battles
from retro_env.agents import ReferencePolicy
from retro_env.sb3 import make_vec_env
from retro_env.training import export
from retro_env.training.evaluation.players import find_player
from retro_env.training.evaluation.tournament import cross_play
from retro_env.training.evaluation.watch import save_replay
from retro_env.training.wavesim.recorder import record_battle


class Counter:
    """It reverses on every twentieth step of its episode."""

    def __init__(self):
        self.batches = []

    def predict(self, observations, state=None, episode_start=None, deterministic=True):
        self.batches.append(len(observations))
        steps = np.where(episode_start, 0, 0 if state is None else state + 1)
        actions = np.tile([2, 2, 10, 5], (len(observations), 1))
        actions[steps % 20 == 19, 0] = 0
        return actions, steps


def trajectory(env, steps=300):
    env.action_space.seed(0)
    return np.array(
        [env.reset(seed=3)[0], *(env.step(env.action_space.sample())[0] for _ in range(steps))]
    )


@pytest.mark.parametrize("options", [{}, {"autoreset_mode": "SameStep", "num_threads": 2}])
def test_one_batched_call_a_step(options):
    model = Counter()
    trajectory(gym.make_vec("RetroDuel-v0", 130, opponent=model, max_ticks=70, **options), 200)
    ends = 0 if options else 2  # a step that only ends the episodes needs no action
    assert model.batches == [130] * (201 - ends)


@pytest.mark.parametrize(("own_skip", "its_skip"), [(1, 3), (4, 1), (3, 2)])
def test_a_recurrent_model_plays_as_its_export_at_any_frame_skip(
    own_skip, its_skip, scrambled, tmp_path
):
    trained, network = make_vec_env(frame_skip=its_skip), {"lstm_hidden_size": 8, "net_arch": []}
    model = scrambled(RecurrentPPO("MlpLstmPolicy", trained, policy_kwargs=network, seed=0))
    settings = {"frame_skip": own_skip, "max_ticks": 61, "rounds": 2, "autoreset_mode": "SameStep"}
    in_python, compiled = (
        trajectory(gym.make_vec("RetroDuel-v0", 5, opponent=[each, "walls"], **settings), 150)
        for each in (model, export(model, tmp_path / "policy.npz"))
    )
    np.testing.assert_array_equal(in_python, compiled)


def test_a_copy_of_the_env_carries_its_opponents_state():
    env = gym.make_vec("RetroDuel-v0", 3, opponent=Counter())
    trajectory(env, 30)
    envs, action = (
        [env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))],
        env.action_space.sample(),
    )
    first, *others = ([each.step(action)[0] for _ in range(40)] for each in envs)
    np.testing.assert_array_equal(others, [first, first])


def test_it_is_recorded_watched_entered_in_a_tournament_and_run_on_percepts(tmp_path):
    (result,) = play_battles(Counter(), Counter(), [0], rounds=1)
    recording = record_battle(Counter(), Counter(), rounds=1)
    assert len(recording.tick) == result.ticks and recording.hit[:, 0].sum() <= result.hits
    assert (
        save_replay(find_player(Counter()), Counter(), tmp_path / "a.gif", 0.2, max_ticks=30) == 10
    )
    table = cross_play([find_player(each) for each in (Counter(), Counter(), "still")], 2, 1, 0)
    assert table.names[-1] == "still" and table.shares[0, 2] > 0.95
    duel, robots = Duel(seed=0), [Robot(Counter()), Robot("still")]
    while not duel.done:
        for robot, percept in zip(robots, duel.percepts, strict=True):
            robot.percept = percept
        duel.step(*(robot.act() for robot in robots))
    assert duel.tanks[0].alive


@pytest.mark.parametrize(
    ("actions", "fault"),
    [
        (np.zeros(4), "an action for each"),
        (np.full((2, 4), 9), "out of range"),
        (np.zeros((2, 3)), "shape"),
    ],
)
def test_bad_actions_are_refused(actions, fault):
    class Broken:
        def predict(self, *_, **__):
            return actions, None

    with pytest.raises(ValueError, match=fault):
        gym.make_vec("RetroDuel-v0", 2, opponent=Broken()).reset()


def test_a_reference_policy_is_no_opponent():
    with pytest.raises(ValueError, match="give its bot, 'walls'"):
        gym.make("RetroDuel-v0", opponent=ReferencePolicy("walls", gym.make("RetroDuel-v0")))
