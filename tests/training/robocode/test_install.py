import pytest

from retro_env.training.robocode import install as finder
from retro_env.training.robocode.install import NotInstalledError, find_install


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An upstream install, on a machine whose PATH is an empty folder."""
    (tmp_path / "libs").mkdir()
    (tmp_path / "libs/robocode.jar").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    return tmp_path


def fake_java(folder, version):
    (folder / "java").write_text(f"#!/bin/sh\necho 'openjdk version \"{version}\"' >&2\n")
    (folder / "java").chmod(0o755)


def test_missing_robocode(tmp_path, monkeypatch):
    monkeypatch.setattr(finder, "DEBIAN_JAR", tmp_path / "robocode.jar")
    with pytest.raises(NotInstalledError, match=r"apt install robocode.*--home"):
        find_install()
    with pytest.raises(NotInstalledError, match=r"has no libs/robocode\.jar"):
        find_install(tmp_path)


def test_missing_old_or_too_new_java(home):
    with pytest.raises(NotInstalledError, match="Java is not installed"):
        find_install(home)
    fake_java(home, "1.8.0_392")
    with pytest.raises(NotInstalledError, match="is Java 8: Robocode needs a JDK from version 11"):
        find_install(home)
    fake_java(home, "24.0.1")
    with pytest.raises(NotInstalledError, match=r"is Java 24: .* 11 to 23") as refusal:
        find_install(home)
    assert "newer Robocode" not in str(refusal.value)


def test_an_upstream_install(home):
    fake_java(home, "21.0.2")
    found = find_install(home)
    assert (found.java_version, found.robots) == (21, home / "robots")
    assert found.jars == (home / "libs/robocode.jar",)
