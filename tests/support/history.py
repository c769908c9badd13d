"""A daemon's history and publisher, with no camera, so that a test says what happens."""

import time

from trackswitch.config import parse
from trackswitch.daemon.outbox import Outbox
from trackswitch.daemon.uptime import Uptime
from trackswitch.messages import LineEvent, wire
from trackswitch.store.box_history import BoxHistory
from trackswitch.store.reading import Selection, event_pages, reading
from trackswitch.transport.publisher import Publisher


class Site:
    """Takes the config's tables. `now` fixes its clock."""

    def __init__(self, folder, cameras=("door",), listener=None, **tables):
        self.now, self.total = None, 0
        base = {"host": "box", "state": "state", "publish": [{"bind": "127.0.0.1:0"}]}
        unused = {"source": "rtsp://127.0.0.1/unused"}
        sources = cameras if isinstance(cameras, dict) else dict.fromkeys(cameras, unused)
        self.config = parse(base | {"cameras": sources} | tables, folder)
        self.publisher = Publisher(self.config.host, self.clock)
        self.history = self.publisher.forwards = BoxHistory(self.config, self.publisher.send_batch, self.clock)
        self.outbox, self.uptime = Outbox(self.publisher, self.history), Uptime("box", self.history, self.clock)
        if listener:
            self.history.listen(listener)
        self.history.start()
        self.history.ask(lambda _: None, 60)
        self.publisher.route(self.config.routes)
        self.addresses = self.publisher.addresses(previews=False)

    def clock(self):
        return self.now or time.time()

    def send(self, *messages, camera="door"):
        self.outbox.send(camera, camera, messages)

    def cross(self, count=1, camera="door", **fields):
        for _ in range(count):
            self.total += 1
            usual = {"name": "gate", "id": 1, "label": "person", "direction": "in", "total": self.total}
            self.send(LineEvent(**usual | fields), camera=camera)

    def events(self):
        self.history.flush(60)
        with reading(self.history.path) as db:
            return [wire.decode(body) for page in event_pages(db, Selection()) for body in page]

    def fill_disk(self, full=True):
        """SQLite then fails as it does on a full disk, once the pages that it has are full."""
        self.history.write(lambda db: db.execute(f"PRAGMA max_page_count = {1 if full else 10**9}").fetchall()).result()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.uptime.save(final=True)
        self.history.flush(60)
        self.history.close()
        self.publisher.close()
