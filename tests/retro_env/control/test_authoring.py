"""What a bot's author meets: mistakes, names and files."""

import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from retro_env import play_battles
from retro_env.bots import Bot, Gun, Mind, Part, Record, Sight, array, kernel, new
from retro_env.control.resolver import find_bot
from retro_env.training import evaluate
from retro_env.training.wavesim.recorder import record_battle

RUN = Path(__file__).parents[2] / "released/files/raw"


def reads_no_field(sight: Sight, mind: Mind):
    mind.command.distance = 1.0
    mind.command.turn = sight.enemy.x


def sets_no_field(sight: Sight, mind: Mind):
    mind.command.speed = 1.0


@kernel
def helper(sight):
    return sight.percept.me.speed


def calls_a_faulty_helper(sight: Sight, mind: Mind):
    mind.command.turn = helper(sight)


def calls_python(sight: Sight, mind: Mind):
    mind.command.turn = shutil.which("x")


def returns(sight: Sight, mind: Mind):
    return sight.bearing


@pytest.mark.parametrize(
    ("function", "fault", "line"),
    [
        (reads_no_field, "Track has no field 'x'. Its fields are: waves, ", "= sight.enemy.x"),
        (sets_no_field, "CommandRecord has no field 'speed'.*max_speed", "command.speed = 1.0"),
        (calls_a_faulty_helper, "Body has no field 'speed'.*velocity", "me.speed"),
        (calls_python, "which", "shutil.which"),
    ],
)
def test_a_mistake_names_the_line_and_the_fields(function, fault, line):
    with pytest.raises(TypeError, match=fault) as caught:
        play_battles(Bot(Part(function)), "still", [0])
    _, place, shown = str(caught.value).splitlines()
    number = int(place.rpartition(" ")[2])
    assert __file__ in place and line in shown
    assert line in Path(__file__).read_text().splitlines()[number - 1]


def test_a_part_that_returns_its_answer_is_told_where_to_put_it():
    with pytest.raises(TypeError, match=r"mind\.shot\.heading"):
        play_battles(Bot(gun=Gun(Part(returns))), "still", [0])


def test_a_radar_in_any_spelling_locks():
    (result,) = play_battles(Bot(gun=Gun(), radar=" Lock"), "still", [0], rounds=1)
    assert result.wins == 1 and result.hits >= 10


class Style(Record):
    values: list[float] = array(float, 2)


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda: Gun(power=20 / 3), "from 0.1 to 3"),
        (lambda: Gun(power=np.nan), "from 0.1 to 3"),
        (lambda: Gun(power=0.05), "from 0.1 to 3"),
        (lambda: Gun(returns), "is a Part"),
        (lambda: Bot(returns), "is a Part"),
        (lambda: Bot(gun=Part(returns)), "is a Gun"),
        (lambda: Bot(radar="spin"), "lock, manual"),
        (lambda: Part(returns, new(Style)), "parameters"),
        (lambda: new(Style, value=1), "fields are: values"),
        (lambda: type("A", (Record,), {"__annotations__": {"a": float}, "a": 2.0}), "default"),
        (lambda: type("A", (Record,), {"__annotations__": {"a": list}}), "fixed size"),
        (lambda: play_battles("still", "still", [0], frame_skip=2), "rounds, width"),
    ],
)
def test_what_would_not_work_is_refused(make, fault):
    with pytest.raises((TypeError, ValueError), match=fault):
        make()


def overloads(sight: Sight, mind: Mind):
    mind.shot.power = 20 / 3 if sight.percept.round else np.nan


def test_a_power_part_is_held_to_the_rules():
    bot = Bot(gun=Gun(find_bot("circular").gun.aim, Part(overloads)))
    limited = Bot(gun=Gun(bot.gun.aim, 3.0))
    (wild,), (plain,) = (play_battles(each, "spinner", [0], rounds=2) for each in (bot, limited))
    assert 0 < wild.shots < plain.shots


def test_a_name_that_is_also_a_run_is_ambiguous(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("ppo_league", "champion"):
        shutil.copytree(RUN, name)
    Path("walls").mkdir()
    with pytest.raises(ValueError, match=r"ambiguous.*'./ppo_league'.*'registered:ppo_league'"):
        evaluate("ppo_league")
    assert (
        find_bot("./ppo_league").settings.actions
        == find_bot(Path("champion")).settings.actions
        == "raw"
    )
    assert find_bot("registered:ppo_league").settings.actions == "tactical"
    gym.make("RetroDuel-v0", attributes="adaptive", opponent="walls")


def test_every_place_takes_a_bot_from_a_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("idlers.py").write_text(
        "from retro_env import Command\n"
        "class Idler:\n    def __call__(self, sight): return Command()\n"
    )
    gym.make("RetroDuel-v0", opponent="idlers:Idler").reset()
    assert evaluate("head-on", "idlers:Idler", 1, 1)[0].win_rate == 1
    assert not record_battle("idlers:Idler", "head-on", rounds=1).shot[:, 0].any()
