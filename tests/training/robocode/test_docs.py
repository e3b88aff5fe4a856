import re
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs/robocode.md"
CONTEST, ENV = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)


def test_the_contest_example(install, capsys):
    exec(CONTEST, {})
    name, share, aps = capsys.readouterr().out.split()
    assert name == "sample.Walls" and float(share) > 0.5 and float(aps) > 0.5


def test_the_env_example(install, capsys):
    exec(ENV, {})
    outcome, enemy_score = capsys.readouterr().out.split()
    assert (float(enemy_score) > 60) or outcome != "-1"
    assert outcome in ("1", "-1")
