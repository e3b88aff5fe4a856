import re
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs/robocode.md"


def test_the_python_example(install, capsys):
    code, *_ = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    exec(code, {})
    name, share, aps = capsys.readouterr().out.split()
    assert name == "sample.Walls" and float(share) > 0.5 and float(aps) > 0.5
