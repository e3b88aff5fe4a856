import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap reads /proc")
def test_damaged_files_are_refused_or_harmless_under_a_memory_cap(tmp_path):
    command = [sys.executable, Path(__file__).with_name("fuzz.py"), tmp_path, "400"]
    refused = int(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    assert 200 < refused < 400
