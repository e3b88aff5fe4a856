import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from commands import retro
from PIL import Image
from stable_baselines3 import PPO

from retro_env.training.evaluation import suite

TINY = "--steps 256 --envs 16 --n-steps 8 --max-ticks 40"


pytestmark = pytest.mark.usefixtures("elsewhere")


def test_train_fills_a_new_folder_that_eval_and_ppo_open(tmp_path):
    (tmp_path / "runs/run-7").mkdir(parents=True)
    assert "score share" in retro(
        f"train {TINY} --opponent Walls --attributes distance,Gun-Heat --battles 2"
    )
    run = tmp_path / "runs/run-8"
    made = {
        "settings.json",
        "checkpoint.zip",
        "tensorboard",
        "curve.png",
        "replay.gif",
        "policy.npz",
    }
    assert made <= {path.name for path in run.iterdir()}
    assert PPO.load(run / "checkpoint.zip").predict([0.5, 0.5])[0].shape == (4,)
    rows = json.loads(
        retro("eval runs/run-8 --opponent still --opponent runs/run-8 --battles 2 --json")
    )
    assert [row["opponent"] for row in rows] == ["still", "runs/run-8"]
    for name in ("score_share", "win_rate", "hit_rate", "enemy_hit_rate"):
        assert rows[0][f"{name}_ci"] is None or 0 <= rows[0][name] <= rows[0][f"{name}_ci"][1] <= 1


def test_several_seeds_get_a_folder_each_and_resume_together(tmp_path):
    retro(f"train {TINY} --seed 3 --seed 4 --out both --workers 1 --battles 0")
    retro("train --out both --resume --steps 384 --workers 1 --battles 0")
    for seed in (3, 4):
        settings = json.loads((tmp_path / f"both/seed-{seed}/settings.json").read_text())
        assert (settings["seed"], settings["steps"]) == (seed, 384)


@pytest.mark.parametrize(
    "flags",
    ["--opponent nobody", "--layers 8,wide", "--seed -1", "--envs 100000 --n-steps 2", "--resume"],
)
def test_a_mistake_leaves_no_folder(flags, tmp_path):
    with pytest.raises(ValueError):
        retro(f"train {flags}")
    assert not any(tmp_path.iterdir())


def test_watch_saves_a_gif_and_replaces_none_unasked(tmp_path):
    line = "watch rammer+head-on --opponent still --round 2 --scale 0.25 --out duel.gif"
    retro(line)
    with Image.open(tmp_path / "duel.gif") as replay:
        assert replay.n_frames > 10 and replay.width == 200
    with pytest.raises(FileExistsError, match="--force"):
        retro(line)


def test_a_tournament_puts_the_best_first(tmp_path):
    table = retro("tournament still orbiter+linear still+head-on --battles 2 --rounds 3")
    assert "1 orbiter+linear" in table
    rows = list(
        csv.DictReader((tmp_path / "runs/tournament-1/tournament.csv").read_text().splitlines())
    )
    assert [row["player"] for row in rows] == ["orbiter+linear", "still+head-on", "still"]
    assert float(rows[0]["still+head-on"]) + float(rows[1]["orbiter+linear"]) == pytest.approx(1)
    assert (tmp_path / "runs/tournament-1/tournament.png").exists()


def test_rank_reports_tiers_modes_and_versions(monkeypatch):
    monkeypatch.setattr(suite, "BATTLES", 2)
    monkeypatch.setitem(suite.RULES, "rounds", 1)
    best, worst = json.loads(retro("rank still+head-on ppo-duelist --suite retro-v0 --json"))
    assert (best["policy"], best["actions"], best["attributes"]) == (
        "ppo-duelist",
        "tactical",
        "adaptive",
    )
    assert best["aps_ci"][0] > worst["aps_ci"][1] and best["versions"]["suite"] == suite.V0
    assert worst["tiers"]["simple"]["aps"] > worst["tiers"]["surfing"]["aps"]
    ranked = [row["score_share"] for row in best["opponents"] if row["opponent"] in suite.RANKED]
    assert best["aps"] == pytest.approx(100 * sum(ranked) / len(ranked))
    assert "Held out" in retro("rank still --suite retro-v0")


def test_watch_without_a_display_fails_and_says_what_to_do(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    command = [Path(sys.executable).with_name("retro"), "watch", "still"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode and "--out" in ran.stderr and "Playing" not in ran.stdout + ran.stderr
