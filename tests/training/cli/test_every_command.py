"""What holds for all of `retro`'s commands."""

import io
import re
import shlex
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from commands import retro
from typer.main import get_command

from retro_env.control.registry import entries
from retro_env.training import cli
from retro_env.training.cli.app import build, main
from retro_env.training.evaluation import suite
from retro_env.training.rl.choices import make_config
from retro_env.training.wavesim.recording import VELOCITY, read_recording

COMMANDS = get_command(build()).commands
MY_BOTS = """
from retro_env import Command, register_bot

class Sitter:
    def __call__(self, sight):
        return Command()

register_bot("sitter", Sitter, "Sits still.")
"""


pytestmark = pytest.mark.usefixtures("elsewhere")


def test_the_version():
    assert retro("--version") == f"retro-env {version('retro-env')}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_is_plain_and_its_examples_are_valid(name):
    text, command = retro(f"{name} --help"), COMMANDS[name]
    assert text.isascii() and not re.search(r"<(bool|int|str|float|path|list)", text, re.I)
    examples = re.findall(r"^ +retro (.*)", text.partition("Examples:")[2], re.MULTILINE)
    assert examples
    for words in map(shlex.split, examples):
        command.make_context(name, words[words.index(name) + 1 :])
    for parameter in command.params:
        assert parameter.hidden or parameter.help, parameter.name
        kind = command.callback.__annotations__[parameter.name].__origin__
        if re.search(r"\b(int|float)\b", str(kind)) and not parameter.required:
            assert parameter.default is not None or isinstance(parameter.show_default, str)


def test_the_defaults_in_trains_help_are_the_real_ones():
    real = {
        "ppo": make_config().choices(),
        "sac": make_config(algo="sac").choices(),
        "dqn": make_config(algo="dqn", env="RetroDodge-v0").choices(),
    }
    for parameter in COMMANDS["train"].params:
        shown = re.findall(r"\d[\d.]*", str(parameter.show_default))
        for choices in real.values():
            if type(value := choices.get(parameter.name)) in (int, float):
                assert value in map(float, shown), parameter.name


@pytest.mark.parametrize(
    "line",
    [
        "train --out file/run",
        "train",
        "evolve --out file/run",
        "evolve",
        "tournament --out file/table",
        "tournament",
        "record walls still --out file/a.npz",
        "record walls still --out file",
        "retrain --out file/gun.json",
        "export model.zip --out file/policy.npz",
        "watch walls --out file/duel.gif",
    ],
)
def test_an_output_path_is_checked_before_the_work(line, monkeypatch):
    def work(*_, **__):
        pytest.fail("It began to play.")

    monkeypatch.setattr("retro_env.arena.arena.Arena.__init__", work)
    Path("file").touch(), Path("runs").touch()
    with pytest.raises(NotADirectoryError, match="is not a folder"):
        retro(line)


@pytest.mark.parametrize("encoding", ["cp932", "cp1251"])
def test_results_can_be_piped_in_any_encoding(encoding, monkeypatch):
    monkeypatch.setattr(suite, "BATTLES", 2)
    monkeypatch.setattr(suite, "RANKED", suite.RANKED[:1])
    monkeypatch.setattr(suite, "TIERS", {"simple": suite.RANKED})
    monkeypatch.setattr(suite, "HELD_OUT", suite.RANKED)
    monkeypatch.setitem(suite.RULES, "rounds", 1)
    monkeypatch.setitem(entries("bot"), "zoë", entries("bot")["retrogirl"])
    small = "--battles 2 --rounds 1"
    retro("record orbiter+linear zoë --rounds 1")
    for line in (
        "bots",
        f"eval zoë {small}",
        f"tournament zoë walls {small}",
        "rank zoë",
        "wavesim recordings --gun linear --json",
    ):
        pipe = io.TextIOWrapper(io.BytesIO(), encoding)
        monkeypatch.setattr(sys, "stdout", pipe)
        monkeypatch.setattr(sys, "argv", ["retro", *line.split()])
        with pytest.raises(SystemExit, match="0"):
            main()
        pipe.flush()
        assert re.search(rb"zo\\(x|u00)eb", pipe.buffer.getvalue()), line


def test_our_own_text_is_ascii():
    assert [
        p for p in Path(cli.__file__).parent.rglob("*.py") if not p.read_bytes().isascii()
    ] == []


def test_a_python_bot_is_recorded_by_its_module_and_class(monkeypatch):
    Path("my_sitter.py").write_text(MY_BOTS.partition("\nregister_bot(")[0])
    monkeypatch.setattr(sys, "path", sys.path.copy())
    retro("record rammer+head-on my_sitter:Sitter --rounds 1")
    recording = read_recording("recordings/my_sitter-Sitter.npz")
    assert recording.hit[:, 0].any() and not recording.tanks[:, 1, VELOCITY].any()


@pytest.mark.parametrize("line", ["--import my_bots bots", "bots --import=./my_bots.py"])
def test_import_loads_the_users_bots(line, monkeypatch):
    Path("my_bots.py").write_text(MY_BOTS)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    try:
        assert "Sits still." in retro(line)
    finally:
        entries("bot").pop("sitter", None)
        sys.modules.pop("my_bots", None)
    with pytest.raises(ValueError, match="Cannot import 'my_bot'"):
        retro("--import my_bot bots")
