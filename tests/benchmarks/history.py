"""The figures in docs/history.md: `PYTHONPATH=tests python -m benchmarks.history kills|outage|queries|cpu`."""

import contextlib
import csv
import itertools
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from unittest import mock

from cyclopts import App

from support.browser import dashboard
from support.clips import write_clip
from support.daemons import START_S, DaemonProcess, Recorder, cheapest
from support.proxy import Proxy
from support.rtsp import free_port, wait_until
from trackswitch.config import parse
from trackswitch.config.keys import make_key
from trackswitch.messages import LineEvent, wire
from trackswitch.messages.history import Hour
from trackswitch.store.database import Database
from trackswitch.store.hours import write_hour
from trackswitch.store.reading import Selection, event_pages, reading

app = App(help=__doc__)
SHAPES = {
    "lines": {f"line{n}": {"points": [[0.2 + n / 20, 1], [0.2 + n / 20, 0]]} for n in range(12)},
    "zones": {"middle": {"points": [[0.3, 0], [0.7, 0], [0.7, 1], [0.3, 1]]}},
}


def busy_site(folder, cameras):
    """Two objects cross each camera's twelve lines every two seconds."""
    clip = write_clip(folder / "clip.mp4", rate=20)
    defaults = cheapest(folder) | SHAPES | {"source": str(clip), "loop": True}
    return {"host": "box", "defaults": defaults, "cameras": {f"cam{n}": {} for n in range(cameras)}}


def command(*words):
    words = [sys.executable, "-m", "trackswitch", *map(str, words)]
    return subprocess.run(words, capture_output=True, check=True).stdout


def stored(path):
    with reading(path) as db:
        return [body for page in event_pages(db, Selection()) for body in page]


def counted(state):
    totals = Counter()
    for row in csv.DictReader(command("counts", "--state", state).decode().splitlines()):
        totals[row["camera"], row["line"], row["direction"]] += int(row["count"])
    return +totals


def kill_trial(folder, kills, cameras):
    """Faults by kind, and how many events were stored and seen."""
    config, rng, state = busy_site(folder, cameras), random.Random(0), folder / "state"
    config["publish"] = [{"bind": (endpoint := f"tcp://127.0.0.1:{free_port()}")}]
    with Recorder(endpoint, topics="event/") as heard:
        for number in range(kills + 1):
            began = time.monotonic()
            with DaemonProcess(folder, config=config) as daemon:
                if number % 10 == 9:  # while it opens the history and reads its totals
                    heard.wait("event", after=began, timeout=START_S)
                else:
                    heard.wait("event", None, lambda event: isinstance(event, LineEvent), began, START_S)
                    time.sleep(rng.uniform(0, 1.5))
                if number == kills:
                    daemon.terminate()
    bodies = command("events", "--state", state).splitlines()
    events, seen = [wire.decode(body) for body in bodies], [e for e in heard.of("event") if hasattr(e, "serial")]
    crossings = Counter((e.camera, e.name, e.direction) for e in events if isinstance(e, LineEvent))
    totals = Counter()
    for camera in config["cameras"]:
        for name, line in json.loads((state / f"{camera}.lines.json").read_text())["lines"].items():
            totals.update({(camera, name, way): total for way, total in line["totals"].items()})
    faults = {
        "seen but not stored": len({wire.encode(event) for event in seen} - set(bodies)),
        "stored twice": len(events) - len({(e.run, e.camera, e.seq) for e in events}),
        "serials that did not rise": sum(a.serial >= b.serial for a, b in itertools.pairwise(events)),
        "totals that differ": sum(totals[key] != crossings[key] for key in {*totals, *crossings}),
        "counts that differ": len(set(counted(state).items()) ^ set(crossings.items())),
    }
    return faults, {"stored": len(events), "seen": len(seen), "crossings": crossings.total()}


def outage_trial(folder, seconds, cameras):
    """The box calls out with keys. The link is cut, and both sides are killed and started again meanwhile."""
    make_key(folder / "keys", "daemons", "box")
    make_key(folder / "keys", "clients", "hub")
    port, box_file, hub_file = free_port(), folder / "state/history.sqlite", folder / "hub/dashboard.sqlite"
    words = "--bind", f"tcp://127.0.0.1:{port}", "--keys", folder / "keys", "--state", folder / "hub"

    def has_crossings():
        with contextlib.suppress(Exception):
            return b"".join(stored(hub_file)).count(b'"line"') > 10

    with Proxy(port, rtsp=False) as link, contextlib.ExitStack() as box, contextlib.ExitStack() as hub:
        config = busy_site(folder, cameras)
        config["publish"] = [{"connect": f"tcp://127.0.0.1:{link.port}", "keys": "keys", "kinds": ["status", "event"]}]
        hub.enter_context(dashboard(*words))
        box.enter_context(DaemonProcess(folder, config=config))
        wait_until(has_crossings, "the first events", START_S)
        link.mute = True
        link.cut()
        time.sleep(seconds / 3)
        box.close()
        daemon = box.enter_context(DaemonProcess(folder, config=config)).wait_until_ready()
        time.sleep(seconds / 3)
        hub.close()
        hub.enter_context(dashboard(*words))
        time.sleep(seconds / 3)
        due, before = len(stored(box_file)), len(stored(hub_file))
        link.mute, began = False, time.monotonic()
        wait_until(lambda: len(stored(hub_file)) >= due, "the dashboard to catch up", 120)
        caught_up_s = time.monotonic() - began
        daemon.terminate()
        with contextlib.suppress(AssertionError):
            wait_until(lambda: stored(hub_file) == stored(box_file), "the last events", 20)
    same = {"events": stored(hub_file) == stored(box_file), "counts": counted(hub_file) == counted(box_file)}
    return same, {"events": len(stored(box_file)), "missed": due - before, "caught_up_s": round(caught_up_s, 1)}


