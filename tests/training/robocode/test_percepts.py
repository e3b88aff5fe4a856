"""The percepts that the link builds equal the simulator's, when it replays the same commands."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from retro_env import Command, Duel
from retro_env.jit.records import zeros
from retro_env.sim import percept as kinds
from retro_env.sim.percept import Percept
from retro_env.training.robocode.battle import Battle, play_battle

TOLERANCE = 1e-6
ORDERS_TRIED = 32  # the engine shuffles tanks and bullets in every tick


class Scripted:
    """Keeps every percept and command of a one-round battle."""

    def __init__(self, style, seed):
        self._holder = zeros(Percept)
        self.percept, self.style, self.random = self._holder[0], style, random.Random(seed)
        self.percepts, self.commands = [], []

    def act(self):
        self.percepts.append(self._holder.copy()[0])
        self.commands.append(self.style(self))
        return self.commands[-1]


def wild(pilot):
    if pilot.commands and pilot.random.random() < 0.9:
        return pilot.commands[-1]
    ranges = (-300, 300), (2, 10), (-0.2, 0.2), (-0.6, 0.6), (-1.5, 1.5), (-1, 4)
    return Command(*(pilot.random.uniform(*ends) for ends in ranges))


def sniper(pilot):
    seen = pilot.percept
    aim = math.remainder(seen.bearing - seen.gun_heading, math.tau) + pilot.random.gauss(0, 0.01)
    return Command(gun_turn=aim, radar_turn=1.0, fire=pilot.random.uniform(0.5, 3))


def rammer(pilot):
    turn = math.remainder(pilot.percept.bearing - pilot.percept.me.heading, math.tau)
    return Command(100.0, turn=turn, radar_turn=1.0)


def idler(pilot):
    return Command(radar_turn=0.3)


def flatten(record, prefix=""):
    """Every field by its dotted name. Events are sorted, as bullets move in random order."""
    values = {}
    for name in record.dtype.names:
        if name == "events":
            events = map(flatten, record["events"][: record["event_count"]])
            ordered = sorted(events, key=lambda event: np.round(list(event.values()), 4).tolist())
            for number, event in enumerate(ordered):
                values |= {f"events[{number}].{key}": value for key, value in event.items()}
        elif record.dtype[name].names:
            values |= flatten(record[name], f"{prefix}{name}.")
        else:
            values[prefix + name] = float(record[name])
    return values


def difference(duel, told):
    for seat, (ours, real) in enumerate(zip(map(flatten, duel.percepts), told, strict=True)):
        for name, value in real.items():
            error = ours.get(name, math.inf) - value
            if name.endswith(("heading", "bearing")) and name in ours:
                error = math.remainder(error, math.tau)
            if not abs(error) <= TOLERANCE:
                return f"seat {seat}: {name} is {ours.get(name)}, and in the engine {value}"
    return None


def kinds_in(percept):
    return percept.events["kind"][: percept.event_count].tolist()


def debian_differs(pilots, tick):
    """Version 1.9.3.9 leaves a rammer's box at the overlap, and corrects a corner by one wall."""
    for pilot in pilots:
        before, now = pilot.percepts[tick - 1 : tick + 1]
        room = min(now.me.x, now.width - now.me.x), min(now.me.y, now.height - now.me.y)
        cornered = kinds.HIT_WALL in kinds_in(now) and max(room) < 18 + 8
        if cornered or kinds.RAMMED in kinds_in(before) + kinds_in(now):
            return True
    return False


def replay(pilots, size):
    """The engine's percepts up to where Debian's rules part from ours, and whether that is all."""
    starts = [pilot.percepts[0].me for pilot in pilots]
    duel = Duel(*size, start=[(me.x, me.y, me.heading) for me in starts])
    matched = []
    for tick, percepts in enumerate(zip(*(pilot.percepts for pilot in pilots), strict=True)):
        told = [flatten(percept) for percept in percepts]
        for order in range(ORDERS_TRIED):
            trial = duel.copy(seed=order)
            if tick:
                trial.step(*(pilot.commands[tick - 1] for pilot in pilots))
            if not (problem := difference(trial, told)):
                break
        else:
            assert tick and debian_differs(pilots, tick), f"tick {tick}, {problem}"
            return matched, False
        duel = trial
        matched += percepts
    assert duel.done
    return matched, True


def play(engine, styles, size, seed):
    pilots = [Scripted(style, 2 * seed + seat) for seat, style in enumerate(styles)]
    return pilots, play_battle(engine, *pilots, Battle(1, size, seed, recorded=True))


def test_percepts_equal_the_simulators_field_by_field(engine):
    rounds = [
        ((sniper, sniper), (800, 600)),
        ((sniper, wild), (400, 400)),
        ((wild, sniper), (800, 600)),
        ((wild, wild), (1600, 1200)),
        ((rammer, sniper), (400, 500)),
        ((idler, rammer), (400, 400)),
        ((idler, idler), (800, 600)),
    ]
    seen, whole_rounds = Counter(), 0
    for seed, (styles, size) in enumerate(rounds):
        matched, whole = replay(play(engine, styles, size, seed)[0], size)
        whole_rounds += whole
        for percept in matched:
            states = {
                "scanned" if percept.scanned else "blind": True,
                "won": percept.won,
                "lost": percept.lost,
                "disabled": percept.me.energy == 0 and not percept.lost,
            }
            seen.update([*kinds_in(percept), *filter(states.get, states)])
    assert set(seen) == {
        *range(kinds.WAS_RAMMED + 1),
        "scanned",
        "blind",
        "won",
        "lost",
        "disabled",
    }
    assert whole_rounds >= 4


def test_the_comparison_notices_one_wrong_field(engine):
    pilots, _ = play(engine, (sniper, idler), (400, 400), 0)
    hit = next(seen for seen in pilots[0].percepts if kinds_in(seen) == [kinds.BULLET_HIT])
    hit.events["bullet"]["x"][0] += 1e-4
    with pytest.raises(AssertionError, match=r"events\[0\].bullet.x"):
        replay(pilots, (400, 400))


def test_results_and_recording_agree_with_what_the_robots_were_told(engine):
    pilots, battle = play(engine, (sniper, wild), (400, 400), 3)
    result, recording = battle.result(), battle.recording()
    assert result.wins == pilots[0].percepts[-1].won
    counts = (result.shots, result.hits), (result.enemy_shots, result.enemy_hits)
    for seat, pilot in enumerate(pilots):
        told = [kind for seen in pilot.percepts for kind in kinds_in(seen)]
        assert counts[seat] == (told.count(kinds.FIRED), told.count(kinds.BULLET_HIT))
        assert recording.hit[:, seat].sum() == counts[seat][1]
        fields = ["x", "y", "heading", "velocity", "energy"]
        states = [seen["me"][fields].item() for seen in pilot.percepts[:-1]]
        np.testing.assert_allclose(recording.tanks[:, seat], states, atol=1e-4)
        # A shot stands in the row before the percept that tells of it.
        shots = [
            seen.events["bullet"][["power", "heading"]][0].item()
            if kinds.FIRED in kinds_in(seen)
            else (0, 0)
            for seen in pilot.percepts[1:]
        ]
        np.testing.assert_allclose(recording.shot[:, seat], shots, atol=1e-6)
    assert result.hits > 0 and result.enemy_shots > 0
