import copy
import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

import retro_env
from retro_env import Bot, Command, Gun, Mind, Part, Record, Sight
from retro_env.control import registry

IDLE = [1, 2, 10, 0]
MOVEMENTS = "still walls spinner wanderer oscillator orbiter stop-and-go rammer"


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    kinds = ("bot", "movement", "gun")
    monkeypatch.setattr(
        registry, "_entries", {kind: dict(registry.entries(kind)) for kind in kinds}
    )


def make(opponent, seed=0, **settings):
    env = gym.make("RetroDuel-v0", opponent=opponent, **settings)
    env.reset(seed=seed)
    return env


def column(env, steps, name):
    return steps.observation[..., env.unwrapped.attribute_names.index(name)]


def test_the_default_is_the_orbiter_with_a_linear_gun(script, play):
    default = gym.make("RetroDuel-v0")
    default.reset(seed=0)
    actions = script(default.action_space, 200)
    assert_equal(play(default, actions), play(make("orbiter+linear"), actions))


def test_the_movements_all_differ(play):
    paths = [play(make(name), [[1, 2, 10, 1]] * 100).observation for name in MOVEMENTS.split()]
    assert len({path.tobytes() for path in paths}) == len(paths)


def test_the_orbiter_keeps_its_speed_and_distance_and_reverses_at_random(play):
    env = gym.make_vec("RetroDuel-v0", 64, opponent="orbiter", width=2000, height=2000)
    env.reset(seed=0)
    steps = play(env, [[IDLE] * 64] * 440)
    assert np.median(column(env, steps, "distance")[300:] * 1200) == pytest.approx(400, abs=30)
    speed = abs(column(env, steps, "enemy_velocity")[300:] * 8)
    assert (speed == 8).mean() > 0.5
    reversals = np.diff(column(env, steps, "enemy_direction")[300:], axis=0) != 0
    assert 0.025 < reversals.mean() < 0.04  # some are undone before the tank has turned round
    assert np.median(column(env, steps, "enemy_energy")[-1] * 200) > 99  # it keeps off the walls


@pytest.mark.parametrize("gun", ["head-on", "linear", "circular", "random"])
def test_a_gun_fires_power_2_whenever_it_can(gun, episode):
    env = make(f"orbiter+{gun}", max_ticks=170)
    steps = episode(env, [2, 2, 10, 0])
    assert set((column(env, steps, "wave_0_power") * 3).round(4)) == {0, 2}
    assert steps.info[-1]["enemy_shots"] == 10  # from tick 31, every 14 or 15


def test_a_list_is_drawn_from_once_a_battle_by_its_weights(play):
    names = ["still", "orbiter", "still+head-on"]
    env = gym.make_vec(
        "RetroDuel-v0", 300, opponent=names, rounds=3, max_ticks=1, autoreset_mode="SameStep"
    )

    def draw():
        env.reset(seed=0)
        infos = play(env, [[IDLE] * 300] * 6).info
        return np.reshape([info["final_info"]["opponent"] for info in infos], (2, 3, 300))

    assert env.opponent_names == names
    drawn = draw()
    assert (drawn == drawn[:, :1]).all() and (drawn[0] != drawn[1]).any()
    assert np.bincount(drawn[:, 0].ravel()) == pytest.approx([200] * 3, abs=45)
    env.set_opponent_weights([3, 0, 1])
    for bad in ([1, 1], [0, 0, 0], [1, -1, 1], [1, np.nan, 1], [np.inf, 1, 1]):
        with pytest.raises(ValueError, match="3 finite weights"):
            env.set_opponent_weights(bad)
    assert np.bincount(draw()[:, 0].ravel()).tolist() == pytest.approx([450, 0, 150], abs=45)


class Odometer(Record):
    ticks: int


def weave(sight: Sight, mind: Mind, memory: Odometer) -> None:
    memory.ticks += 1
    mind.command.distance = 100.0 if memory.ticks // 15 % 2 else -100.0
    mind.command.max_speed, mind.command.turn = 6.0, 0.05


