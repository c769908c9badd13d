from collections.abc import Collection

from trackswitch.bank.finds import Finds
from trackswitch.bank.members import FINDERS, MEMBERS
from trackswitch.frame import Frame
from trackswitch.scene import Scene
from trackswitch.settings import Tracking


class Bank:
    """One camera's trackers, and the finders that they share."""

    def __init__(self, names: Collection[str], settings: Tracking, live: bool) -> None:
        self.trackers = {name: MEMBERS[name].tracker() for name in names}
        self._finders = {finder: FINDERS[finder](settings) for finder in {MEMBERS[name].finder for name in names}}
        self.models: dict[str, str] = {}

    def search(self, finders: Collection[str], scene: Scene, frame: Frame) -> dict[str, Finds]:
        return {name: self._finders[name].find(scene, frame) for name in finders}

    def close(self) -> None:
        pass
