"""The finder of `net`: our own detector."""

from trackswitch.bank.finds import Finder, Finds
from trackswitch.frame import Frame
from trackswitch.scene import Scene
from trackswitch.settings import Tracking
from trackswitch_models.net import CLASSES, Net


class NetFinder(Finder):
    labels = frozenset(CLASSES)

    def __init__(self, settings: Tracking, live: bool) -> None:
        self._net = Net(settings.provider, settings.net)
        self.models = {"net": self._net.digest}

    def start(self, scene: Scene, frame: Frame) -> None:
        rows = self._net.detect(scene.picture, scene.background, scene.earlier)
        labels = [CLASSES[int(index)] for index in rows[:, 5]]
        self._ready = Finds.in_scene(scene, rows, rows[:, 4], labels)
