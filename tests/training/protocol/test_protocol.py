import json
import shlex
from pathlib import Path

import pytest
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.callbacks import CheckpointCallback
from typer.testing import CliRunner

from retro_env.sb3 import make_vec_env
from retro_env.training import evaluate_seeds, rank
from retro_env.training.cli.app import build
from retro_env.training.evaluation import suite
from retro_env.training.protocol.checkpoints import find_checkpoints
from retro_env.training.protocol.results import interquartile_mean

TINY = "--algo ppo --envs 8 --n-steps 8"


@pytest.fixture(autouse=True)
def short(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(suite, "BATTLES", 1)
    monkeypatch.setattr(suite, "MEMBERS", 8)
    monkeypatch.setitem(suite.RULES, "rounds", 1)


def protocol(line):
    words = ["protocol", *shlex.split(line), "--workers", "1"]
    return CliRunner().invoke(build(), words, catch_exceptions=False).stdout


def test_it_trains_for_the_ticks_and_its_last_values_are_the_benchmark_s():
    line = f"mine --ticks 1024 --seeds 3 --evaluations 2 --train '{TINY} --frame-skip 4'"
    (result,) = json.loads(protocol(f"{line} --json"))
    assert [point["ticks"] for point in result["points"]] == [512, 1024]
    finals = [rank(f"mine/seed-{seed}")[0].aps for seed in range(3)]
    assert result["points"][-1]["values"] == finals and len(set(finals)) > 1
    assert "rumble" in Path("mine/seed-0/settings.json").read_text()
    assert Path("mine/protocol.png").exists()

    with pytest.raises(FileExistsError, match="--resume"):
        protocol(line)
    assert json.loads(protocol(f"{line} --resume --json")) == [result]
    assert protocol("mine/protocol.json mine --plot both.png").count("IQM of APS") == 2
    assert Path("both.png").exists()

    Path("mine/seed-1/checkpoints/256.npz").unlink()
    with pytest.raises(ValueError, match="seed-1 has no checkpoint at 256 steps"):
        protocol("mine")


@pytest.mark.parametrize(
    ("env", "metric"), [("RetroAim-v0", "hit rate"), ("RetroDodge-v0", "enemy hit rate")]
)
def test_a_skill_is_judged_by_its_hit_rate(env, metric):
    line = f"skill --ticks 60 --seeds 3 --train '{TINY} --env {env}' --json"
    (result,) = json.loads(protocol(line))
    expected = 100 * getattr(rank("skill/seed-0")[0], metric.replace(" ", "_"))
    assert (result["metric"], result["points"][-1]["values"][0]) == (metric, expected)


def test_it_takes_the_checkpoints_of_another_trainer():
    models, small = {}, {"lstm_hidden_size": 8, "net_arch": [8]}
    for seed in range(3):
        env = make_vec_env("RetroDuel-v0", 4, frame_skip=4)
        model = RecurrentPPO(
            "MlpLstmPolicy",
            env,
            n_steps=8,
            batch_size=32,
            n_epochs=1,
            seed=seed,
            policy_kwargs=small,
        )
        model.learn(64, CheckpointCallback(8, f"lstm/{seed}"))
        models[seed] = {64: model}
    (result,) = json.loads(protocol("lstm --json"))
    assert [point["ticks"] for point in result["points"]] == [128, 256]
    (point,) = evaluate_seeds(models).points
    assert point.ticks == 256 and point.values[0] == rank(models[0][64])[0].aps


def test_the_iqm_ignores_a_lucky_and_an_unlucky_seed():
    iqm, (low, high) = interquartile_mean([0, 1, 49, 50, 51, 54, 99, 100])
    assert iqm == 51 and 1 < low < 49 and 54 < high < 99
    assert interquartile_mean([5.0, 5.0, 5.0]) == (5, (5, 5))


def test_checkpoints_are_known_by_their_steps():
    Path("own/a").mkdir(parents=True)
    for name in ("100.npz", "ppo2_300_steps.ZIP", "final.zip", "notes-7.txt", ".partial-9.npz"):
        Path("own/a", name).touch()
    assert list(find_checkpoints(Path("own"))["a"]) == [100, 300]
    Path("own/a/model_100_steps.zip").touch()
    with pytest.raises(ValueError, match="both of step 100"):
        find_checkpoints(Path("own"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--ticks 100 --seeds 2", "seeds must be"),
        ("--ticks 100 --train '--opponent Rumble_Test'", "train on 'rumble'"),
        ("--ticks 100 --train '--opponent rumble-12'", "train on 'rumble'"),
        ("--ticks 100 --train '--minutes 1'", "no choice of minutes"),
        ("--ticks 100 --battles 0", "battles must be"),
        ("--ticks 100 --plot curves.txt", ".png"),
        ("--seeds 3", "need --ticks"),
        ("", "not a folder"),
    ],
)
def test_bad_input_is_refused_before_any_work(line, message):
    with pytest.raises((ValueError, OSError), match=message):
        protocol(f"mine {line}")
    assert not list(Path().iterdir())
