"""Starting, talking to and ending a headless Robocode, in a scratch folder."""

import functools
import os
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from retro_env.training.robocode.cores import one_core
from retro_env.training.robocode.install import Install, NotInstalledError
from retro_env.training.robocode.robots import JAR, PackedRobot
from retro_env.training.robocode.wire import HEADER, Frame

PROXY = PackedRobot("retro.Proxy", "", {})
MAX_SEED = 2**62

_SOURCES = Path(__file__).with_name("java")
_PROXY_PACKAGE = "retro/"  # the proxy is an ordinary robot, in the sandbox like any other
_LOG = "java.log"
_OPENED = (
    "java.base/sun.net.www.protocol.jar",
    "java.base/java.lang",  # to seed Math.random
    "java.base/java.lang.reflect",
    "java.desktop/sun.awt",
)
# The engine's own limit on a turn. In a paced battle it only delays the pacer: see Pacer.java.
_TIMING_TURN_NANOS, _PACED_TURN_NANOS = 1_000_000, 1
_SAID_LINES = 6
_CHATTER = ("\t", "WARNING", "Load", "Initializing ")


class EngineError(OSError):
    """Robocode could not start, or could not finish a battle."""


@dataclass
class Engine:
    """The frames of a running host. `launch` makes one."""

    process: subprocess.Popen[bytes]
    reader: IO[bytes]
    writer: IO[bytes]
    install: Install
    home: Path
    version: str = ""
    battles: int = 0

    def await_ready(self) -> None:
        frame, payload = self.receive()
        while frame != Frame.READY:
            frame, payload = self.receive()
        self.version = payload.decode()

    def start_battle(
        self,
        robots: Sequence[PackedRobot],
        rounds: int,
        field: tuple[int, int] = (800, 600),
        seed: int = 0,
        stepped: bool = False,
        start: str = "",
    ) -> None:
        self._install_robots(robots)
        names = [part for robot in robots for part in (robot.name, robot.version)]
        self.send(
            Frame.BATTLE,
            "\n".join(map(str, [rounds, *field, seed, *names, stepped, start])).encode(),
        )

    def _install_robots(self, robots: Sequence[PackedRobot]) -> None:
        """Fresh copies of these alone, so that no battle sees the data that another has saved."""
        self.battles += 1
        folder = self.home / "robots"
        files: dict[str, bytes] = {}
        shutil.rmtree(folder)
        for seat, robot in enumerate(robots):
            jar = f"{self.battles}-{seat}.jar"  # Java remembers a jar by its name
            if robot not in robots[:seat]:
                files |= {jar if name == JAR else name: code for name, code in robot.files.items()}
        link = _compile(self.install)
        files |= {name: link[name] for name in link if name.startswith(_PROXY_PACKAGE)}
        for name, code in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(code)

    def send(self, frame: Frame, payload: bytes) -> None:
        try:
            self.writer.write(HEADER.pack(frame, len(payload)) + payload)
            self.writer.flush()
        except BrokenPipeError:
            raise self._ended() from None

    def receive(self) -> tuple[int, bytes]:
        header = self.reader.read(HEADER.size)
        if len(header) < HEADER.size:
            raise self._ended()
        frame, length = HEADER.unpack(header)
        if not 0 <= frame < len(Frame):
            raise EngineError(
                f"Java wrote to the link's pipe: {header + self.reader.readline(200)!r}"
            )
        payload = self.reader.read(length)
        if len(payload) < length:
            raise self._ended()
        return frame, payload

    def _ended(self) -> EngineError:
        said = (self.home / _LOG).read_text(errors="replace").splitlines()
        causes = [line for line in said if line.strip() and not line.startswith(_CHATTER)]
        summary = "; ".join(causes[-_SAID_LINES:])
        return EngineError(f"Robocode ended with status {self.process.wait()}: {summary!r}")


@contextmanager
def launch(install: Install, timing: bool = False, scratch: str | None = None) -> Iterator[Engine]:
    """A host for any number of battles. One for `timing` does not hold or record them.

    Its files lie in a new folder inside `scratch`, by default the system's temporary folder.
    The JVM is killed on leaving the block. If Python dies first, it tidies up and ends by itself.
    """
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory("", "retro-", scratch)))
        _furnish(home, install, _TIMING_TURN_NANOS if timing else _PACED_TURN_NANOS)
        with (home / _LOG).open("wb") as errors, one_core() if timing else nullcontext():
            process = subprocess.Popen(
                _host_command(install, home, timing),
                cwd=home,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,  # Ctrl-C is for Python, and must not look like a crash
            )
            stack.callback(_end, process)
        assert process.stdout and process.stdin
        engine = Engine(process, process.stdout, process.stdin, install, home)
        engine.await_ready()
        yield engine


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(BrokenPipeError), process:  # closes the pipes and reaps it
        pass
    process.wait()


def _furnish(home: Path, install: Install, turn_ns: int) -> None:
    for folder in ("config", "robots"):
        (home / folder).mkdir()
    (home / "config/robocode.properties").write_text(f"robocode.cpu.constant={turn_ns}\n")
    # A jar, because the JDK looks for service files in every folder of the class path, in the name
    # of whichever robot first formats a date, and the sandbox expels that robot for it.
    with zipfile.ZipFile(home / "link.jar", "w") as jar:
        for name, code in _compile(install).items():
            if not name.startswith(_PROXY_PACKAGE):
                jar.writestr(name, code)


@functools.cache
def _compile(install: Install) -> dict[str, bytes]:
    """The link's class files."""
    # As a module, the compiler is the same version as the JVM, and is in Debian's JRE too.
    javac = [install.java, "-XX:TieredStopAtLevel=1", "-m", "jdk.compiler/com.sun.tools.javac.Main"]
    with tempfile.TemporaryDirectory(prefix="retro-") as folder:
        options = ["-proc:none", "-nowarn", "-cp", _class_path(install.jars), "-d", folder]
        command = [*javac, *options, *map(str, _SOURCES.glob("*.java"))]
        built = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if built.returncode:
            said = (built.stdout + built.stderr).strip()
            raise NotInstalledError(
                f"{install.java} could not compile the link; it needs a JDK:\n{said}"
            )
        files = Path(folder).rglob("*.class")
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def _host_command(install: Install, home: Path, timing: bool) -> list[str]:
    command = [install.java, "-Xmx1G", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
    command += ["-XX:+DisplayVMOutputToStderr", "-Xlog:disable"]  # stdout is for frames alone
    command += ["-Djava.awt.headless=true", "-DNOSECURITY=false", f"-DWORKINGDIRECTORY={home}"]
    command += [f"-Dretro.timing={timing}"]
    command += [f"--add-opens={package}=ALL-UNNAMED" for package in _OPENED]
    if install.java_version >= 12:  # Java 11 does not know this value
        command.append("-Djava.security.manager=allow")
    class_path = _class_path([home / "link.jar", *install.jars])
    return [*command, "-cp", class_path, "robocode.retro.Host", str(home)]


def _class_path(entries: Iterable[Path]) -> str:
    return os.pathsep.join(map(str, entries))
