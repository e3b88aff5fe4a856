import dataclasses
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster
from typer.testing import CliRunner

from retro_env import play_battles
from retro_env.spaces.actions import FACTORS
from retro_env.training.cli.app import build
from retro_env.training.evaluation.executor import Executor
from retro_env.training.evaluation.results import Summary, mean_fraction
from retro_env.training.robocode.contest import Contest
from retro_env.training.robocode.referee import RobotError
from retro_env.training.wavesim.recording import read_recording

SAMPLES = ["Walls", "Crazy", "SpinBot", "Tracker", "RamFire", "Fire", "Corners", "VelociRobot"]


def contents(*folders):
    files = (file for folder in folders for file in folder.rglob("*"))
    return {file: file.stat().st_mtime_ns for file in files}


def test_the_command_with_an_upstream_layout_and_robot_jars(install, jars, tmp_path):
    home, out = tmp_path / "my robocode", tmp_path / "recordings"
    shutil.copytree(install.robots / "sample", home / "robots/sample")
    (home / "libs").mkdir()
    for jar in install.jars[0].parent.glob("robocode*.jar"):
        shutil.copy(jar, home / "libs")
    before = contents(home, jars)
    names = [
        "sample.walls",
        "trial.Spinner_2.0b",
        "trial.Glutton",
        "trial.Stumbler",
        "trial.Diarist",
    ]
    flags = ["--home", home, "--robots", jars, "--record", out, "--rounds", 3, "--battles", 2]
    flags += ["--workers", 1]
    arguments = ["robocode", "orbiter+linear", "--robot", *names, *map(str, flags), "--json"]
    ran = CliRunner().invoke(build(), arguments, catch_exceptions=False)

    rows = walls, spinner, glutton, stumbler, _ = json.loads(ran.stdout)
    assert (walls["opponent"], spinner["opponent"]) == ("sample.Walls", "trial.Spinner 2.0b")
    assert set(walls) > {field.name for field in dataclasses.fields(Summary)}
    assert (spinner["score_share"], spinner["win_rate"], spinner["enemy_hit_rate"]) == (1, 1, 0)
    assert [row["skipped_turns"] for row in rows] == [0] * 5
    assert glutton["enemy_skipped_turns"] > 0 and "trial.Glutton 1.0 skipped" in ran.stderr
    assert [row["enemy_faults"] for row in rows] == [0, 0, 0, 4, 0]
    assert "stage fright" in stumbler["first_enemy_fault"]
    assert "trial.Stumbler 1.0 crashed in 4 of 6 rounds" in ran.stderr
    assert contents(home, jars) == before

    assert len(list(out.iterdir())) == 10
    battles = [read_recording(out / name) for name in ("sample.Walls.npz", "sample.Walls-2.npz")]
    assert [battle.round[-1] for battle in battles] == [2, 2]
    assert sum(len(battle.tick) for battle in battles) == walls["ticks"]
    shots = sum((battle.shot[:, 0, 0] > 0).sum() for battle in battles)
    assert sum(battle.hit[:, 0].sum() for battle in battles) / shots == walls["hit_rate"]
    with pytest.raises(FileExistsError, match=r"sample\.Walls\.npz already exists"):
        Contest("orbiter+linear", ["sample.Walls"], record=out)


def test_a_robot_that_cannot_fight_is_named_and_the_others_still_count(jars):
    messages = {
        "trial.Crasher": "crashed in every round: 'java.lang.IllegalStateException: out of ideas",
        "trial.Stillborn": "could not be started or loaded ('java.lang.IllegalStateException: no",
        "trial.Hanger": "hangs: it took no action",
        "trial.Scribbler": "security violation ('Preventing trial.Scribbler",
        "samplesentry.BorderGuard": "like a border sentry",
        "trial.Impostor": "only retro.Proxy may use the link",
    }
    failures = []
    names = [*messages, "trial.Spinner 1.0"]
    contest = Contest("orbiter+linear", names, folders=[jars], rounds=1, battles=1)
    rows = contest.play(on_failure=failures.append)
    assert [row.opponent for row in rows] == ["trial.Spinner 1.0"]
    for (name, message), failure in zip(messages.items(), failures, strict=True):
        assert name in str(failure) and message in str(failure)


def test_loose_classes_play_with_a_helper_in_another_package_or_with_no_package(classes):
    names = ["trial.Borrower", "Drifter"]
    rows = Contest("orbiter+linear", names, folders=[classes], rounds=1, battles=1).play()
    assert [(row.opponent, row.enemy_faults) for row in rows] == [(name, 0) for name in names]


def test_a_robot_built_for_a_newer_java_gets_a_hint(classes, tmp_path):
    code = (classes / "trial/Spinner.class").read_bytes()
    (tmp_path / "trial").mkdir()
    (tmp_path / "trial/Spinner.class").write_bytes(code[:6] + (44 + 30).to_bytes(2) + code[8:])
    with pytest.raises(RobotError, match=r"built for Java 30, and this is Java .*--release"):
        Contest("orbiter+linear", folders=[tmp_path], rounds=1, battles=1).play()


