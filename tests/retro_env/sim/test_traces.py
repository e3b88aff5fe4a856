"""Rounds recorded in Robocode 1.11.1, replayed from their start and compared in every tick."""

from pathlib import Path

import numpy as np
import pytest

from retro_env import Command, Duel
from retro_env.training.robocode.verify import step_in_any_order

HERE = Path(__file__).parent
FULL_SET = HERE.parents[3] / "shared" / "engine-traces"
TRACES = {
    path.name: path for folder in (HERE / "traces", FULL_SET) for path in folder.glob("*.npz")
}
HEADINGS = slice(2, 5)


def agrees(duel, trace, tick):
    tanks = np.array(duel.tanks, float)
    error = tanks[:, :10] - trace["tanks"][tick]
    error[:, HEADINGS] = (error[:, HEADINGS] + np.pi) % (2 * np.pi) - np.pi
    recorded = trace["bullets"][trace["bullets"][:, 0] == tick, 1:]
    flying = np.array(duel.bullets, float).reshape(-1, 5)
    matched = (abs(flying[:, None] - recorded) < 1e-6).all(2)
    return (
        (abs(error) < 1e-6).all()
        and (tick == len(trace["commands"]) or (tanks[:, 10] == trace["scanned"][tick]).all())
        and len(flying) == len(recorded) == matched.any(0).sum()
    )


@pytest.mark.parametrize("name", sorted(TRACES))
def test_the_round_is_exact(name):
    trace = dict(np.load(TRACES[name]))
    duel = Duel(*trace["field"], start=trace["tanks"][0, :, :3], seed=0)
    for tick, commands in enumerate(trace["commands"].tolist(), start=1):
        duel, difference = step_in_any_order(
            duel,
            list(map(Command._make, commands)),
            lambda trial, tick=tick: "" if agrees(trial, trace, tick) else str(trial.tanks),
        )
        assert not difference, f"tick {tick}: {difference} is not {trace['tanks'][tick]}"
    assert duel.done
