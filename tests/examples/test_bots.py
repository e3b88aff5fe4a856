import runpy
from pathlib import Path

import pytest

from retro_env import play_battles
from retro_env.control import registry

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("script", "bot"), [("python_bot.py", "sidestepper"), ("compiled_bot.py", "flincher+averager")]
)
def test_the_example_registers_a_bot_that_fights(script, bot, monkeypatch):
    kinds = "bot", "movement", "gun"
    monkeypatch.setattr(
        registry, "_entries", {kind: dict(registry.entries(kind)) for kind in kinds}
    )
    runpy.run_path(str(EXAMPLES / script), run_name="__main__")
    assert play_battles(bot, "still", [0], rounds=3).wins[0] == 3
