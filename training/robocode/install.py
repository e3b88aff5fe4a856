"""Finding Java and Robocode."""

import os
import re
import shutil
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

DEBIAN_JAR = Path("/usr/share/java/robocode.jar")  # its manifest names the other jars
DEBIAN_ROBOTS = Path("/usr/share/games/robocode/robots")
OLDEST_JAVA = 11

_VERIFIER = "net/sf/robocode/host/security/RobotClassVerifier.class"


class NotInstalledError(FileNotFoundError):
    """Java or Robocode is missing."""


@dataclass(frozen=True)
class Install:
    java: str
    java_version: int
    jars: tuple[Path, ...]
    robots: Path

    def verifies_robots(self) -> bool:
        """Whether this Robocode sandboxes robots by itself, without Java's security manager."""
        hosts = (jar for jar in self.jars if jar.name.startswith("robocode.host"))
        return any(zipfile.Path(jar, _VERIFIER).exists() for jar in hosts)


def find_install(home: str | Path | None = None) -> Install:
    """The upstream install in `home`, or else Debian's package."""
    if home is None:
        if not DEBIAN_JAR.is_file():
            raise NotInstalledError(
                "Robocode is not installed: run `apt install robocode` on Debian or Ubuntu, "
                "or name the folder of an upstream install with --home"
            )
        return Install(*_find_java(), (DEBIAN_JAR,), DEBIAN_ROBOTS)
    home = Path(home).expanduser().resolve()
    if not (home / "libs" / "robocode.jar").is_file():
        raise NotInstalledError(f"{home} is not a Robocode install: it has no libs/robocode.jar")
    return Install(*_find_java(), tuple(sorted(home.glob("libs/*.jar"))), home / "robots")


def _find_java() -> tuple[str, int]:
    java_home = os.environ.get("JAVA_HOME")
    java = (java_home and shutil.which("java", path=Path(java_home, "bin"))) or shutil.which("java")
    advice = f"install a JDK, version {OLDEST_JAVA} or later, and put it on PATH or in JAVA_HOME"
    if not java:
        raise NotInstalledError(f"Java is not installed: {advice}")
    said = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace")
    version = re.search(r'version "(?:1\.)?(\d+)', said.stderr)
    if not version:
        raise NotInstalledError(f"{java} does not run: {advice}")
    if int(version[1]) < OLDEST_JAVA:
        raise NotInstalledError(f"{java} is Java {version[1]}: {advice}")
    return java, int(version[1])
