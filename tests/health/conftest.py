import pytest

from trackswitch.lab.simulator import random_scene
from trackswitch.lab.tampering.trials import RATE


@pytest.fixture(scope="session")
def clip():
    return list(random_scene(1, people=3, size=(256, 192), rate=RATE, seconds=4).images())
