"""Turns a wavering verdict into an alarm that does not flap."""

from trackswitch.config.alarms import DEFAULT_TIMES, AlarmName, AlarmSettings
from trackswitch.messages import ActiveAlarm, Alarm

MOMENT_S = 0.2
RELAPSE_S = 60.0
"""A fault that returns this soon after clearing doubles the next clear time."""
LONGEST_CLEAR_S = 24.0
"""The doubling stops here, so that an alarm still clears within half a minute."""

CLEARED: dict[AlarmName, str] = {
    "SignalLoss": "The camera is sending pictures again.",
    "GlobalSceneChange": "The camera shows its normal view again.",
    "ImageTooDark": "The picture is no longer too dark.",
    "ImageTooBright": "The picture is no longer too bright.",
    "ImageTooBlurry": "The picture is no longer blurred.",
    "ImageFrozen": "The picture is changing again.",
    "ImageTooNoisy": "The picture is no longer too noisy.",
    "TrackingUnreliable": "Tracks can be trusted again.",
}


class Debounce:
    def __init__(self, name: AlarmName, settings: AlarmSettings) -> None:
        self.name, self.settings = name, settings
        self.alarm: ActiveAlarm | None = None
        self._held_s = self._gone_s = 0.0
        self._quiet_s = RELAPSE_S
        self._relapses, self._faulty = 0, False

    def update(self, fault: str | None, step_s: float, now: float, head_start_s: float = 0.0) -> list[Alarm]:
        """`fault` is the sentence for the operator, or None when all has been well for the last `step_s`.

        `head_start_s` is time that the same trouble spent under another name. It covers at most 2/3 of the hold.
        """
        hold_s, clear_s = DEFAULT_TIMES[self.name]
        hold_s = hold_s if self.settings.hold_s is None else self.settings.hold_s
        clear_s = clear_s if self.settings.clear_s is None else self.settings.clear_s
        self._quiet_s += step_s
        if bool(fault) != self._faulty:  # it may have changed only a moment ago
            self._faulty, step_s = bool(fault), min(step_s, MOMENT_S)
        if self.alarm:
            if fault:
                self.alarm = ActiveAlarm(self.name, self.alarm.since, fault)
            self._gone_s = 0.0 if fault else self._gone_s + step_s
            clear_s = max(clear_s, min(clear_s * 2**self._relapses, LONGEST_CLEAR_S))
            return [] if fault or self._gone_s < clear_s else self.clear(CLEARED[self.name])
        # One good sample in a bad interval sets the hold back, and does not start it again.
        self._held_s = self._held_s + step_s if fault else max(self._held_s - 2 * step_s, 0.0)
        if not (fault and self.settings.enabled) or max(self._held_s, min(head_start_s, 3 * self._held_s)) < hold_s:
            return []
        self._relapses = min(self._relapses + 1, 8) if self._quiet_s < RELAPSE_S else 0
        self.alarm = ActiveAlarm(self.name, now, fault)
        return [Alarm(name=self.name, active=True, detail=fault)]

    def clear(self, detail: str) -> list[Alarm]:
        self._held_s = self._gone_s = 0.0
        if not self.alarm:
            return []
        self.alarm, self._quiet_s = None, 0.0
        return [Alarm(name=self.name, active=False, detail=detail)]
