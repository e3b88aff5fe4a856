import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from retro_env import play_battles
from retro_env.agents.policies.policy import read_policy
from retro_env.agents.policies.waves.history import (
    BINS,
    BULLETS,
    CAPACITIES,
    OUTCOME,
    SHOTS,
    STARTS,
    VISIT_TICKS,
    VISITS,
)
from retro_env.agents.policies.waves.outlook import install_forecasters
from retro_env.agents.policies.waves.shots import EXAMPLES, IN_FLIGHT, MISSES_PER_EXAMPLE
from retro_env.sb3 import make_vec_env
from retro_env.training import evaluate, export, train
from retro_env.training.rl.choices import make_config
from retro_env.training.rl.learners import make_model
from retro_env.training.rl.waves.forecaster import Batch, Tally

ENVS = 4
EVERY = np.arange(ENVS)
FORWARD_AND_FIRE = np.tile([2, 2, 10, 1], (ENVS, 1))


def scrambled(**settings):
    """An untrained model whose every weight matters, in its env."""
    config = make_config(envs=ENVS, episode="battle", **settings)
    model = make_model(config, make_vec_env(config.env, ENVS, **config.settings), seed=0)
    for parameter in model.policy.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    install_forecasters(model.env.weights, model.policy.forecaster_arrays())
    return model


def stepped(env, steps, actions=FORWARD_AND_FIRE):
    env.reset()
    for _ in range(steps):
        env.step(actions)
    return env.memories


def outcomes(target, table):
    history, start = target["history"], STARTS[table]
    return history["rows"][OUTCOME, start : start + history["counts"][table]]


def test_the_history_holds_what_happened():
    env = scrambled(opponent=["still+head-on"]).env
    stand_and_fire = np.tile([1, 2, 10, 1], (ENVS, 1))
    memories, middle = stepped(env, 60, stand_and_fire), {BINS // 2 - 1, BINS // 2}
    sights = env.venv.arena.seats[0].sights
    for index, memory in enumerate(memories):
        for tank in ("own", "enemy"):
            target, track = memory[tank], getattr(sights[index], tank)
            for table in (VISITS, SHOTS, BULLETS):
                assert set(outcomes(target, table)) <= middle and len(outcomes(target, table))
            assert track.hits <= len(outcomes(target, BULLETS)) <= track.shots
            arrived = (track.in_flight - track.first_wave) / VISIT_TICKS
            assert len(outcomes(target, VISITS)) == pytest.approx(arrived, abs=1)


def test_a_miss_teaches_only_that_the_bullet_was_not_where_we_were():
    own = stepped(scrambled(opponent=["still+head-on"]).env, 400)["own"]
    examples = own["examples"][own["examples"]["weight"] > 0]
    misses = examples[examples["inside"] == 0]
    assert len(misses) >= ENVS and set(misses["weight"]) == {MISSES_PER_EXAMPLE}
    assert ((misses["low"] > BINS / 2) | (misses["high"] < BINS / 2)).all()
    hits = examples[examples["inside"] == 1]
    np.testing.assert_allclose((hits["low"] + hits["high"]) / 2, BINS / 2, atol=1)


def test_a_new_battle_starts_with_nothing_remembered():
    env = scrambled().env
    env.seed(0)
    first = env.reset()
    assert stepped(env, 100)["enemy"]["history"]["counts"].any()
    env.seed(0)
    np.testing.assert_array_equal(env.reset(), first)
    assert not env.memories["enemy"]["history"]["counts"].any()


def compare_forecasts(forecaster, targets, forecasts, wanted):
    targets = targets.copy()
    targets["examples"]["query"][:, : forecasts.shape[1]] = forecasts["query"]
    with torch.no_grad():
        chances = forecaster(Batch.of(targets, EVERY))[:, : forecasts.shape[1]].numpy()
    assert wanted.any() and chances[wanted].max() > 3 / BINS
    np.testing.assert_allclose(np.diff(forecasts["below"])[wanted], chances[wanted], atol=1e-3)


@pytest.mark.parametrize("steps", [25, 300])
def test_torch_gives_the_compiled_forecasts_and_sees_nothing_that_came_later(steps):
    model = scrambled(opponent=["orbiter+random"])
    memories = stepped(model.env, steps)
    assert IN_FLIGHT <= EXAMPLES
    for name, tank in (("aim", "enemy"), ("dodge", "own")):
        forecasts = memories[tank]["shots"]["forecast"]
        made = forecasts["below"][..., -1] > 0
        compare_forecasts(model.policy.forecasters[name], memories[tank], forecasts, made)


def test_they_agree_once_old_entries_have_been_replaced():
    model = scrambled(opponent=["orbiter+none"], frame_skip=50, rounds=1000)
    memories = stepped(model.env, 900)
    counts = memories["enemy"]["history"]["counts"]
    assert (counts > CAPACITIES)[:, [VISITS, SHOTS]].all()
    forecasts = memories["aim"][:, None]
    fresh = (forecasts["query"]["counts"] == counts[:, None]).all(2)
    compare_forecasts(model.policy.forecasters["aim"], memories["enemy"], forecasts, fresh)


def test_the_hand_written_gradient_of_attention():
    torch.manual_seed(0)
    queries, keys = 0.1 * torch.rand(2, 3, 4).double(), torch.rand(2, 4, 9).double()
    queries[..., 0] = keys[:, 0] = 1.0
    unknown, bins = (torch.rand(2, 3, 9) < 0.3).double(), torch.randint(3, (2, 9))
    assert torch.autograd.gradcheck(Tally.apply, (queries.requires_grad_(), keys, unknown, bins))


@pytest.mark.parametrize("frame_skip", [2, 5])
def test_the_policy_file_plays_the_very_battles_that_torch_does(frame_skip, tmp_path):
    model = scrambled(opponent=["oscillator+linear"], rounds=2, frame_skip=frame_skip)
    env, results = model.env, {}
    env.seed(0)
    observations = env.reset()
    while len(results) < ENVS:
        observations, _, dones, _ = env.step(model.predict(observations, deterministic=True)[0])
        for index in np.flatnonzero(dones):
            results.setdefault(index, env.venv.arena.results[index].copy())
    played = play_battles(export(model, tmp_path / "p.npz"), "oscillator+linear", EVERY, rounds=2)
    assert played.hits.any() and played.enemy_hits.any()
    for name in ("ticks", "score", "enemy_score", "shots"):
        assert played[name].tolist() == [results[index][name] for index in EVERY]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("waves") / "run"
    return train(folder, steps=100_000, envs=64, batch_size=512, threads=1)


def test_a_short_run_wins_from_either_seat(run):
    ours = play_battles(run.policy, "orbiter+linear", range(4), rounds=10)
    theirs = play_battles("orbiter+linear", run.policy, range(4), rounds=10)
    assert ours.score.sum() > 4 * ours.enemy_score.sum()
    assert theirs.enemy_score.sum() > 4 * theirs.score.sum()


def test_its_checkpoint_plays_as_its_policy_file_does(run):
    short = {"battles": 2, "rounds": 1}
    drawing = evaluate(PPO.load(run.checkpoint), deterministic=False, **short)
    assert drawing == evaluate(run, **short)
    assert evaluate(run.checkpoint, deterministic=False, **short) == drawing


def test_the_example_in_the_manual(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[3] / "docs/unaided.md").read_text(encoding="utf-8")
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], {})
    assert 0 < float(capsys.readouterr().out) < 1


