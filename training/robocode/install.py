"""Finding Java and Robocode."""

import hashlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

DEBIAN_JAR = Path("/usr/share/java/robocode.jar")  # its manifest names the other jars
DEBIAN_ROBOTS = Path("/usr/share/games/robocode/robots")
# Robocode's sandbox is a security manager, which Java 24 no longer has.
OLDEST_JAVA, NEWEST_JAVA = 11, 23


class NotInstalledError(FileNotFoundError):
    """Java or Robocode is missing."""


@dataclass(frozen=True)
class Install:
    java: str
    java_version: int
    jars: tuple[Path, ...]
    robots: Path

    @property
    def robot_folders(self) -> list[Path]:
        return [self.robots] if self.robots.is_dir() else []

    def digest(self) -> str:
        """Equal for two installs of one version."""
        return hashlib.sha256(b"".join(jar.read_bytes() for jar in self.jars)).hexdigest()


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
    advice = (
        f"Robocode needs a JDK from version {OLDEST_JAVA} to {NEWEST_JAVA}, such as 17 or 21, "
        "on PATH or in JAVA_HOME"
    )
    if not java:
        raise NotInstalledError(f"Java is not installed: {advice}")
    said = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace")
    version = re.search(r'version "(?:1\.)?(\d+)', said.stderr)
    if not version:
        raise NotInstalledError(f"{java} does not run: {advice}")
    if not OLDEST_JAVA <= int(version[1]) <= NEWEST_JAVA:
        raise NotInstalledError(f"{java} is Java {version[1]}: {advice}")
    return java, int(version[1])
