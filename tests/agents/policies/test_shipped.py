import pytest

from retro_env.agents.policies.shipped import FOLDER, shipped_policy
from retro_env.training import evaluate


@pytest.mark.parametrize(
    ("name", "opponent"),
    [
        ("hint-follower", "simplebot"),
        ("ppo-unaided", "simplebot"),
        ("ppo-unaided-raw", "retrogirl"),
        ("ppo-duelist", "simplebot"),
        ("ppo-league", "simplebot"),
        ("ppo-league", "champion"),
    ],
)
def test_it_beats_its_opponent(name, opponent):
    (row,) = evaluate(name, opponent, battles=8, rounds=10, seed=7)
    assert row.score_share_ci[0] > 0.5


def test_the_raw_policy_is_far_above_random_actions():
    assert evaluate("ppo-raw", "orbiter+linear", battles=8)[0].score_share_ci[0] > 0.3


@pytest.mark.parametrize("name", [path.stem for path in sorted(FOLDER.glob("*.npz"))])
def test_it_says_how_it_was_made(name):
    origin = shipped_policy(name).about.origin
    assert origin.command.startswith("retro train") and f"--seed {origin.seed}" in origin.command
    assert origin.curve["steps"][-1] <= origin.steps and origin.cpu_seconds > 0
