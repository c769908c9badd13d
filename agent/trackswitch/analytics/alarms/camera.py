"""All of one camera's alarms."""

from collections.abc import Mapping, Sequence

from trackswitch.analytics.alarms.baseline import Baseline
from trackswitch.analytics.alarms.border import find_border
from trackswitch.analytics.alarms.debounce import MOMENT_S, Debounce
from trackswitch.analytics.alarms.diagnosis import ACCEPT, MOVED, unfit
from trackswitch.analytics.alarms.frozen import FreezeCheck
from trackswitch.analytics.alarms.picture import PICTURE_ALARMS, PictureCheck
from trackswitch.analytics.alarms.sample import Thumbnail, WatchedArea, take_sample
from trackswitch.config.alarms import DEFAULT_TIMES, AlarmName, AlarmSettings
from trackswitch.config.shapes import Polygon
from trackswitch.errors import TrackswitchError
from trackswitch.messages import ActiveAlarm, Alarm, Quality, Tracks
from trackswitch.picture.frame import Frame

SAMPLE_S, FAST_SAMPLE_S = 0.95, 0.35
"""The time between samples: short only while the view is new, or a fault is waiting out its hold."""
MAX_STEP_S = 2.0
"""One sample never stands for more time than this, whatever the gap before it."""
BORDER_EVERY_S = 60.0
"""How often the baseline is searched for a border, which may not show until daylight."""
UNRELIABLE = "Tracks and counts from this camera cannot be trusted now. Check its picture and its light."


class Health:
    def __init__(self, accept_command: str = ACCEPT) -> None:
        self._moved = MOVED.replace(ACCEPT, accept_command)
        self.picture = PictureCheck(Baseline())
        self._freeze = FreezeCheck()
        self._debounces = {name: Debounce(name, AlarmSettings()) for name in DEFAULT_TIMES}
        self._area = WatchedArea(())
        self._thumbnail: Thumbnail | None = None
        self._changed = False
        self._border_due_s = 0.0
        self._sampled = self._troubled_s = 0.0
        self._lost: float | None = None

    @property
    def alarms(self) -> list[ActiveAlarm]:
        """The gravest first."""
        return [debounce.alarm for debounce in self._debounces.values() if debounce.alarm]

    def configure(self, alarms: Mapping[AlarmName, AlarmSettings], ignore: Sequence[Polygon]) -> list[Alarm]:
        self._area = WatchedArea(ignore, self._area.border)
        events = []
        for name, debounce in self._debounces.items():
            debounce.settings = alarms.get(name, AlarmSettings())
            if not debounce.settings.enabled:
                events += debounce.clear("This alarm was switched off.")
        return events

    def observe(self, frame: Frame, quality: Quality, tracks: Tracks) -> list[Alarm]:
        self._freeze.halts.see(quality.mssim, tracks)
        step_s = frame.pts - self._sampled
        if self._thumbnail is None or step_s < 0:
            step_s = FAST_SAMPLE_S / 2
        elif step_s < (FAST_SAMPLE_S if self.picture.unsure or 0 < self._troubled_s < 5 else SAMPLE_S):
            return []
        step_s = min(step_s, MAX_STEP_S)
        self._thumbnail, self._sampled, self._lost = Thumbnail.of(frame, quality), frame.pts, None
        self._follow_border(self._thumbnail, step_s)
        sample = take_sample(self._thumbnail, self._area)
        active = [name for name in PICTURE_ALARMS if self._debounces[name].alarm]
        verdicts = self.picture.check(sample, self._area, step_s, active)
        self._changed = bool(verdicts.get("GlobalSceneChange"))
        # A hand that nears the lens is blurred, then dark, then a cover. That is one fault, held from its start.
        troubled_s = self._troubled_s + step_s if self._troubled_s else MOMENT_S
        self._troubled_s = troubled_s if any(verdicts.values()) and not active else 0.0
        frozen = self._freeze.check(sample, self._area, tracks, step_s, self.picture.baseline)
        # A covered or black picture does not change either, and has an alarm of its own.
        explained = any(fault for name, fault in verdicts.items() if name != "ImageTooNoisy")
        verdicts["ImageFrozen"] = None if explained or not self._area.sample_count else frozen
        verdicts["SignalLoss"] = None
        verdicts["TrackingUnreliable"] = None if tracks.reliable else UNRELIABLE
        events = []
        for name, fault in verdicts.items():
            head_start_s = self._troubled_s if name in PICTURE_ALARMS else 0.0
            sentence = self._moved if fault == MOVED else fault
            events += self._debounces[name].update(sentence, step_s, frame.time, head_start_s)
        return events

    def lost(self, now: float, detail: str | None) -> list[Alarm]:
        step_s = 0.0 if self._lost is None else min(max(now - self._lost, 0.0), 2 * MAX_STEP_S)
        self._thumbnail, self._lost = None, now
        cause = f" ({detail.rstrip('.')})" if detail else ""
        fault = f"No picture is arriving{cause}. Check the camera's power, network and address."
        return self._debounces["SignalLoss"].update(fault, step_s, now)

    def accept(self) -> list[Alarm]:
        if self._thumbnail is None:
            raise TrackswitchError("the camera has no picture to accept")
        sample = take_sample(self._thumbnail, self._area)
        if self._area.blocks.any() and (reason := unfit(sample, self._area, self._changed)):
            raise TrackswitchError(f"this view cannot be its baseline. {reason}")
        self._area = WatchedArea(self._area.ignore, self._area.border or find_border(self._thumbnail.shade))
        self.picture.accept(take_sample(self._thumbnail, self._area))
        self._freeze.accept(self.picture.baseline)
        detail = "The present view was accepted as the baseline."
        return [event for name in (*PICTURE_ALARMS, "ImageFrozen") for event in self._debounces[name].clear(detail)]

    def _follow_border(self, thumbnail: Thumbnail, step_s: float) -> None:
        """A border comes from the baseline, so that a plain cover is never taken for one, and lasts while it shows."""
        border, views = self._area.border, self.picture.baseline.views
        self._border_due_s -= step_s
        if border and not border.shows_in(thumbnail.shade) and not thumbnail.suspect:
            border, self._border_due_s = None, 0.0
        if not border and (self._border_due_s <= 0 or not views):
            self._border_due_s = BORDER_EVERY_S
            found = map(find_border, [view.shade for view in views] or [thumbnail.shade])
            border = next((each for each in found if each and each.shows_in(thumbnail.shade)), None)
        if border is not self._area.border:
            self._area = WatchedArea(self._area.ignore, border)
