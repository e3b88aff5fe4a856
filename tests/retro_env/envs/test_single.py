import copy
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import retro_env
from retro_env.spaces.attributes import NAMES

pytestmark = pytest.mark.filterwarnings("error")
IDLE = np.array([1, 2, 10, 0])  # stop, and hold fire
SNIPE = np.array([1, 2, 10, 6])  # stop, and fire head-on with power 3


def make(seed=0, **settings):
    env = gym.make("RetroDuel-v0", **settings)
    env.reset(seed=seed)
    env.action_space.seed(seed)
    return env


def column(env, steps, name):
    return steps.observation[:, env.unwrapped.attribute_names.index(name)]


def total(steps, name):
    return sum(info[name] for info in steps.info)


def test_importing_and_stepping_need_no_torch():
    code = """if True:
        import sys, gymnasium, retro_env, retro_env.agents
        env = gymnasium.make("RetroDuel-v0")
        env.reset()
        env.step(env.action_space.sample())
        print(*{"torch", "stable_baselines3", "pygame", "matplotlib"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in retro_env.ENV_SETTINGS),
        ("RetroDuel-v0", {"actions": "raw", "radar": "manual", "attributes": "perceptual"}),
        ("RetroDuel-v0", {"radar": "manual", "episode": "battle", "frame_skip": 4}),
        ("RetroDuel-v0", {"opponent": ["simplebot", "rammer+head-on"], "reward": "sparse"}),
    ],
)
def test_gymnasiums_checker(name, settings, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    check_env(gym.make(name, **settings).unwrapped, skip_render_check=bool(settings))


def test_the_default_observation_has_both_tanks_targeting_attributes():
    env = make()
    names = env.unwrapped.attribute_names
    each = """flight_time lateral_velocity acceleration forward_mea reverse_mea since_deceleration
        guess_factor advancing_velocity heading_sin heading_cos wall_ahead wall_behind energy"""
    wanted = {f"{tank}_{name}" for tank in ("own", "enemy") for name in each.split()}
    assert set(names) > wanted | {"distance", "gun_heat", "wave_0_arrival", "wave_1_power"}
    assert env.observation_space.shape == (len(names),)
    assert env.observation_space.dtype == np.float32 and env.observation_space.is_bounded()


@pytest.mark.parametrize("chosen", ["perceptual", ["own_energy", "distance", "wave_0_power"]])
def test_a_choice_of_attributes_picks_columns_and_changes_nothing_else(chosen, script, play):
    full, few = make(attributes=NAMES[: NAMES.index("enemy_hit_rate")]), make(attributes=chosen)
    actions = script(full.action_space, 600)
    expected, steps = play(full, actions), play(few, actions)
    for name in few.unwrapped.attribute_names:
        assert_array_equal(column(few, steps, name), column(full, expected, name), name)
    default = play(make(), actions).observation
    assert_array_equal(default, expected.observation[:, : default.shape[1]])
    assert_array_equal(steps.reward, expected.reward)


def test_an_enemy_shot_shows_as_a_wave_that_arrives_with_the_damage(episode):
    env = make(opponent="still+head-on", max_ticks=90)
    steps = episode(env, IDLE)
    hit = next(tick for tick, info in enumerate(steps.info) if info["damage_taken"])
    assert column(env, steps, "wave_0_power")[hit - 1] * 3 == pytest.approx(2)
    assert column(env, steps, "wave_0_arrival")[hit - 1] * 60 < 4
    assert not column(env, steps, "wave_0_power")[:29].any()
    assert column(env, steps, "own_energy")[hit] * 200 == pytest.approx(90)


def test_the_radar_locks_by_itself_unless_it_is_manual(episode):
    locked = make(max_ticks=200, opponent="orbiter")
    assert not column(locked, episode(locked, IDLE), "scan_age")[8:].any()
    manual = make(max_ticks=200, opponent="orbiter", radar="manual")
    assert (column(manual, episode(manual, [*IDLE, 5]), "scan_age") > 0).mean() > 0.7


def test_an_enemy_that_was_never_scanned_shows_in_no_observation(play):
    runs = [
        play(make(opponent=name, actions="raw", radar="manual"), np.zeros((25, 5), np.float32))
        for name in ("still", "orbiter")
    ]
    assert_array_equal(runs[0].observation, runs[1].observation)


def test_tactical_actions_orbit_close_in_and_stop(play):
    def after(way, attack):
        env = make(seed=3, opponent="still", width=1200, height=1000)
        steps = play(env, [[2, 2, 10, 0]] * 12 + [[way, attack, 10, 0]] * 20)
        return {name: column(env, steps, name)[11:] for name in env.unwrapped.attribute_names}

    assert after(2, 2)["own_lateral_velocity"][-1] > 0.99
    assert after(1, 2)["own_velocity"][-1] == 0
    assert after(2, 4)["distance"][-1] < after(2, 2)["distance"][-1] < after(2, 0)["distance"][-1]
    assert len(set(after(2, 2)["own_direction"])) == 1
    assert len(set(after(0, 2)["own_direction"])) == 2


def test_raw_actions_reach_the_limits_of_a_command_and_are_clipped_there(play):
    def run(size):
        env = make(seed=3, opponent="still", actions="raw", radar="manual")
        steps = play(env, [np.full(5, size)] * 40)
        return env, steps

    env, steps = run(1.0)
    assert column(env, steps, "own_velocity").max() == 1
    assert np.diff(column(env, steps, "own_energy") * 200).min() <= -3 + 1e-4
    assert_equal(run(np.inf)[1], steps)
    assert_equal(run(-7.0)[1], run(-1.0)[1])


@pytest.mark.parametrize("settings", [{}, {"frame_skip": 7}, {"episode": "battle", "rounds": 3}])
def test_reward_components_sum_to_the_official_score(settings, episode):
    env = make(opponent=["rammer+head-on", "orbiter+linear"], **settings)
    for seed in range(4):
        env.reset(seed=seed)
        steps = episode(env, env.action_space.sample)
        last = steps.info[-1]
        assert_allclose(total(steps, "damage_dealt") + total(steps, "bonus_won"), last["score"])
        lost = total(steps, "damage_taken") + total(steps, "bonus_lost")
        assert_allclose(lost, last["enemy_score"])
        gains = [
            info["damage_dealt"] + info["bonus_won"] - info["damage_taken"] - info["bonus_lost"]
            for info in steps.info
        ]
        assert_allclose(steps.reward, np.divide(gains, 100), atol=1e-12)
        assert not any("outcome" in info for info in steps.info[:-1])


def test_a_won_round_scores_as_in_robocode(episode):
    steps = episode(make(opponent="still"), SNIPE)
    last = steps.info[-1]
    assert steps.terminated[-1] and not steps.truncated[-1]
    assert (last["outcome"], last["hits"], last["enemy_shots"]) == (1, 7, 0)
    assert (last["score"], last["enemy_score"]) == (100 + 20 + 60, 0)
    assert last["shots"] >= 7 and last["ticks"] == len(steps.reward)


@pytest.mark.parametrize(
    ("opponent", "action", "outcome"),
    [("still", SNIPE, 1), ("still+head-on", IDLE, -1), ("still", IDLE, 0)],
)
def test_the_sparse_reward_is_the_outcome(opponent, action, outcome, episode):
    steps = episode(make(opponent=opponent, reward="sparse", frame_skip=5), action)
    assert not steps.reward[:-1].any()
    assert steps.reward[-1] == steps.info[-1]["outcome"] == outcome
    assert steps.terminated[-1]


def test_a_timeout_is_a_truncated_draw_that_keeps_its_damage(episode):
    steps = episode(make(opponent="still", max_ticks=90), SNIPE)
    last = steps.info[-1]
    assert len(steps.reward) == 90 and steps.truncated[-1] and not steps.terminated[-1]
    assert last["outcome"] == 0 and last["score"] == 16 * last["hits"] > 0


def test_frame_skip_repeats_an_action(script, episode):
    raw = script(make(actions="raw").action_space, 2000)
    coarse = episode(make(actions="raw", frame_skip=4), iter(raw).__next__)
    fine = episode(make(actions="raw"), iter(raw.repeat(4, axis=0)).__next__)
    assert_array_equal(coarse.observation[:-1], fine.observation[3:-1:4])
    assert_array_equal(coarse.observation[-1], fine.observation[-1])
    assert_allclose(coarse.reward, np.add.reduceat(fine.reward, range(0, len(fine.reward), 4)))


def test_a_battle_episode_is_its_rounds_together(episode):
    settings = {"opponent": "simplebot", "rounds": 3, "frame_skip": 5}
    rounds, battles = make(**settings), make(episode="battle", **settings)
    for _ in range(2):
        parts = []
        for _ in range(3):
            parts.append(episode(rounds, SNIPE).info[-1])
            rounds.reset()
        steps = episode(battles, SNIPE)
        battles.reset()
        for name in ("score", "enemy_score", "shots", "enemy_hits", "ticks", "wins", "losses"):
            assert steps.info[-1][name] == pytest.approx(sum(part[name] for part in parts))
        assert steps.terminated[-1] and steps.info[-1]["outcome"] == -1


def test_a_timeout_ends_a_round_and_not_its_battle(episode):
    steps = episode(make(episode="battle", rounds=3, max_ticks=20), IDLE)
    assert len(steps.reward) == 60


def test_a_seed_fixes_the_trajectory_and_wipes_what_the_opponent_has_learned(script, play):
    env = make(seed=7, opponent="simplebot", frame_skip=3)
    actions = script(env.action_space, 700)
    first = play(env, actions)
    assert first.terminated.sum() > 2
    env.reset(seed=7)
    assert_equal(play(env, actions), first)
    env.reset(seed=8)
    assert not np.array_equal(play(env, actions).observation, first.observation)


def test_unseeded_envs_differ():
    first, second = (gym.make("RetroDuel-v0") for _ in range(2))
    runs = []
    for env in (first, second):
        env.reset()
        runs.append([env.step(IDLE)[0] for _ in range(10)])
    assert not np.array_equal(*runs)


def test_observations_are_fresh_arrays_and_actions_are_left_alone():
    env = make()
    first, action = env.reset(seed=0)[0], SNIPE.copy()
    kept = first.copy()
    second, *_, info = env.step(action)
    assert env.step(action)[-1] is not info
    assert not np.shares_memory(first, second)
    assert_array_equal(first, kept)
    assert_array_equal(action, SNIPE)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("name", retro_env.ENV_SETTINGS)
def test_a_copy_made_in_mid_battle_goes_on_alike_and_apart(clone, name, script, play):
    env = gym.make(name, opponent=["simplebot", "orbiter+linear"], rounds=3)
    env.unwrapped.set_opponent_weights([1, 0])
    env.reset(seed=1)
    actions = script(env.action_space, 100 if "Aim" in name else 1500)
    play(env, actions[: len(actions) // 2])
    twin = clone(env)
    expected = play(env, actions)
    del env
    assert_equal(play(twin, actions), expected)


def test_a_copy_made_before_the_first_reset_works():
    twin = pickle.loads(pickle.dumps(gym.make("RetroDuel-v0")))
    assert_array_equal(twin.reset(seed=4)[0], make().reset(seed=4)[0])


def test_frames_show_the_duel_and_leave_it_alone(script, play):
    env = make(render_mode="rgb_array", opponent="simplebot")
    actions = script(env.action_space, 100)
    first = env.render()
    steps = play(env, actions)
    frame = env.render()
    assert frame.dtype == np.uint8 and frame.shape == first.shape and frame.shape[2] == 3
    assert (frame != first).any()
    assert_array_equal(copy.deepcopy(env).render(), frame)
    assert_equal(play(make(opponent="simplebot"), actions), steps)
    env.close()
    env.close()
