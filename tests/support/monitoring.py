"""Drives a Monitor with made-up tracks."""

from types import SimpleNamespace

import msgspec

from trackswitch.analytics.monitor import Monitor
from trackswitch.config.monitoring import Monitoring
from trackswitch.messages import Track, TrackEnd, Tracks
from trackswitch.picture.frame import Frame

EPOCH = 1_800_000_000


def monitoring(**tables):
    return msgspec.convert(tables, Monitoring)


class Stage:
    """People are a tenth of the picture wide and a quarter high, and are placed by their feet."""

    def __init__(self, size=(640, 480), rate=10, **tables):
        self.monitor, self.size, self.rate = Monitor(monitoring(**tables)), size, rate
        self.number, self.events = 0, []

    def step(self, feet, ended=(), state="moving", label="person"):
        self.number += 1
        width, height = self.size
        pts = self.number / self.rate
        boxes = {id: ((x - 0.05) * width, (y - 0.25) * height, width / 10, height / 4) for id, (x, y) in feet.items()}
        listed = [Track(id, box, 1.0, (0, 0), label, state) for id, box in boxes.items()]
        tracks = Tracks(
            frame=self.number, pts=pts, tracker="cc", reliable=True, width=width, height=height, tracks=listed
        )
        ends = [TrackEnd(id=id, label=label, box=(0, 0, 1, 1)) for id in ended]
        frame = Frame.blank(16, 16, pts)
        frame.time = EPOCH + pts
        self.events += self.monitor.observe(frame, SimpleNamespace(tracks=tracks, quality=None, events=ends, trust=1.0))

    def walk(self, start, end, seconds=2.0, id=1, **options):
        steps = round(seconds * self.rate)
        for step in range(steps + 1):
            self.step({id: tuple(a + (b - a) * step / steps for a, b in zip(start, end, strict=True))}, **options)
