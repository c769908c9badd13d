"""Takes messages from the subscribers, and answers the page's questions.

Status and events are taken for every camera. Tracks and previews are subscribed to only for a camera that a page
has asked about in the last few seconds, so an unwatched camera costs its box and its link nothing more.
"""

import contextlib
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Self

import msgspec

from trackswitch.alerts.fleet import FleetAlerts
from trackswitch.dashboard import timeline
from trackswitch.dashboard.archive import Archive, Receipt
from trackswitch.dashboard.fleet import Fleet
from trackswitch.dashboard.kept_pictures import KeptPictures
from trackswitch.dashboard.namesakes import Namesakes, own_name
from trackswitch.dashboard.picture import Picture
from trackswitch.messages import Host, Status, StoredEvent, Tracks, wire
from trackswitch.messages.history import HOURS, KEPT, Hour
from trackswitch.messages.status import Preview
from trackswitch.store.history import MAX_COMMIT
from trackswitch.store.reading import Key
from trackswitch.subscribe import Subscriber

TOPICS = ("status/", "event/", "host/", "hour/")
LEASE_S = 6.0
SAVE_S = 300.0
"""How often it is saved that the cameras are still heard. A change is saved at once."""
MAX_PICTURES = 64
MAX_BODY, MAX_JPEG = 2**19, 2**21
"""Bytes. A larger message is passed over."""


