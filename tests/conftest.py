import os
import subprocess
import sys
from pathlib import Path

import pytest

FOOTAGE = Path(__file__).resolve().parents[2] / "shared" / "footage"


@pytest.fixture(scope="session")
def footage():
    if not FOOTAGE.is_dir():
        pytest.skip("needs the footage in ../shared/footage")
    return FOOTAGE


@pytest.fixture(scope="session")
def cli():
    """Runs `trackswitch` in another process and gives back its status and output."""

    def run(*words, env=None, **options):
        command = [sys.executable, "-m", "trackswitch", *map(str, words)]
        environment = os.environ | (env or {})
        return subprocess.run(command, capture_output=True, text=True, timeout=200, env=environment, **options)

    return run
