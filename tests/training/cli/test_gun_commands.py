import json
import random
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from commands import retro
from typer.testing import CliRunner

from retro_env.agents.guns.loading import load_gun
from retro_env.training.cli.app import build
from retro_env.training.evolution.run import read_checkpoint

SMALL = ["--genome", "Tree", "--height", "4", "--population", "6"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    for target in ("still", "spinner", "walls+linear"):
        retro("record", "orbiter+circular", target, "--rounds", 3, "--out", folder)
    (folder / "index.csv").write_text("bot,kind\nstill,parked\n")
    return folder


def test_wavesim_prints_rows_or_a_table_for_each_kind(folder):
    guns = ["--gun", "Head On", "--gun", "recorded"]
    rows = json.loads(retro("wavesim", folder, *guns, "--json"))
    assert [(row["gun"], row["bot"]) for row in rows] == [
        (gun, bot)
        for gun in ("head-on", "recorded")
        for bot in ("spinner", "still", "walls+linear")
    ]
    assert rows[1]["hits"] == rows[1]["shots"] > 0
    assert [row["shots"] for row in rows[:3]] == [row["shots"] for row in rows[3:]]
    table = retro("wavesim", folder, *guns)
    mean = sum(50 * row["hits"] / row["shots"] for row in (rows[0], rows[2]))
    assert "parked: 1 with" in table
    assert f"{mean:.2f} (" in table


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ("wavesim {folder}/missing", "does not exist"),
        ("wavesim {folder} --gun luck", "Unknown gun 'luck'.*linear.*recorded"),
        ("wavesim {folder} --gun none", "does not aim"),
        ("record orbiter still --out {folder}", "already exists.*--force"),
        ("record orbiter still --rounds 0 --out {folder}/new", "rounds"),
        ("evolve {folder} --out {folder}", "already exists"),
        ("evolve {folder} --genome forest", "knn, tree"),
        ("evolve {folder} --attributes luck", "perceptual, stateful"),
        ("evolve {folder} --population 1", "population.*greater than"),
        ("evolve {folder} --height 3", "points and no height"),
        ("evolve --resume", "--out"),
        ("evolve {folder} --resume --out mistyped", "no run to resume"),
        ("evolve {folder} --out tree", "already names a bot"),
        ("retrain {folder} --out {folder}/index.csv", ".json"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(folder, words, fault, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = sorted(folder.iterdir())
    with pytest.raises((ValueError, OSError), match=fault):
        retro(*words.format(folder=folder).split())
    assert sorted(folder.iterdir()) == before
    assert not any(tmp_path.iterdir())


def test_evolve_needs_no_recordings_and_its_genome_is_a_gun(tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    retro("evolve", "--points", 16, "--generations", 2)
    assert (tmp_path / "runs/evolve-1/fitness.png").read_bytes().startswith(b"\x89PNG")
    rows = json.loads(retro("wavesim", folder, "--gun", "runs/evolve-1/genome.json", "--json"))
    assert sum(row["hits"] for row in rows) > 0.2 * sum(row["shots"] for row in rows)
    with pytest.raises(ValueError, match="has points 16, which cannot change"):
        retro("evolve", "--resume", "--out", "runs/evolve-1", "--points", 32)


def test_resuming_on_other_recordings_is_refused_and_changes_nothing(tmp_path, folder):
    mine, out = shutil.copytree(folder, tmp_path / "mine"), tmp_path / "run"
    retro("evolve", mine, *SMALL, "--generations", 1, "--out", out)
    before = (out / "checkpoint.json").read_bytes()
    retro("record", "orbiter+linear", "spinner", "--rounds", 3, "--force", "--out", mine)
    with pytest.raises(ValueError, match="not those that the run began with"):
        retro("evolve", "--resume", "--out", out, "--generations", 2)
    assert (out / "checkpoint.json").read_bytes() == before
    retro("evolve", folder, "--resume", "--out", out, "--generations", 2)  # as if they had moved
    assert len(read_checkpoint(out).history) == 2


def test_a_run_stopped_in_its_first_generation_keeps_its_settings(tmp_path, folder, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("retro_env.training.evolution.run.first_population", interrupt)
        words = ["evolve", str(folder), *SMALL, "--out", str(tmp_path)]
        assert "retro evolve --resume" in CliRunner().invoke(build(), words).stderr
    retro("evolve", "--resume", "--out", tmp_path, "--generations", 1)
    assert read_checkpoint(tmp_path).config.layout.height == 4


def test_a_run_that_is_killed_resumes_to_the_same_end(tmp_path, folder):
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    retro("evolve", folder, *SMALL, "--generations", 1, "--out", killed)
    saving = "from retro_env.training.evolution import run; run.SAVE_SECONDS = 0"
    code = f"{saving}; from retro_env.training.cli.app import main; main()"
    words = ["evolve", "--resume", "--out", killed, "--generations", "100000"]
    reached, pauses = 1, random.Random(0)
    for _ in range(2):
        with subprocess.Popen([sys.executable, "-c", code, *words]) as process:
            try:
                while len(read_checkpoint(killed).history) == reached:
                    assert process.poll() is None
                    time.sleep(0.02)
                time.sleep(pauses.uniform(0, 0.1))
            finally:
                process.kill()
        reached = len(read_checkpoint(killed).history)
    retro("evolve", "--resume", "--out", killed, "--generations", reached + 3)
    retro("evolve", folder, *SMALL, "--generations", reached + 3, "--out", whole)
    assert read_checkpoint(killed) == read_checkpoint(whole)
    assert {path.name for path in killed.iterdir()} == {path.name for path in whole.iterdir()}


def test_retrain_writes_a_gun(tmp_path, folder):
    out = tmp_path / "mine.json"
    assert "shipped" in retro("retrain", folder, "--epochs", 1, "--sparring", 0, "--out", out)
    rows = json.loads(retro("wavesim", folder, "--gun", out, "--json"))
    assert sum(row["hits"] for row in rows) > 0.4 * sum(row["shots"] for row in rows)


def test_the_manual_s_examples(tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs/guns.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    monkeypatch.chdir(tmp_path)
    Path("recordings").mkdir()
    Path("recordings/index.csv").write_text(blocks["csv"])
    for line in re.findall(r"^retro ([^#\n]*)", page, re.MULTILINE):
        shorter = ["--epochs", 1, "--sparring", 1] if line.startswith("retrain") else []
        output = retro(*line.split(), *shorter)
        assert "wavesim" not in line or ("non-surfer: 2" in output and ".json" in output)
    Path("example.json").write_text(blocks["json"])
    decoded = load_gun("example.json").aim.parameters
    assert (round(8 * float(decoded.splits[0]), 1), *(decoded.levels[:2] / 128 - 1)) == (
        2.7,
        0,
        0.75,
    )