class Feed:
    def __init__(
        self,
        messages: Subscriber,
        history: Archive,
        previews: Subscriber | None = None,
        expected: int = 0,
        alerts: FleetAlerts | None = None,
    ) -> None:
        """`messages` resumes from the history's position, and `expected` is how many boxes should answer.

        The subscribers and the history remain the caller's to close.
        """
        self.history, self.alerts = history, alerts
        self.farewell: str | None = None
        """What the page says once it cannot reach the dashboard, if that is no fault."""
        self._subscribers = {"tracks": messages} | ({"preview": previews} if previews else {})
        self._expected = expected
        self._session = secrets.token_hex(4)
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._fleet, self._saved_at = Fleet(), time.monotonic()
        self._saving: Future[None] | None = None
        for heard, status in history.cameras():
            self._fleet.recall(status, time.time() - heard, time.monotonic())
        self._namesakes = Namesakes(
            history.notes("alias"), lambda host: self._fleet.is_heard(host, time.monotonic()), history.rename
        )
        self._kept = previews and KeptPictures(history, previews, self._namesakes.shown)
        self._zones: dict[str, str | None] = {}
        self._pictures: dict[Key, Picture] = {}
        self._leases: dict[tuple[str, Key], float] = {}
        self._threads = [threading.Thread(target=self._listen, args=(messages, self._message), daemon=True)]
        if previews:
            self._threads.append(threading.Thread(target=self._listen, args=(previews, self._preview), daemon=True))

    def __enter__(self) -> Self:
        self._alert(time.monotonic())
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()
        self._save(time.monotonic(), everything=True)

    def overview(self) -> dict[str, Any]:
        with self._lock:
            about = {
                "expected": self._expected,
                "previews": "preview" in self._subscribers,
                "history": self.history.problem,
                "farewell": self.farewell,
            }
            return self._fleet.overview(time.monotonic()) | about

    def cameras(self) -> list[tuple[Status, float]]:
        """Each one's last status, and its age in seconds."""
        with self._lock:
            return self._fleet.statuses(time.monotonic())

    def camera(self, key: Key, session: str, after: int) -> dict[str, Any] | None:
        """Chart rows start from `after`, if the page's `session` shows that it counted them here."""
        events = self.history.recent(key, timeline.LIMITS)
        with self._lock:
            if (camera := self._fleet.cameras.get(key)) is None:
                return None
            ours = f"{self._session}-{id(camera)}"
            return {
                "session": ours,
                "tile": self._fleet.tile(key, time.monotonic()),
                "status": camera.status,
                "series": camera.series.after(after if session == ours else 0),
                "timeline": timeline.timeline(events, camera.status),
                "counts": timeline.counts(events),
            }

    def forget_box(self, host: str) -> bool:
        """Stops showing a silent box, until it is heard again. Its events are kept."""
        with self._lock:
            forgotten = self._fleet.forget_box(host, time.monotonic())
            self._save(time.monotonic())
        return forgotten

    def picture(self, key: Key, with_tracks: bool) -> tuple[tuple[int, bytes] | None, dict[str, Any] | None]:
        """The newest preview with its frame number, and the tracks to draw over it."""
        now = time.monotonic()
        with self._lock:
            if key not in self._pictures and (key not in self._fleet.cameras or len(self._pictures) >= MAX_PICTURES):
                return None, None
            for kind, subscriber in self._subscribers.items():
                if with_tracks or kind == "preview":
                    if (kind, key) not in self._leases:
                        subscriber.subscribe(_topic(kind, key))
                    self._leases[kind, key] = now + LEASE_S
            picture = self._pictures.setdefault(key, Picture())
            return picture.preview(now), picture.overlay(now) if with_tracks else None

    def _listen(self, subscriber: Subscriber, take: Callable[[list[bytes], str | None, float], None]) -> None:
        tidied = 0.0
        while not self._stop.is_set():
            parts, stream = subscriber.receive_with_stream(0.2)
            now = time.monotonic()
            with self._lock:
                if parts and len(parts[1]) <= MAX_BODY:
                    with contextlib.suppress(ValueError, RecursionError):  # a later version's message, or none of ours
                        take(parts, stream, now)
                if now - tidied > 1:
                    tidied = now
                    self._tidy(now)
            self.history.watch()
            if self.history.waiting >= MAX_COMMIT:  # catching up goes no faster than the disk
                self.history.flush()

    def _message(self, parts: list[bytes], stream: str | None, now: float) -> None:
        is_hour = parts[0].startswith(HOURS)
        message = msgspec.json.decode(parts[1], type=Hour) if is_hour else wire.decode(parts[1])
        if isinstance(message, Status):
            self._namesakes.hear(message)
        message.host = self._namesakes.shown(message.host, stream, getattr(message, "run", ""))
        if isinstance(message, Host) and self._zones.get(message.host, "") != message.timezone:
            self._zones[message.host] = message.timezone
            self.history.keep_time_zone(message.host, message.timezone)
        if isinstance(message, Tracks):
            if picture := self._pictures.get((message.host, message.camera or "")):
                picture.add_tracks(message, now)
        elif isinstance(message, Status | Host):
            self._fleet.hear(message, now)
        elif isinstance(message, StoredEvent | Hour):
            self.history.add(message, Receipt(parts[1], stream, position := self._subscribers["tracks"].position))
            if self._kept:
                self._kept.follow(position)

    def _preview(self, parts: list[bytes], _stream: str | None, now: float) -> None:
        if len(parts) != 3 or len(parts[2]) > MAX_JPEG:
            return
        if self._kept and parts[0].startswith(KEPT):
            self._kept.take(parts[1], parts[2])
            return
        header = msgspec.json.decode(parts[1], type=Preview)
        picture = self._pictures.get((self._namesakes.shown(header.host, run=header.run), header.camera or ""))
        if picture:
            picture.add_preview(header.frame, parts[2], now)

    def _tidy(self, now: float) -> None:
        self._fleet.forget_removed()
        self._alert(now)
        if not self._saving or self._saving.done():
            self._save(now, everything=now - self._saved_at > SAVE_S or bool(self._saving and self._saving.exception()))
        for kind, key in [lease for lease, until in self._leases.items() if until < now]:
            del self._leases[kind, key]
            self._subscribers[kind].unsubscribe(_topic(kind, key))
        self._pictures = {key: self._pictures[key] for _, key in self._leases}

    def _alert(self, now: float) -> None:
        if self.alerts:
            self.alerts.review(self._fleet.statuses(now))

    def _save(self, now: float, everything: bool = False) -> None:
        if everything or self._fleet.changed:
            known = {key: (time.time() - (now - c.heard), c.status) for key, c in self._fleet.cameras.items()}
            self._saving = self.history.keep_cameras(known, known if everything else self._fleet.changed)
            self._fleet.changed, self._saved_at = set(), now if everything else self._saved_at


def _topic(kind: str, key: Key) -> str:
    return f"{kind}/{own_name(key[0])}/{key[1]}/"
