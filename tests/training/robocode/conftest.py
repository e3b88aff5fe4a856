import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from retro_env.training.robocode import engine as hosts
from retro_env.training.robocode.install import NotInstalledError, find_install


@pytest.fixture(scope="session")
def install():
    try:
        return find_install()
    except NotInstalledError as error:
        pytest.skip(f"needs the real engine. {error}")


@pytest.fixture(scope="module")
def engine(install):
    """A host for battles between two proxies."""
    with hosts.launch(install, []) as running:
        yield running


@pytest.fixture(scope="session")
def jars(install, tmp_path_factory):
    """The robots in robots/, packaged as for the RoboRumble. Spinner has two versions."""
    classes, folder = tmp_path_factory.mktemp("classes"), tmp_path_factory.mktemp("my robots")
    sources = sorted(Path(__file__).parent.glob("robots/trial/*.java"))
    for name, code in hosts._compile(install).items():
        (classes / name).parent.mkdir(parents=True, exist_ok=True)
        (classes / name).write_bytes(code)
    javac = [install.java, "-XX:TieredStopAtLevel=1", "-m", "jdk.compiler/com.sun.tools.javac.Main"]
    path = hosts._class_path([classes, *install.jars])
    subprocess.run([*javac, "-nowarn", "-cp", path, "-d", classes, *sources], check=True)
    for name, version in [*((source.stem, "1.0") for source in sources), ("Spinner", "2.0b")]:
        with zipfile.ZipFile(folder / f"trial.{name}_{version}.jar", "w") as jar:
            jar.write(classes / f"trial/{name}.class", f"trial/{name}.class")
            jar.writestr(
                f"trial/{name}.properties",
                f"robot.classname=trial.{name}\r\nrobot.version={version}\r\nrobocode.version=1.9\r\n",
            )
    shutil.rmtree(classes)
    return folder
