import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from retro_env.training.cli.app import build
from retro_env.training.evaluation import suite

DOCS = Path(__file__).parents[3] / "docs"
TEXT = "".join(
    (DOCS / name).read_text(encoding="utf-8") for name in ("training.md", "benchmark.md")
)
# Appended to each command of the docs; of two flags, the later counts.
SMALL = {
    "train": "--envs 8 --n-steps 8 --battles 0 --max-ticks 60",
    "eval": "--battles 1 --rounds 1",
    "watch": "--scale 0.1",
    "tournament": "--battles 1 --rounds 1",
}


pytestmark = pytest.mark.usefixtures("elsewhere", "no_curves")


def test_the_python_example(capsys):
    code, *_ = re.findall(r"```python\n(.*?)```", TEXT, re.DOTALL)
    exec(code.replace("steps=100_000", "steps=64, envs=8, n_steps=8"), {})
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [row[0] for row in rows] == ["runs/run-1", "runs/run-2"]
    assert all(0 <= float(row[-1]) < 1 for row in rows)


def test_the_commands_in_order(monkeypatch):
    monkeypatch.setattr(suite, "BATTLES", 1)
    monkeypatch.setattr(suite, "MEMBERS", 8)
    monkeypatch.setitem(suite.RULES, "rounds", 1)
    lines = [
        line for line in re.findall(r"^retro (.*)", TEXT, re.MULTILINE) if "--sched" not in line
    ]
    assert len(lines) > 5
    for line in lines:
        short = re.sub(r"--(steps|minutes) \d+", "--steps 64", line)
        words = shlex.split(f"{short} {SMALL.get(line.split()[0], '')}")
        assert CliRunner().invoke(build(), words, catch_exceptions=False).exit_code == 0, line


def test_the_suite_is_described_as_it_is():
    for tier, names in (suite.TIERS | {"held out": suite.HELD_OUT}).items():
        assert f"| {tier} | {', '.join(f'`{name}`' for name in names)} |" in TEXT
