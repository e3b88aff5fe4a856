"""The examples on the pages about the population, the benchmark and the protocol run."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from retro_env.agents.rumble.population import MIX
from retro_env.agents.rumble.traits import TRAITS
from retro_env.training.cli.app import build
from retro_env.training.evaluation import suite

DOCS = Path(__file__).parents[3] / "docs"
SHORTER = {
    "--minutes 5": "--steps 64 --envs 8 --n-steps 8 --battles 0",
    "--battles 100": "--battles 2 --rounds 1",
    "duel.gif": "duel.gif --scale 0.1",
    '--ticks 50000000 --train "': '--ticks 64 --seeds 3 --workers 1 --train "--envs 8 --n-steps 8 ',
    "100_000": "16",
    "25_000": "16",
    "n_steps=32": "n_steps=2, batch_size=16, n_epochs=1, policy_kwargs={'lstm_hidden_size': 8}",
}


@pytest.mark.parametrize(
    ("page", "languages"),
    [("rumble.md", "sh|python"), ("protocol.md", "sh|python"), ("benchmark.md", "python")],
)
def test_the_examples_run_in_order(page, languages, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(suite, "BATTLES", 1)
    monkeypatch.setattr(suite, "MEMBERS", 4)
    monkeypatch.setitem(suite.RULES, "rounds", 1)
    text = (DOCS / page).read_text(encoding="utf-8")
    for long, short in SHORTER.items():
        text = text.replace(long, short)
    examples = re.findall(rf"```({languages})\n(.*?)```", text, re.DOTALL)
    assert examples
    for language, code in examples:
        if language == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                result = CliRunner().invoke(build(), shlex.split(line)[1:], catch_exceptions=False)
                assert result.exit_code == 0, line


@pytest.mark.parametrize("trait", ["movement", "gun"])
def test_the_shares_are_those_of_the_mix(trait):
    weights = [kind["weight"] for kind in MIX.values()]
    shares = np.average([kind[trait] for kind in MIX.values()], axis=0, weights=weights)
    text = (DOCS / "rumble.md").read_text(encoding="utf-8")
    for name, share in zip(TRAITS[trait].levels, shares, strict=True):
        assert f"| `{name}` | {share:.1%} |" in text
