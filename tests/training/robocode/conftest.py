import subprocess
import zipfile
from pathlib import Path

import pytest

from retro_env.training.robocode import engine as hosts
from retro_env.training.robocode.install import NotInstalledError, find_install
from retro_env.training.robocode.journal import Journal


@pytest.fixture(scope="session")
def install():
    try:
        return find_install()
    except NotInstalledError as error:
        pytest.skip(f"needs the real engine. {error}")


@pytest.fixture(scope="module")
def engine(install):
    """A host that the tests of a module share."""
    with hosts.launch(install) as running:
        yield running


@pytest.fixture(scope="session")
def classes(install, tmp_path_factory):
    """The robots in robots/, as loose classes."""
    link, folder = tmp_path_factory.mktemp("link"), tmp_path_factory.mktemp("classes")
    for name, code in hosts._compile(install).items():
        (link / name).parent.mkdir(parents=True, exist_ok=True)
        (link / name).write_bytes(code)
    javac = [install.java, "-XX:TieredStopAtLevel=1", "-m", "jdk.compiler/com.sun.tools.javac.Main"]
    path, sources = hosts._class_path([link, *install.jars]), Path(__file__).parent.rglob("*.java")
    subprocess.run([*javac, "-nowarn", "-cp", path, "-d", folder, *sources], check=True)
    return folder


@pytest.fixture(scope="session")
def jars(classes, tmp_path_factory):
    """The same, packed as for the RoboRumble. Spinner has two versions."""
    folder = tmp_path_factory.mktemp("my robots")
    versions = [(file.stem, "1.0") for file in classes.glob("trial/*.class")]
    for name, version in [*versions, ("Spinner", "2.0b")]:
        with zipfile.ZipFile(folder / f"trial.{name}_{version}.jar", "w") as jar:
            jar.write(classes / f"trial/{name}.class", f"trial/{name}.class")
            jar.writestr(
                f"trial/{name}.properties",
                f"robot.classname=trial.{name}\r\nrobot.version={version}\r\nrobocode.version=1.9\r\n",
            )
    return folder


@pytest.fixture(autouse=True)
def journal(tmp_path, monkeypatch):
    """The folder of the journal, which no other test has written to."""
    monkeypatch.setattr(Journal, "root", staticmethod(lambda: tmp_path / "journal"))
    return tmp_path / "journal"
