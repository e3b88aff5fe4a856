import zipfile

import pytest

from retro_env.training.robocode.roster import Roster


def pack(folder, name, version, others=()):
    with zipfile.ZipFile(folder / f"{name}_{version}.jar", "w") as jar:
        for robot, number in [(name, version), *others]:
            text = f"#Robot Properties\r\nrobot.version={number}\r\nrobot.classname={robot}\r\n"
            jar.writestr(f"{robot.replace('.', '/')}.properties", text)


@pytest.fixture
def roster(tmp_path):
    pack(tmp_path, "abc.Aardvark", "1.0", others=[("abc.Snake_Eyes", "0.3 beta")])
    pack(tmp_path, "abc.Snake_Eyes", "0.3 beta")
    pack(tmp_path, "xy.mini.Twin", "1.1")
    pack(tmp_path, "xy.mini.Twin", "1.2")
    (tmp_path / "xy.Broken_2.jar").write_bytes(b"<html>Not found</html>")
    (tmp_path / "loose").mkdir()
    for name in ("Bot.class", "Bot$Gun.class"):
        (tmp_path / "loose" / name).touch()
    return Roster([tmp_path])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("abc.Aardvark", "abc.Aardvark 1.0"),
        (" ABC.aardvark\r\n", "abc.Aardvark 1.0"),
        ("xy.mini.Twin 1.2", "xy.mini.Twin 1.2"),
        ("xy.mini.Twin_1.1", "xy.mini.Twin 1.1"),
        ("xy.mini.Twin_1.1.JAR", "xy.mini.Twin 1.1"),
        ("abc.Snake_Eyes", "abc.Snake_Eyes 0.3 beta"),
        ("loose.Bot", "loose.Bot"),
        ("loose.Bot*", "loose.Bot"),
    ],
)
def test_names_as_they_are_typed(roster, typed, meant):
    assert str(roster.find(typed)) == meant


def test_a_robots_own_jar_wins_over_a_copy_in_another(roster):
    assert roster.find("abc.Snake_Eyes").source.name == "abc.Snake_Eyes_0.3 beta.jar"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("xy.mini.Twin", "could be 'xy.mini.Twin 1.1' or 'xy.mini.Twin 1.2'"),
        ("xy.mini.Twin 9", "unknown robot .* Choose from xy.mini.Twin"),
        ("Snake", "Choose from abc.Snake_Eyes"),
        ("loose.Bot$Gun", "unknown robot"),
        ("xy.Broken", "xy.Broken_2.jar is damaged"),
    ],
)
def test_other_names_are_refused_with_the_choices(roster, typed, message):
    with pytest.raises(ValueError, match=message):
        roster.find(typed)
