import os
import shutil
import subprocess
import sys
from pathlib import Path

import trackswitch_kernels

HERE = Path(__file__).parent
USE = """
import numpy as np
from trackswitch_kernels.damage import blockiness
print(blockiness(np.tile(np.arange(0, 240, 10, np.uint8), (8, 4, 1))), len(blockiness.stats.cache_hits))
"""


def python(*words, **env):
    done = subprocess.run([sys.executable, *words], env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.split()


def test_the_cache_hits_and_survives_truncation_and_sees_other_files(tmp_path):
    package = tmp_path / "trackswitch_kernels"
    shutil.copytree(Path(trackswitch_kernels.__file__).parent, package)
    env = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path)}
    assert [python("-c", USE, **env)[1] for _ in range(2)] == ["0", "1"]
    for file in (tmp_path / "cache").rglob("*.nb?"):
        file.write_bytes(b"")
    assert [python("-c", USE, **env)[1] for _ in range(2)] == ["0", "1"]
    callee = package / "quality.py"
    callee.write_text(callee.read_text() + "# changed\n")
    assert python("-c", USE, **env)[1] == "0"


def test_kernels_stay_within_their_arrays():
    files = [str(path) for path in HERE.glob("test_*.py") if path.name != Path(__file__).name]
    assert "passed" in python("-m", "pytest", "-q", "-p", "no:cacheprovider", *files, NUMBA_BOUNDSCHECK="1")
