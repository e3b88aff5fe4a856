import dataclasses
import json
import shutil

import pytest
from typer.testing import CliRunner

from retro_env import play_battles
from retro_env.training.cli.app import build
from retro_env.training.evaluation.results import Summary, rate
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
        "trial.Dawdler",
        "trial.Stumbler",
        "trial.Diarist",
    ]
    flags = ["--home", home, "--robots", jars, "--record", out, "--rounds", 3, "--battles", 2]
    arguments = ["robocode", "orbiter+linear", "--robot", *names, *map(str, flags), "--json"]
    ran = CliRunner().invoke(build(), arguments, catch_exceptions=False)

    rows = walls, spinner, dawdler, stumbler, _ = json.loads(ran.stdout)
    assert (walls["opponent"], spinner["opponent"]) == ("sample.Walls", "trial.Spinner 2.0b")
    assert set(walls) > {field.name for field in dataclasses.fields(Summary)}
    assert (spinner["score_share"], spinner["win_rate"], spinner["enemy_hit_rate"]) == (1, 1, 0)
    assert [row["skipped_turns"] for row in rows] == [0] * 5
    assert dawdler["enemy_skipped_turns"] > 0 and "trial.Dawdler 1.0 skipped" in ran.stderr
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


def test_a_class_that_is_no_robot_fails_the_command(install):
    arguments = ["robocode", "orbiter+linear", "--robot", "sampleteam.Point"]
    with pytest.raises(RobotError, match=r"sampleteam\.Point cannot fight"):
        CliRunner().invoke(build(), arguments, catch_exceptions=False)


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
        ({"record": __file__}, "recordings need a folder"),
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
    _, (low, high) = rate(results.score / (results.score + results.enemy_score), [1] * 100)
    assert real.score_share_ci[0] <= high and low <= real.score_share_ci[1]
    assert real.score_share_ci[1] - real.score_share_ci[0] < 0.3


def test_simplebot_beats_the_sample_robots(install):
    rows = Contest("simplebot", [f"sample.{name}" for name in SAMPLES], rounds=10, battles=1).play()
    assert sum(row.score_share for row in rows) / len(SAMPLES) >= 0.9