def fill(path, events, days, cameras):
    """Events over the last 30 days, and hours with one line that people cross both ways."""
    rng, now, database = random.Random(0), int(time.time()) // 3600 * 3600, Database(path, lambda _: None)
    with database.transaction() as db:
        event = LineEvent(
            host="box", run="0" * 16, frame=1, pts=1.5, id=1, label="person", name="gate", direction="in", total=1
        )
        for serial in range(events):
            event.serial = event.seq = serial
            event.camera, event.time = f"cam{serial % cameras}", now - 30 * 86_400 * (1 - serial / events)
            row = serial, "", event.time, "box", event.camera, "line", event.camera, wire.encode(event).decode()
            db.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        for start, camera in itertools.product(range(now - days * 86_400, now, 3600), range(cameras)):
            lines = {"gate": {way: {"person": rng.randrange(1, 500)} for way in ("in", "out")}}
            hour = Hour(host="box", camera=f"cam{camera}", start=start, offset_s=0, until=start + 3599, lines=lines)
            hour.live_s, hour.reliable_s = 3600, rng.uniform(3000, 3600)
            write_hour(db, hour, "")
    database.close()
    return now


def query_trial(folder, events, days, cameras):
    """For each query: its lines, and the least wall-clock and CPU seconds of five runs."""
    now = fill(path := folder / "history.sqlite", events, days, cameras)
    day = Selection(since=now - 11 * 86_400, until=now - 10 * 86_400)

    def in_process():
        with reading(path) as db:
            return b"".join(b"\n".join(page) + b"\n" for page in event_pages(db, day))

    def cpu_s():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    queries = {
        "counts": lambda: command("counts", "--state", folder, "--until", now),
        "counts --by day": lambda: command("counts", "--state", folder, "--until", now, "--by", "day"),
        "a day's events": lambda: command("events", "--state", folder, "--since", day.since, "--until", day.until),
        "the query alone": in_process,
        "the command's start alone": lambda: command("events", "--state", folder, "--since", now),
    }
    results = {}
    for name, query in queries.items():
        runs = []
        for _ in range(5 if events > 10**5 else 1):
            began = time.perf_counter(), cpu_s()
            lines = query().count(b"\n")
            runs.append((time.perf_counter() - began[0], cpu_s() - began[1]))
        results[name] = lines, *(round(min(times), 3) for times in zip(*runs, strict=True))
    return results


def cpu_trial(folder, seconds, cameras):
    """The share of the daemon's CPU that is the history's thread, and the history's work on the other threads."""
    import psutil

    from trackswitch.daemon import Daemon
    from trackswitch.daemon.outbox import Outbox
    from trackswitch.daemon.uptime import Uptime
    from trackswitch.lab.simulator import random_scene
    from trackswitch.transport.publisher import Publisher

    spent = defaultdict(float)

    def timed(method, sign):
        def run(*arguments, **options):
            began = time.thread_time()
            method(*arguments, **options)
            spent[method.__qualname__] += sign * (time.thread_time() - began)

        return run

    def used():
        own = time.clock_gettime(time.pthread_getcpuclockid(daemon.history._thread.ident))
        return own + sum(spent.values()), time.process_time(), psutil.Process().io_counters().write_bytes

    clip = random_scene(1, people=8, size=(640, 480), rate=15, seconds=min(seconds, 20)).write_video(folder / "a.mp4")
    shapes = {"lines": {"gate": SHAPES["lines"]["line6"]}, "zones": SHAPES["zones"]}
    tables = {f"cam{n}": {"source": str(clip), "loop": True} | shapes for n in range(cameras)}
    with contextlib.ExitStack() as stack:
        for owner, name in ((Outbox, "send"), (Uptime, "note"), (Uptime, "save"), (Publisher, "_deliver_batch")):
            stack.enter_context(mock.patch.object(owner, name, timed(getattr(owner, name), 1)))
        stack.enter_context(mock.patch.object(Publisher, "send", timed(Publisher.send, -1)))  # it was always needed
        config = parse({"state": "state", "publish": [{"bind": "127.0.0.1:0"}], "cameras": tables}, folder)
        daemon = stack.enter_context(Daemon(config))
        before = used()
        time.sleep(seconds)
        parts = {name: round(part, 3) for name, part in spent.items()}
        history_s, all_s, written = (b - a for a, b in zip(before, used(), strict=True))
    events = len(stored(folder / "state/history.sqlite"))
    return {
        "share": history_s / all_s,
        "cores": all_s / seconds,
        "events": events,
        "parts_s": parts,
        "written_kB": written // 1000,
    }


def _run(trial, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(trial(Path(folder), *arguments), indent=1))


@app.command
def kills(count: int = 100, cameras: int = 4):
    _run(kill_trial, count, cameras)


@app.command
def outage(seconds: float = 600, cameras: int = 2):
    _run(outage_trial, seconds, cameras)


@app.command
def queries(events: int = 10**6, days: int = 365, cameras: int = 24):
    _run(query_trial, events, days, cameras)


@app.command
def cpu(seconds: float = 120, cameras: int = 4):
    _run(cpu_trial, seconds, cameras)


if __name__ == "__main__":
    app()
