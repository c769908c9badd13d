"""Whether a camera's tracks are `reliable`. Nothing else decides it."""

from collections.abc import Iterable

from trackswitch.analytics.alarms.diagnosis import COVERED
from trackswitch.messages import ActiveAlarm, Quality, Tracks

RELIABLE_F, RELIABLE_AGAIN_F = 0.45, 0.5
"""`reliable` falls below the first and returns at the second."""


class Reliability:
    def __init__(self) -> None:
        self._trusted = False
        self.trust = 0.0
        """The F that decided the last frame's `reliable`, or 0 if that was overruled."""

    def from_prediction(self, tracks: Tracks, trust: float) -> None:
        """`trust` is the F that the selector expects of the active tracker."""
        self._trusted = trust >= (RELIABLE_F if self._trusted else RELIABLE_AGAIN_F)
        tracks.reliable = self._trusted and not tracks.suspect
        self.trust = 0.0 if tracks.suspect else trust

    def from_alarms(self, tracks: Tracks, quality: Quality | None, alarms: Iterable[ActiveAlarm]) -> None:
        """Take back the trust that a frozen, covered or turned picture can earn by looking like a healthy one."""
        for alarm in alarms:
            if alarm.name in ("ImageFrozen", "GlobalSceneChange"):
                tracks.reliable, self.trust = False, 0.0
                if quality and (alarm.name == "ImageFrozen" or alarm.detail == COVERED):
                    quality.predicted = dict.fromkeys(quality.predicted, 0.0)
