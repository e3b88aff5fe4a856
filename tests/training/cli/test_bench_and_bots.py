import json

import pytest
from commands import retro

from retro_env.training.bench import rows
from retro_env.training.robocode.install import NotInstalledError


def test_bots_lists_every_kind():
    listed = {(row["kind"], row["name"]) for row in json.loads(retro("bots --json"))}
    assert {("bot", "simplebot"), ("movement", "stop-and-go"), ("gun", "head-on")} <= listed
    assert "stop-and-go" in retro("bots")


def test_every_row_is_timed_against_its_peer(monkeypatch):
    monkeypatch.setattr(rows, "ticks_per_second", lambda home: 50_000.0)  # it has its own test
    timings = {
        row["name"]: row for row in json.loads(retro("bench --seconds 0.01 --rounds 1 --json"))
    }
    assert list(timings) == list(rows.rows(1, 1, None))
    for name in ("sbx-ppo", "real-env"):  # they need what may not be installed
        if timings[name]["per_second"] is None:
            del timings[name]
    for row in timings.values():
        peer = timings.get(row["against"])
        assert row["per_second"] > 0
        assert row["ratio"] == (peer and pytest.approx(row["per_second"] / peer["per_second"]))


def test_a_row_brings_its_peer_and_robocode_may_be_missing(monkeypatch):
    def missing(home):
        raise NotInstalledError("no Robocode")

    monkeypatch.setattr(rows, "ticks_per_second", missing)
    table = retro("bench Vector single --seconds 0.01")
    assert "x cartpole" in table and "256 envs" in table and "robocode" not in table
    with pytest.raises(NotInstalledError):
        retro("bench vector --home nowhere")
    with pytest.raises(ValueError, match="Choose from: robocode, vector"):
        retro("bench victor")
