"""One effect on one clip: a few seconds of the normal view, the effect, and the normal view again."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np
from numpy.random import Generator

from trackswitch.analytics.monitor import Monitor
from trackswitch.config.alarms import AlarmName
from trackswitch.lab.distortions import effects
from trackswitch.lab.distortions.codec import compress
from trackswitch.messages import Alarm, Tracks
from trackswitch.picture.frame import Frame
from trackswitch.picture.quality import Meter
from trackswitch.pipeline import Analysis
from trackswitch.selector.cadence import Cadence

RATE = 5
LEAD_S, RECOVERY_S = 3, 8
CRF = 26
CAPTION = 0.06
"""In half the trials this share of the top and bottom is left alone, as a camera's printed clock and name are."""


@dataclass(frozen=True)
class Trial:
    effect: Callable[[Generator], effects.Effect]
    alarm: AlarmName | None
    """None when the camera is healthy."""
    seconds: float = 7


TRIALS = {
    trial.effect.__name__: trial
    for trial in (
        Trial(effects.hand, "GlobalSceneChange"),
        Trial(effects.cloth, "GlobalSceneChange"),
        Trial(effects.box, "GlobalSceneChange"),
        Trial(effects.card, "GlobalSceneChange"),
        Trial(effects.spray, "GlobalSceneChange"),
        Trial(effects.turn, "GlobalSceneChange"),
        Trial(effects.twist, "GlobalSceneChange"),
        Trial(effects.slight_defocus, "ImageTooBlurry"),
        Trial(effects.defocus, "ImageTooBlurry"),
        Trial(effects.heavy_defocus, "ImageTooBlurry"),
        Trial(effects.torch, "ImageTooBright"),
        Trial(effects.overexposure, "ImageTooBright"),
        Trial(effects.blackout, "ImageTooDark"),
        Trial(effects.interference, "ImageTooNoisy"),
        Trial(effects.infrared, None),
        Trial(effects.lights, None),
        Trial(effects.wind, None),
        Trial(effects.bus, None),
        Trial(effects.fade, None, 42),
        Trial(effects.dusk, None, 65),
    )
}


def to_and_fro(clip: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """A short clip made endless without a jump."""
    return itertools.cycle([*clip, *clip[-2:0:-1]])


def stage(clip: Sequence[np.ndarray], trial: Trial, seed: int, recovery_s: float = RECOVERY_S) -> Iterator[np.ndarray]:
    """The trial's pictures after H.264, from a clip at RATE."""
    rng = np.random.default_rng([seed, *trial.effect.__name__.encode()])
    effect, onset_s, rows = trial.effect(rng), rng.uniform(0.1, 1), round(CAPTION * len(clip[0])) * rng.integers(2)

    def draw(index: int, image: np.ndarray) -> np.ndarray:
        seconds = index / RATE - LEAD_S
        if not 0 <= seconds < trial.seconds:
            return image
        shown = effect(image, seconds, min((seconds + 1 / RATE) / onset_s, 1))
        if rows and trial.alarm:
            shown[:rows], shown[-rows:] = image[:rows], image[-rows:]
        return shown

    length = round((LEAD_S + trial.seconds + recovery_s) * RATE)
    return compress(map(draw, range(length), to_and_fro(clip), strict=False), RATE, CRF)


def measure(pictures: Iterable[np.ndarray], rate: float = RATE) -> Iterator[tuple[Frame, Analysis]]:
    """Quality without tracking, which is all that the picture alarms read."""
    meter, cadence = Meter(), Cadence(0.2)
    for number, image in enumerate(pictures, 1):
        frame = Frame.from_image(image, (number - 1) / rate)
        measures = meter.see(frame, cadence.due(frame))
        quality = msgspec.structs.replace(measures, frame=number) if measures else None
        tracks = Tracks(
            frame=number, pts=frame.pts, tracker="", reliable=True, width=frame.width, height=frame.height, tracks=[]
        )
        yield frame, Analysis(tracks, quality, [], trust=1.0)


def alarms(analysed: Iterable[tuple[Frame, Analysis]], monitor: Monitor | None = None) -> list[Alarm]:
    monitor = monitor or Monitor()
    events = (event for frame, analysis in analysed for event in monitor.observe(frame, analysis))
    return [event for event in events if isinstance(event, Alarm)]


@dataclass(frozen=True)
class Outcome:
    passed: bool
    """The right alarm was raised once, in time, and cleared. For a healthy camera, none was raised."""
    raised_s: float | None
    """After the fault began."""
    cleared_s: float | None
    """After it ended."""
    others: tuple[str, ...]

    @classmethod
    def of(
        cls, events: Sequence[Alarm], wanted: str | None = None, span: tuple[float, float] = (0, 0), limit_s: float = 5
    ) -> Self:
        """Only alarms about the picture count, as tracking may well be unreliable."""
        others = tuple(e.name for e in events if e.active and e.name not in (wanted, "TrackingUnreliable"))
        times = [event.pts or 0 for event in events if event.name == wanted]
        raised_s, cleared_s, *_ = (*(round(t - edge, 1) for t, edge in zip(times, span, strict=False)), None, None)
        in_time = len(times) == 2 and 0 <= (raised_s or 0) <= limit_s and (cleared_s or 0) > 0
        return cls(in_time if wanted else not others, raised_s, cleared_s, others)


def run(clip: Sequence[np.ndarray], trial: Trial, seed: int) -> Outcome:
    """A healthy effect is not taken away again, as the end of dusk would be a flash."""
    pictures = stage(clip, trial, seed, RECOVERY_S if trial.alarm else 0)
    return Outcome.of(alarms(measure(pictures)), trial.alarm, (LEAD_S, LEAD_S + trial.seconds))
