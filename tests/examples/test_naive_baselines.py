import runpy
from pathlib import Path

from retro_env.spaces.actions import MODES
from retro_env.training import evaluate

EXAMPLE = Path(__file__).parents[2] / "examples/naive_baselines.py"


def test_neither_baseline_comes_near_a_trained_policy():
    example, space = runpy.run_path(str(EXAMPLE)), MODES["tactical"].space("lock")
    action = example["best_constant"](space.nvec, steps=600)
    for policy in (example["Random"](space), example["Constant"](action)):
        assert evaluate(policy, battles=4, rounds=4)[0].win_rate < 0.7
