import pytest

from benchmarks.tampering.trials import RATE
from trackswitch.lab.simulator import random_scene


@pytest.fixture(scope="session")
def clip():
    return list(random_scene(1, people=3, size=(256, 192), rate=RATE, seconds=4).images())
