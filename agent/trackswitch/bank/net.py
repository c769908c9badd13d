"""The finder of `net`: our own detector."""

import numpy as np

from trackswitch.bank.finds import Finder, Finds
from trackswitch.frame import Frame
from trackswitch.scene import Scene
from trackswitch.settings import Tracking
from trackswitch_models.net import CLASSES, Net

IDLE_S = 2.0
"""With no foreground and nothing found last time, the net runs only this often."""
STIRRING_AREA = 12
FAINT = 0.2


class NetFinder(Finder):
    labels = frozenset(CLASSES)

    def __init__(self, settings: Tracking, live: bool) -> None:
        self._net = Net(settings.provider, settings.net)
        self.models = {"net": self._net.digest}
        self._idle_until = 0.0

    def start(self, scene: Scene, frame: Frame) -> None:
        rows = np.empty((0, 6), np.float32)
        if scene.learning or scene.pts >= self._idle_until or (scene.blobs[:, 4] >= STIRRING_AREA).any():
            rows = self._net.detect(scene.picture, scene.background, scene.earlier)
            self._idle_until = scene.pts + (0 if (rows[:, 4] > FAINT).any() else IDLE_S)
        self._ready = Finds.in_scene(scene, rows, rows[:, 4], [CLASSES[int(index)] for index in rows[:, 5]])
