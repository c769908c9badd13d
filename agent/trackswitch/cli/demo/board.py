"""What the demo has heard from the daemon, and how that compares with the simulator's truth."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

import numpy as np

from trackswitch.cli.demo.cameras import MAIN, RATE, Simulated, phase_at
from trackswitch.lab.scoring import frame_counts
from trackswitch.messages import Alarm, Message, Quality, Status, Switch, Tracks
from trackswitch.store.rows import mot_rows

WINDOW_S = 3


def f_measure(counts: np.ndarray) -> float | None:
    """From matches, misses and false positives. None where there was nothing to find and nothing was found."""
    return float(2 * counts[0] / (counts[0] + counts.sum())) if counts.any() else None


@dataclass
class Phase:
    counts: np.ndarray = field(default_factory=lambda: np.zeros(3))
    predicted: list[float] = field(default_factory=list)
    trackers: Counter[str] = field(default_factory=Counter)
    """Frames tracked by each."""


class Board:
    def __init__(self, camera: Simulated) -> None:
        self._camera = camera
        self._recent: deque[np.ndarray] = deque(maxlen=WINDOW_S * RATE)
        self.phase = phase_at(0)
        self.phases: defaultdict[str, Phase] = defaultdict(Phase)
        self.tracks: Tracks | None = None
        self.quality: Quality | None = None
        self.statuses: dict[str, Status] = {}
        self.news: deque[str] = deque(maxlen=4)

    @property
    def measured(self) -> float | None:
        return f_measure(sum(self._recent, np.zeros(3)))

    @property
    def predicted(self) -> float | None:
        return self.quality.predicted.get(self.tracks.tracker) if self.quality and self.tracks else None

    def hear(self, message: Message) -> str | None:
        """Gives a line of news, if the message is any."""
        match message:
            case Status():
                self.statuses[message.camera or ""] = message
            case Quality() if message.camera == MAIN:
                self.quality = message
            case Tracks() if message.camera == MAIN:
                self._score(message)
            case Alarm():
                return self._tell(f"{message.camera}: {message.name}{'' if message.active else ' cleared'}.", message)
            case Switch():
                return self._tell(f"{message.camera}: switched from {message.from_} to {message.to}.", message)
        return None

    def _tell(self, headline: str, event: Alarm | Switch) -> str:
        self.news.append(f"{headline} {event.detail}")
        return self.news[-1]

    def _score(self, tracks: Tracks) -> None:
        index = self._camera.index_of(tracks.frame)
        truth = np.array([(1, id, x + 1, y + 1, *rest, 1) for id, x, y, *rest in self._camera.scene.boxes(index)])
        found = np.array([(1, *row[1:]) for row in mot_rows(tracks)])
        frame = frame_counts(truth.reshape(-1, 9), found.reshape(-1, 9), 1)
        counts = np.concatenate([frame.matches, frame.misses, frame.false_positives])
        self.tracks, self.phase = tracks, phase_at(index / RATE)
        self._recent.append(counts)
        phase = self.phases[self.phase]
        phase.counts += counts
        phase.trackers[tracks.tracker] += 1
        if self.predicted is not None:
            phase.predicted.append(self.predicted)
