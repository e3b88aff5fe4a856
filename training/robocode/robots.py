"""The robots in a set of folders, and which of them a typed name means."""

import difflib
import io
import itertools
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from retro_env.training.robocode.classfile import is_robot, java_version, read_class

_PROPERTY = re.compile(r"^[ \t]*robot\.(classname|version)[ \t]*[=:](.*)$", re.MULTILINE)
_PROPERTIES_LIMIT = 65536
_LISTED = 12
JAR = "robot.jar"  # the name of a jar among a packed robot's files
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)


@dataclass(frozen=True)
class JavaRobot:
    """`source` is its jar, or the folder in which its packages begin."""

    name: str
    version: str = ""
    source: Path | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()

    def packed(self) -> "PackedRobot":
        """Its jar, or else every loose class beside it, and the other files of its top package."""
        if self.source is None:
            return PackedRobot(self.name, self.version, {})
        if self.source.is_file():
            return PackedRobot(self.name, self.version, {JAR: self.source.read_bytes()})
        top, dot, _ = self.name.partition(".")
        own = (self.source / top).rglob("*") if dot else self.source.glob(f"{top}.properties")
        files = sorted({*_class_files(self.source), *filter(Path.is_file, own)})
        contents = {file.relative_to(self.source).as_posix(): file.read_bytes() for file in files}
        return PackedRobot(self.name, self.version, contents)


@dataclass(frozen=True)
class PackedRobot:
    """A robot with its files, by their paths in a robots folder. It can go to another machine."""

    name: str
    version: str
    files: dict[str, bytes]

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()

    def java_version(self) -> int:
        """The newest Java that any of its classes was built for."""
        classes = [code for name, code in self.files.items() if name.endswith(".class")]
        if JAR in self.files:
            with suppress(*_DAMAGE), zipfile.ZipFile(io.BytesIO(self.files[JAR])) as jar:
                classes += _classes_in(jar).values()
        return max(map(java_version, classes), default=0)


class RobotIndex:
    """Robots in jars and as loose classes. Of two with one name and version, the first counts."""

    def __init__(self, folders: Iterable[str | Path]) -> None:
        self.robots: dict[str, JavaRobot] = {}
        self.damaged: list[Path] = []
        self.main_robots: dict[str, JavaRobot] = {}  # less the others that a robot's jar carries
        for folder in (Path(name).expanduser() for name in folders):
            if not folder.is_dir():
                raise NotADirectoryError(f"{folder} is not a folder of robot jars")
            jars = {jar: robots_in(jar) for jar in sorted(folder.glob("*.[jJ][aA][rR]"))}
            self.damaged += [jar for jar, inside in jars.items() if not inside]
            main = [robot for inside in jars.values() for robot in _main_robots(inside)]
            main += _loose(folder)
            for robot in main:
                self.main_robots.setdefault(str(robot), robot)
            for robot in itertools.chain(main, *jars.values()):
                self.robots.setdefault(str(robot), robot)

    def find(self, typed: str) -> JavaRobot:
        """Takes `package.Name`, `package.Name 1.2` or the jar's name, in any case."""
        if not isinstance(typed, str):
            raise ValueError(f"give a robot's class name, such as 'sample.Walls'; got {typed!r}")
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
                raise ValueError(damage_report(jar))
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


def damage_report(jar: Path) -> str:
    return f"{jar} is damaged, or holds no Robocode robot"


def robot_of(jar: Path) -> JavaRobot:
    """The one robot that a jar is for."""
    if not jar.is_file():
        raise FileNotFoundError(f"there is no jar at {jar}")
    found = _main_robots(robots_in(jar))
    if not found:
        raise ValueError(damage_report(jar))
    if len(found) > 1:
        names = ", ".join(robot.name for robot in found)
        raise ValueError(f"{jar} holds {names}: name the jar after the one that is to play")
    return found[0]


def robots_in(jar: Path) -> list[JavaRobot]:
    """Those that a properties file describes, as Robocode packs them, or else those it holds."""
    try:
        with zipfile.ZipFile(jar) as archive:
            described = [JavaRobot(*names, jar) for names in _described_in(archive)]
            return described or _robot_classes(_classes_in(archive), jar)
    except _DAMAGE:
        return []


def _main_robots(inside: Sequence[JavaRobot]) -> list[JavaRobot]:
    """A jar may carry stale copies of its author's other robots, beside the one it is named for."""
    named = [
        robot
        for robot in inside
        if robot.source and f"{_key(robot.source.name)} ".startswith(f"{_key(robot.name)} ")
    ]
    return named or list(inside)


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name.strip().casefold().removesuffix(".jar").rstrip("*"))


def _described_in(jar: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    for member in jar.namelist():
        if member.endswith(".properties"):
            with jar.open(member) as file:
                text = file.read(_PROPERTIES_LIMIT).decode("latin-1")
            said = {key: value.replace("\\", "").strip() for key, value in _PROPERTY.findall(text)}
            if "classname" in said:
                yield said["classname"], said.get("version", "")


def _classes_in(jar: zipfile.ZipFile) -> dict[str, bytes]:
    return {name: jar.read(name) for name in jar.namelist() if name.endswith(".class")}


def _class_files(folder: Path) -> list[Path]:
    packages = folder.glob("[!.]*/")  # Robocode keeps robots' data in hidden folders
    return [*folder.glob("*.class"), *(file for top in packages for file in top.rglob("*.class"))]


def _loose(folder: Path) -> list[JavaRobot]:
    files = sorted(_class_files(folder))
    return _robot_classes({f.relative_to(folder).as_posix(): f.read_bytes() for f in files}, folder)


def _robot_classes(files: dict[str, bytes], source: Path) -> list[JavaRobot]:
    """Java finds a class only at the path that its package gives."""
    read = {
        path.removesuffix(".class").replace("/", "."): read_class(files[path]) for path in files
    }
    classes = {name: head for name, head in read.items() if head and head.name == name}
    return [JavaRobot(name, source=source) for name in classes if is_robot(name, classes)]
