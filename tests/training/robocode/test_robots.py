import zipfile

import pytest

from retro_env.training.robocode.robots import RobotIndex, robot_of


def pack(folder, name, version, others=()):
    with zipfile.ZipFile(folder / f"{name}_{version}.jar", "w") as jar:
        for robot, number in [(name, version), *others]:
            text = f"#Robot Properties\r\nrobot.version={number}\r\nrobot.classname={robot}\r\n"
            jar.writestr(f"{robot.replace('.', '/')}.properties", text)


@pytest.fixture
def index(tmp_path):
    pack(tmp_path, "abc.Aardvark", "1.0", others=[("abc.Snake_Eyes", "0.3 beta")])
    pack(tmp_path, "abc.Snake_Eyes", "0.3 beta")
    pack(tmp_path, "xy.mini.Twin", "1.1")
    pack(tmp_path, "xy.mini.Twin", "1.2")
    (tmp_path / "xy.Broken_2.jar").write_bytes(b"<html>Not found</html>")
    return RobotIndex([tmp_path])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("abc.Aardvark", "abc.Aardvark 1.0"),
        (" ABC.aardvark\r\n", "abc.Aardvark 1.0"),
        ("xy.mini.Twin 1.2", "xy.mini.Twin 1.2"),
        ("xy.mini.Twin_1.1", "xy.mini.Twin 1.1"),
        ("xy.mini.Twin_1.1.JAR", "xy.mini.Twin 1.1"),
        ("abc.Snake_Eyes", "abc.Snake_Eyes 0.3 beta"),
    ],
)
def test_names_as_they_are_typed(index, typed, meant):
    assert str(index.find(typed)) == meant


def test_a_robots_own_jar_wins_over_a_copy_in_another(index):
    assert index.find("abc.Snake_Eyes").source.name == "abc.Snake_Eyes_0.3 beta.jar"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("xy.mini.Twin", "could be 'xy.mini.Twin 1.1' or 'xy.mini.Twin 1.2'"),
        ("xy.mini.Twin 9", "unknown robot .* Choose from xy.mini.Twin"),
        ("Snake", "Choose from abc.Snake_Eyes"),
        ("xy.Broken", "xy.Broken_2.jar is damaged"),
    ],
)
def test_other_names_are_refused_with_the_choices(index, typed, message):
    with pytest.raises(ValueError, match=message):
        index.find(typed)


def test_a_folders_robots_leave_out_the_stale_copies_in_other_jars(tmp_path):
    pack(tmp_path, "abc.Ant", "2", others=[("abc.Ant2", "0.1"), ("abc.A", "1")])
    assert list(RobotIndex([tmp_path]).main_robots) == ["abc.Ant 2"]
    assert str(robot_of(tmp_path / "abc.Ant_2.jar")) == "abc.Ant 2"
    renamed = (tmp_path / "abc.Ant_2.jar").rename(tmp_path / "mine.jar")
    with pytest.raises(ValueError, match=r"holds abc\.Ant, abc\.Ant2, abc\.A: name the jar"):
        robot_of(renamed)


def test_loose_classes_are_robots_only_if_they_descend_from_one(classes, install):
    index = RobotIndex([classes, install.robots])
    assert {"Drifter", "trial.Borrower", "sampleex.AlienComposition"} <= set(index.robots)
    assert not {"helpers.Compass", "sampleteam.Point", "sampleex.MasterBase"} & set(index.robots)
    assert index.find("trial.borrower*").name == "trial.Borrower"


def test_a_jar_without_properties_and_a_class_cut_short(classes, tmp_path):
    with zipfile.ZipFile(tmp_path / "bare.jar", "w") as jar:
        jar.write(classes / "trial/Spinner.class", "trial/Spinner.class")
    (tmp_path / "Drifter.class").write_bytes((classes / "Drifter.class").read_bytes()[:100])
    assert list(RobotIndex([tmp_path]).robots) == ["trial.Spinner"]
