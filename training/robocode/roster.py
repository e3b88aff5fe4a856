"""The robots in a set of folders, and which of them a typed name means."""

import difflib
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

_PROPERTY = re.compile(r"^[ \t]*robot\.(classname|version)[ \t]*[=:](.*)$", re.MULTILINE)
_PROPERTIES_LIMIT = 65536
_LISTED = 12


@dataclass(frozen=True)
class JavaRobot:
    """`source` is its jar, or the top folder of its package."""

    name: str
    version: str = ""
    source: Path | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()

    def copy_to(self, folder: Path) -> None:
        """A copy, because robots write data files beside themselves."""
        if self.source is None:
            return
        if self.source.is_file():
            shutil.copyfile(self.source, folder / self.source.name)
            return
        for file in filter(Path.is_file, self.source.rglob("*")):
            copy = folder / file.relative_to(self.source.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)  # not copytree, which would keep a folder read-only


class Roster:
    """Robots in jars and as loose classes. Of two with one name and version, the first counts."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.robots: dict[str, JavaRobot] = {}
        self.damaged: list[Path] = []
        for folder in folders:
            for robot in [*self._packed(folder), *_loose(folder)]:
                self.robots.setdefault(str(robot), robot)

    def find(self, typed: str) -> JavaRobot:
        """Takes `package.Name`, `package.Name 1.2` or the jar's name, in any case."""
        wanted = _key(typed)
        robots = list(self.robots.values())
        found = [robot for robot in robots if _key(str(robot)) == wanted]
        found = found or [robot for robot in robots if _key(robot.name) == wanted]
        found = [robot for robot in found if typed.strip().startswith(robot.name)] or found
        if len(found) > 1:
            raise ValueError(f"{typed!r} could be {' or '.join(map(repr, map(str, found)))}")
        if found:
            return found[0]
        for jar in self.damaged:
            if f"{_key(jar.name)} ".startswith(f"{wanted} "):
                raise ValueError(f"{jar} is damaged, or is not a packaged Robocode robot")
        raise ValueError(f"unknown robot {typed!r}. {self._choices(wanted)}")

    def _choices(self, wanted: str) -> str:
        names = {_key(name): name for name in sorted(self.robots)}
        advice = "--robots adds a folder of robot jars"
        if not names:
            return f"There are none: {advice}"
        close = [key for key in names if wanted in key] + difflib.get_close_matches(wanted, names)
        shown = [names[key] for key in dict.fromkeys([*close, *names])][:_LISTED]
        more = f" and {len(names) - len(shown)} more" if len(names) > len(shown) else ""
        return f"Choose from {', '.join(shown)}{more}; {advice}"

    def _packed(self, folder: Path) -> list[JavaRobot]:
        robots = []
        for jar in sorted(folder.glob("*.[jJ][aA][rR]")):
            try:
                inside = list(_described_in(jar))
            except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
                inside = []
            robots += inside
            if not inside:
                self.damaged.append(jar)
        # A jar may carry stale copies of its author's other robots, so a robot's own jar wins.
        return sorted(robots, key=lambda r: not (r.source and r.source.name.startswith(r.name)))


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name.strip().casefold().removesuffix(".jar").rstrip("*"))


def _described_in(jar: Path) -> Iterator[JavaRobot]:
    """Robocode knows a packaged robot by the properties file beside its class."""
    with zipfile.ZipFile(jar) as archive:
        for member in archive.namelist():
            if member.endswith(".properties"):
                with archive.open(member) as file:
                    text = file.read(_PROPERTIES_LIMIT).decode("latin-1")
                said = {
                    key: value.replace("\\", "").strip() for key, value in _PROPERTY.findall(text)
                }
                if "classname" in said:
                    yield JavaRobot(said["classname"], said.get("version", ""), jar)


def _loose(folder: Path) -> Iterator[JavaRobot]:
    for package in sorted(folder.glob("[!.]*/")):
        for file in sorted(package.rglob("*.class")):
            if "$" not in file.name:
                name = ".".join(file.relative_to(folder).with_suffix("").parts)
                yield JavaRobot(name, source=package)
