"""The disk cache of compiled code, tried on a copy of the package that holds one small kernel."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import retro_env

CALLEE = """
from retro_env.jit.decorators import kernel

@kernel
def constant():
    return {}
"""
CALLER = """
import numba
import numpy as np
from retro_env.jit.decorators import callback, entry
from retro_env.jit.lower import constant
from retro_env.sim.beside import constant as other

@entry
def total(values, index):
    return constant() + other() + values[index]

def part(out):
    out[0] = constant() + other()

def main(index=0):
    out = np.ctypeslib.as_ctypes(np.zeros(1, np.int64))
    callback(part, (numba.types.CPointer(numba.int64),)).ctypes(out)
    print(total(np.zeros(2, np.int64)[:1], index), out[0])
"""


class Install:
    def __init__(self, root):
        self.root, self.package, self.cache = root, root / "site/retro_env", root / "cache"
        source = Path(retro_env.__file__).parent / "jit"
        shutil.copytree(source, self.package / "jit", ignore=shutil.ignore_patterns("__pycache__"))
        (self.package / "sim").mkdir()
        self.write("__init__.py", "")
        self.write("sim/__init__.py", "")
        self.write("sim/probe.py", CALLER)
        self.write("sim/beside.py", CALLEE.format(10))
        self.write("jit/lower.py", CALLEE.format(1))

    def write(self, name, text):
        """With one fixed time, as in a container image: only the content tells of an edit."""
        (self.package / name).write_text(text)
        os.utime(self.package / name, (0, 0))

    def start(self, index=0, **variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(self.cache), "NUMBA_BOUNDSCHECK": "0"}
        return subprocess.Popen(
            [sys.executable, "-B", "-c", f"import retro_env.sim.probe as p; p.main({index})"],
            cwd=self.package.parent,
            env=environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, **variables):
        return outcome(self.start(**variables))


def outcome(process):
    """The value that both kinds of compiled function gave, and whether it had to compile."""
    out, errors = process.communicate()
    assert process.returncode == 0, errors
    (value,) = set(out.split())
    return int(value), "compiling" in errors


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_an_edit_to_a_callee_in_any_file_never_runs_stale_code(install):
    assert install.run() == (11, True)
    install.write("sim/beside.py", CALLEE.format(20))
    assert install.run() == (21, True)
    install.write("jit/lower.py", CALLEE.format(2))
    assert install.run() == (22, True)
    _, errors = install.start(index=1, NUMBA_BOUNDSCHECK="1").communicate()
    assert "IndexError" in errors


def truncate(file):
    os.truncate(file, file.stat().st_size // 2)


def zero_a_page(file):
    with file.open("r+b") as stream:
        stream.seek(512)
        stream.write(bytes(1024))


def test_folders_go_once_no_install_uses_them(install):
    root = install.cache / "retro-env"
    forgotten, recent, foreign = root / ("a" * 20), root / ("b" * 20), root / "notes"
    for folder in (forgotten, recent, foreign):
        folder.mkdir(parents=True)
    for folder in (forgotten, foreign):
        os.utime(folder, (0, 0))
    install.run()
    (first,) = set(root.iterdir()) - {recent, foreign}
    install.write("sim/beside.py", CALLEE.format(20))
    install.run()
    assert not first.exists() and recent.exists() and foreign.exists()
    assert len(list(root.iterdir())) == 3


def test_without_the_compiler_the_import_says_why(install):
    _, errors = install.start(NUMBA_DISABLE_JIT="1").communicate()
    assert "cannot run with NUMBA_DISABLE_JIT" in errors


def test_eight_processes_on_a_cold_cache_leave_a_good_one_that_also_mends_itself(install):
    processes = [install.start() for _ in range(8)]
    assert [outcome(process)[0] for process in processes] == [11] * 8
    assert install.run() == (11, False)
    for damage in (truncate, zero_a_page):  # as a full disk or a power cut leaves them
        for file in install.cache.rglob("*.nbc"):
            damage(file)
        assert install.run() == (11, True)
    assert install.run() == (11, False)


def test_it_runs_without_a_writable_folder_and_writes_nothing_into_the_install(install):
    """Permissions do not stop root, so a file stands where the cache's folder would be."""
    install.cache.touch()
    before = set(install.root.rglob("*"))
    assert install.run() == (11, True)
    assert set(install.root.rglob("*")) == before


def test_code_from_an_edit_under_a_running_program_is_not_kept(tmp_path):
    install = Install(tmp_path)
    edit = f"open({str(install.package / 'sim/beside.py')!r}, 'w').write({CALLEE.format(20)!r})"
    install.write("sim/early.py", f"from retro_env.jit.cache import digest\ndigest('sim')\n{edit}")
    install.write("sim/__init__.py", "import os\nif 'EDIT' in os.environ: from . import early")
    assert install.run(EDIT="1")[0] == 21
    install.write("sim/beside.py", CALLEE.format(10))
    assert install.run()[0] == 11