def test_a_whole_folder_on_two_workers_ends_with_aps_and_names_what_it_left_out(
    jars, tmp_path, journal, monkeypatch
):
    for name in ("Spinner_1.0", "Gambler_1.0", "Crasher_1.0"):
        shutil.copy(jars / f"trial.{name}.jar", tmp_path)
    (tmp_path / "xy.Broken_1.jar").write_text("not found")
    flags = ["--robots", str(tmp_path), "--rounds", "2", "--battles", "2"]
    (scratch := tmp_path / ".scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    ran = CliRunner().invoke(build(), ["robocode", "orbiter+linear", *flags, "--json"])
    assert not list(scratch.glob("retro-*"))
    told = json.loads(ran.stdout)
    assert isinstance(ran.exception, RobotError)
    assert ["Broken" in told["left_out"][0], "Crasher" in told["left_out"][1]] == [True, True]

    again = CliRunner().invoke(build(), ["robocode", "orbiter+linear", *flags, "--workers", "1"])
    assert "Resuming, with 4 battles" in again.stderr
    last_line = again.stdout.splitlines()[-1]
    assert last_line.startswith(f"APS {100 * told['aps']:.1f}% (") and "2 left out" in last_line

    shutil.rmtree(journal)
    names = [row["opponent"] for row in told["rows"]]
    rows = Contest("orbiter+linear", names, folders=[jars], rounds=2, battles=2).play()
    assert names == ["trial.Gambler 1.0", "trial.Spinner 1.0"]
    assert [row.ticks for row in rows] == [row["ticks"] for row in told["rows"]]
    assert told["aps"] == pytest.approx((rows[0].score_share + rows[1].score_share) / 2)
    assert told["survival_ci"][0] < told["survival"] == 1


def test_a_dask_cluster_gives_the_same_rows(jars):
    def rows(**where):
        contest = Contest(
            "orbiter+linear", "trial.Gambler", folders=jars, rounds=1, battles=2, **where
        )
        return [dataclasses.replace(row, ticks_per_second=0) for row in contest.play()]

    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", processes=False, protocol="tcp", **options) as cluster:
        assert rows(executor=Executor(scheduler=cluster.scheduler_address)) == rows()


def test_any_object_with_predict_plays(install):
    class Sniper:
        def predict(self, observation, state=None, episode_start=None, deterministic=True):
            return np.tile([1, 0, len(FACTORS) // 2, 3], (len(observation), 1)), state

    (row,) = Contest(Sniper(), "sample.SittingDuck", rounds=1, battles=1).play()
    assert row.win_rate == 1 and row.hit_rate > 0.5


def test_a_jar_plays_as_the_policy(jars):
    def contest(name, *others, **more):
        jar = jars / f"trial.{name}_1.0.jar"
        return Contest(jar, others, folders=[jars], rounds=3, battles=1, **more)

    rows = contest("Stumbler", "sample.Fire", "trial.Stumbler", opponents=["orbiter+linear"]).play()
    assert [(row.faults, row.enemy_faults) for row in rows] == [(2, 0), (2, 2), (2, 0)]
    assert rows[0].score_share < 0.5 and rows[2].enemy_hit_rate > 0
    with pytest.raises(RobotError, match=r"^trial\.Crasher 1\.0 crashed in every round"):
        contest("Crasher", "sample.Fire").play(on_failure=lambda error: None)
    assert "trial.Stumbler 1.0" not in contest("Stumbler").opponents


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"robots": []}, "name at least one robot"),
        ({"robots": ["sample.Wals"]}, "unknown robot 'sample.Wals'. Choose from sample.Walls"),
        ({"policy": "nobody"}, "Unknown bot 'nobody'"),
        ({"rounds": 0}, "rounds must be"),
        ({"battles": -1}, "battles must be"),
        ({"seed": -1}, "seed must be"),
        ({"width": 100}, "width must be"),
        ({"folders": ["no such folder"]}, "not a folder of robot jars"),
        ({"robots": ["sampleteam.Point"]}, "unknown robot"),
        ({"robots": [], "folders": [Path(__file__).parent]}, "no robot to fight in"),
        ({"policy": "nobody.jar"}, "there is no jar at"),
        ({"record": __file__}, "is not a folder"),
        ({"record": f"{__file__}/inside"}, "Cannot write in"),
        ({"record": "/proc/recordings"}, "Cannot write in"),
        ({"replay": "/proc/round.gif"}, "Cannot write in"),
        ({"replay": "round.mp4"}, "must end in .gif"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(install, changes, message):
    with pytest.raises((ValueError, OSError), match=message):
        Contest(**{"policy": "orbiter+linear", "robots": ["sample.Walls"], **changes})


@pytest.mark.parametrize(
    ("bot", "opponent"),
    [
        ("orbiter+linear", "oscillator+head-on"),
        ("simplebot", "orbiter+linear"),
        ("ppo-duelist", "simplebot"),
    ],
)
def test_score_shares_carry_over_from_the_simulator(install, bot, opponent):
    (real,) = Contest(bot, opponents=[opponent], rounds=3, battles=12).play()
    results = play_battles(bot, opponent, range(100), rounds=3)
    _, (low, high) = mean_fraction(results.score / (results.score + results.enemy_score), 300)
    assert real.score_share_ci[0] <= high and low <= real.score_share_ci[1]
    assert real.score_share_ci[1] - real.score_share_ci[0] < 0.3


def test_simplebot_beats_the_sample_robots(install):
    rows = Contest("simplebot", [f"sample.{name}" for name in SAMPLES], rounds=10, battles=1).play()
    assert sum(row.score_share for row in rows) / len(SAMPLES) >= 0.9
