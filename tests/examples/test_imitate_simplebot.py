import runpy
from pathlib import Path

from retro_env.training import evaluate

EXAMPLE = Path(__file__).parents[2] / "examples/imitate_simplebot.py"


def test_the_clone_alone_beats_the_default_opponent(tmp_path, capsys):
    runpy.run_path(str(EXAMPLE))["main"](
        tmp_path, demonstrations=150_000, epochs=3, steps=1, battles=1
    )
    assert "fine-tuned" in capsys.readouterr().out
    assert evaluate(tmp_path / "clone.npz", battles=6)[0].score_share_ci[0] > 0.5
