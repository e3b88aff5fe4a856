"""The percepts that the link builds equal the simulator's, when it replays the same commands."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from retro_env.sim import percept as kinds
from retro_env.training.cli.app import build
from retro_env.training.robocode import verify
from retro_env.training.robocode.scripted import PAIRINGS, idler, rammer, sniper, wild
from retro_env.training.robocode.verify import check_round, has_known_faults, play_scripts


def kinds_in(percept):
    return percept.events["kind"][: percept.event_count].tolist()


def test_percepts_equal_the_simulators_with_every_kind_of_event(engine):
    seen, whole_rounds = set(), 0
    for seed, pairing in enumerate(PAIRINGS):
        played = play_scripts(engine, *pairing, seed)
        check = check_round(played, has_known_faults(engine.version))
        assert check.difference is None
        whole_rounds += check.ticks == played.battle.ticks
        for percept in (p for driver in played.drivers for p in driver.percepts[: check.ticks + 1]):
            states = {
                "scanned" if percept.scanned else "blind": True,
                "won": percept.won,
                "lost": percept.lost,
                "disabled": percept.me.energy == 0 and not percept.lost,
            }
            seen.update([*kinds_in(percept), *filter(states.get, states)])
    assert seen == {*range(kinds.WAS_RAMMED + 1), "scanned", "blind", "won", "lost", "disabled"}
    assert whole_rounds >= 7


def test_the_comparison_notices_one_wrong_value(engine):
    played = play_scripts(engine, sniper, idler, (400, 400), 0)
    hit = next(p for p in played.drivers[0].percepts if kinds_in(p) == [kinds.BULLET_HIT])
    hit.events["bullet"]["x"][0] += 1e-4
    check = check_round(played, old_engine=True)
    assert check.difference.startswith(f"tick {hit.tick}: bullet.x of tank 0's event 0 is")

    played.battle.history[0] = played.battle.history[0]._replace(
        tanks=played.battle.history[0].tanks.copy()
    )
    played.battle.history[0].tanks["bonus"][5, 1] += 1e-4
    assert check_round(played, old_engine=True).difference.startswith("tick 5: score of tank 1")


def test_only_an_old_engine_is_forgiven_its_faults(engine):
    versions = ["1.9.3.9", "1.9.4.2", "1.9.4.3", "1.10.0 Beta", "1.11.1"]
    assert list(map(has_known_faults, versions)) == [True, True, False, False, False]
    played = play_scripts(engine, rammer, rammer, (800, 600), 9)
    assert "rammer's box" in check_round(played, old_engine=True).known_fault
    assert check_round(played, old_engine=False).difference


def test_the_command(install, monkeypatch):
    ran = CliRunner().invoke(build(), ["verify", "--rounds", "2"])
    assert ran.exit_code == 0 and "2 of 2 rounds agree from start to end" in ran.stdout
    monkeypatch.setattr(verify, "TOLERANCE", -1)
    ran = CliRunner().invoke(build(), ["verify", "--rounds", "1", "--json"])
    assert ran.exit_code == 1 and "tick 0" in json.loads(ran.stdout)["rounds"][0]["difference"]
    with pytest.raises(ValueError, match="rounds must be"):
        verify.verify(rounds=0)


def test_results_and_recording_agree_with_what_the_robots_were_told(engine):
    _, drivers, battle = play_scripts(engine, sniper, wild, (400, 400), 3)
    result, recording = battle.result(), battle.recording()
    assert result.wins == drivers[0].percepts[-1].won
    counts = (result.shots, result.hits), (result.enemy_shots, result.enemy_hits)
    for seat, driver in enumerate(drivers):
        told = [kind for seen in driver.percepts for kind in kinds_in(seen)]
        assert counts[seat] == (told.count(kinds.FIRED), told.count(kinds.BULLET_HIT))
        assert recording.hit[:, seat].sum() == counts[seat][1]
        fields = ["x", "y", "heading", "velocity", "energy"]
        states = [seen["me"][fields].item() for seen in driver.percepts[:-1]]
        np.testing.assert_allclose(recording.tanks[:, seat], states, atol=1e-4)
        # A shot stands in the row before the percept that tells of it.
        shots = [
            seen.events["bullet"][["power", "heading"]][0].item()
            if kinds.FIRED in kinds_in(seen)
            else (0, 0)
            for seen in driver.percepts[1:]
        ]
        np.testing.assert_allclose(recording.shot[:, seat], shots, atol=1e-6)
    assert result.hits > 0 and result.enemy_shots > 0