def test_a_damaged_forecaster_is_named(run, tmp_path):
    policy, file = read_policy(run), io.BytesIO()
    with pytest.raises(ValueError, match="dodge_scales has shape"):
        replace(policy, forecasters=policy.forecasters | {"dodge_scales": np.ones(3)})
    replace(policy, forecasters={}).write(file)
    (tmp_path / "policy.npz").write_bytes(file.getvalue())
    with pytest.raises(ValueError, match="no array named aim_first"):
        read_policy(tmp_path)


@pytest.mark.parametrize("algo", ["wave-ppo", "ppo"])
def test_threads_do_not_change_the_result(algo, tmp_path):
    one, two = (
        read_policy(
            train(tmp_path / str(threads), algo=algo, steps=16_000, envs=128, threads=threads)
        )
        for threads in (1, 2)
    )
    assert algo == "ppo" or one.forecasters["aim_last"].any()
    np.testing.assert_equal(one.arrays(), two.arrays())


@pytest.mark.parametrize("actions", ["tactical", "raw"])
def test_every_tensor_follows_the_device(actions):
    model = scrambled(actions=actions)
    targets, policy = stepped(model.env, 50)["enemy"], model.policy.to("meta")
    observations = torch.as_tensor(model.env.reset(), device="meta")
    actions, *_ = policy(observations)
    losses = [part.sum() for part in policy.evaluate_actions(observations, actions)]
    sum(losses, policy.forecasters["aim"].loss(Batch.of(targets, EVERY, "meta"))).backward()
    assert policy.forecasters["aim"].metric.grad.is_meta


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"device": "abacus"}, "'abacus' cannot be used"),
        ({"device": "meta"}, "'meta' cannot be used"),
        ({"device": "cuda", "algo": "ppo"}, "only wave-ppo trains off the CPU"),
        ({"threads": 0}, "threads must be"),
        ({"algo": "wave-ppo", "radar": "manual"}, "for those use ppo"),
        ({"algo": "wave-ppo", "opponent": "self"}, "for those use ppo"),
        ({"algo": "wave-ppo", "actions": "raw", "attributes": "targeting"}, "attributes own_x"),
        ({"actions": "raw", "layers": [1000]}, "these layers are too large"),
    ],
)
def test_what_cannot_run_is_refused_before_anything_is_written(choices, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        train(tmp_path / "run", **choices)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "choices",
    [
        {"hints": True},
        {"attributes": "perceptual"},
        {"actions": "raw", "attributes": "targeting"},
        {"radar": "manual"},
        {"opponent": ["self"]},
        {"env": "RetroAim-v0"},
    ],
)
def test_plain_ppo_is_the_default_where_a_wave_memory_does_not_fit(choices):
    assert (make_config().algo, make_config(**choices).algo) == ("wave-ppo", "ppo")
