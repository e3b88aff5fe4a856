"""Each example runs against the real library, for a short while."""

import re
import runpy
from pathlib import Path

import minari
import pytest

from retro_env.agents.policies.policy import read_policy
from retro_env.training import evaluate
from retro_env.training.evaluation import suite
from retro_env.training.protocol.checkpoints import find_checkpoints

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name, capsys, **arguments):
    runpy.run_path(str(EXAMPLES / f"{name}.py"))["main"](**arguments)
    return [float(number) for number in re.findall(r" (\d[\d.]*)", capsys.readouterr().out)]


def test_plain_torch_learns_and_is_ranked(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(suite, "BATTLES", 1)
    monkeypatch.setattr(suite, "MEMBERS", 64)
    aps, random_score, score = run("torch_ppo", capsys, steps=250_000, out=tmp_path / "a.npz")
    assert 10 < aps < 70 and score + random_score > 60  # a round's winner gets that
    assert evaluate(tmp_path / "a.npz", battles=2)[0].score_share > 0.25  # random actions get 0.08


def test_a_recurrent_model_scores_as_its_export_does(tmp_path, capsys):
    in_torch, compiled = run("recurrent_ppo", capsys, steps=1, out=tmp_path / "a.npz", battles=2)
    assert in_torch == pytest.approx(compiled, abs=2)
    assert read_policy(tmp_path / "a.npz").settings.episode == "battle"


def test_self_play_runs(capsys):
    shares = run("self_play", capsys, steps=1, battles=1)
    assert len(shares) == 2 and 0 < min(shares) < 50


@pytest.mark.filterwarnings("error:Every reset has a seed", "ignore:.*is set to None")
def test_a_minari_dataset_holds_whole_battles(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    run("minari_dataset", capsys, battles=1, rounds=5)
    dataset = minari.load_dataset("retro/simplebot-v0")
    env = dataset.recover_environment()
    assert len(dataset) == 5
    for number, episode in enumerate(dataset):  # one seed replays them all, so it is one battle
        seen = [env.reset(seed=None if number else 0)[0]]
        seen += [env.step(action)[0] for action in episode.actions]
        assert (episode.observations == seen).all()


def test_the_protocol_baselines_leave_checkpoints_that_the_protocol_takes(tmp_path, monkeypatch):
    main = runpy.run_path(str(EXAMPLES / "protocol_baselines.py"))["main"]
    main.__globals__.update(ROLLOUT=256, EVALUATIONS=2, OPTIONS={"batch_size": 256, "n_epochs": 1})
    monkeypatch.setattr("torch.set_num_threads", lambda _: None)
    main(tmp_path, ticks=4 * 512)
    for name in ("PPO", "RecurrentPPO"):
        found = find_checkpoints(tmp_path / name)
        assert [sorted(steps) for steps in found.values()] == [[256, 512]] * 3
        assert read_policy(found["seed-2"][512]).about.sample
