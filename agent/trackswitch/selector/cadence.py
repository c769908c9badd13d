"""Which frames are measured."""

from trackswitch.picture.frame import Frame


class Cadence:
    """One frame at least every `period_s` (0: all of them), and the first of each size.

    With a `phase`, from 0 to 1, it keeps to a fixed beat, and the period holds on average. Measured frames are the
    costly ones: on a beat, a box's cameras do not fall into step, and dropped frames do not make more of them.
    """

    def __init__(self, period_s: float, phase: float | None = None) -> None:
        self._period_s, self._phase = period_s, phase
        self._size, self._pts, self._measured_pts = (0, 0), 0.0, 0.0

    def due(self, frame: Frame) -> bool:
        """Call for every frame. The 1 and 2% allow for rounded timestamps."""
        before, now, size = self._pts, frame.pts, (frame.width, frame.height)
        if self._phase is not None and (beat := 0.99 * self._period_s):
            due = (before / beat + self._phase) // 1 != (now / beat + self._phase) // 1
        else:
            due = now + (now - before) - self._measured_pts > self._period_s * 1.02  # the next would be too late
        due, self._pts, self._size = due or size != self._size, now, size
        if due:
            self._measured_pts = now
        return due