def point_blank(sight: Sight, mind: Mind) -> None:
    mind.shot.heading = mind.shot.bearing


class Weaver:
    """`weave` in plain Python."""

    def __init__(self):
        self.ticks = 0

    def __call__(self, sight):
        self.ticks += 1
        return Command(100.0 if self.ticks // 15 % 2 else -100.0, 6.0, 0.05)


def test_a_users_bot_plays_the_same_compiled_or_in_python(script, play):
    retro_env.register_movement("weave", Part(weave))
    retro_env.register_bot("Weaver", Weaver)
    runs = []
    for name in ("weave+none", "weaver"):
        env = gym.make_vec("RetroDuel-v0", 70, opponent=name, rounds=2, max_ticks=20, num_threads=2)
        env.reset(seed=0)
        runs.append(play(env, script(env.action_space, 70)))
    assert_equal(*runs)
    assert abs(column(env, runs[0], "enemy_velocity")).max() == 6 / 8


def test_a_users_gun_mixes_with_any_movement(episode):
    retro_env.register_gun("point blank", Gun(Part(point_blank), power=3.0))
    last = episode(make("orbiter+point-blank"), IDLE).info[-1]
    assert (last["outcome"], last["enemy_hits"]) == (-1, 7)


@pytest.mark.parametrize("bot", [Bot(Part(weave)), retro_env.python_bot(Weaver)])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_a_users_bot_and_its_memory(bot, clone, play):
    env = make(bot)
    play(env, [IDLE] * 22)
    twin = clone(env)
    assert_equal(play(env, [IDLE] * 40), play(twin, [IDLE] * 40))


def test_a_bot_remembers_for_one_battle():
    births = []

    def factory():
        births.append(rounds := [])
        return lambda sight: rounds.append(int(sight.percept.round)) or Command()

    env = make(retro_env.python_bot(factory), rounds=3)
    for seed in (None, None, None, None, 5):
        env.reset(seed=seed)
    assert births == [[0, 1, 2], [0, 1], [0]]


def peek(sight):
    sight.percept.me.energy = 1000


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        (lambda sight: 1 / 0, ZeroDivisionError, "division"),
        (lambda sight: (1, 2), TypeError, "Expected a retro_env.Command"),
        (lambda sight: Command(turn=math.nan), ValueError, "turn is NaN"),
        (peek, ValueError, "read-only"),
    ],
)
def test_a_python_bots_fault_is_raised_from_the_step(act, error, message):
    env = make(retro_env.python_bot(lambda: lambda s: act(s) if s.percept.tick == 2 else Command()))
    env.step(IDLE)
    with pytest.raises(error, match=message):
        env.step(IDLE)
    assert_array_equal(env.reset(seed=0)[0], make("still").reset(seed=0)[0])


def haywire(sight: Sight, mind: Mind) -> None:
    mind.command.distance = mind.command.turn = mind.command.max_speed = math.nan
    mind.shot.heading = math.nan


def test_a_compiled_bots_nan_does_not_reach_the_agent(episode):
    env = make(Bot(Part(haywire), Gun(Part(haywire))), max_ticks=100)
    steps = episode(env, [2, 2, 10, 6])
    assert all(map(env.observation_space.contains, steps.observation))
    assert steps.info[-1]["hits"] > 0


@pytest.mark.parametrize("name", ["simplebot", "Linear", "a+b", ""])
def test_a_name_that_is_taken_or_cannot_be_typed_is_refused(name):
    with pytest.raises(ValueError, match="name"):
        retro_env.register_bot(name, Weaver)


def strays(sight: Sight, mind: Mind):
    mind.command.turn = sight.incoming[sight.percept.tick].x


def test_a_compiled_bots_fault_is_raised_from_the_step():
    env = gym.make("RetroDuel-v0", opponent=Bot(Part(strays)))
    env.reset(seed=0)
    with pytest.raises(RuntimeError, match="index out of range: strays"):
        for _ in range(20):
            env.step([1, 0, 0, 0])
