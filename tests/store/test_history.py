import contextlib
import json
import shutil
import sqlite3
import threading
import time

import pytest

from support.daemons import Recorder
from support.history import Site
from support.monitoring import Stage
from support.rtsp import wait_until
from trackswitch.messages import Alarm, Status, Tracks, TrackStart
from trackswitch.store.folder import StateFolder
from trackswitch.store.history import Listener

GATE = {"gate": {"points": [[0.5, 0.8], [0.5, 0.4]]}}
LONG = "long " * 2000


@contextlib.contextmanager
def listening(site):
    site.send(Status(state="connecting"))
    with Recorder(site.addresses) as heard:
        heard.wait("status")
        yield heard


@contextlib.contextmanager
def disk_held(site):
    held, released = threading.Event(), threading.Event()
    site.history.write(lambda _: held.set() or released.wait(60))
    held.wait(60)
    try:
        yield
    finally:
        released.set()


def test_an_event_is_stored_before_it_is_published_and_only_tracks_overtake_it(tmp_path):
    with Site(tmp_path) as site, listening(site) as heard:
        with disk_held(site):
            site.cross()
            site.send(TrackStart(id=2, label="person", box=(0, 0, 1, 1)), Status(state="ended"))
            site.send(Tracks(frame=1, pts=0, tracker="cc", reliable=True, width=1, height=1, tracks=[]))
            heard.wait("tracks")
            assert not heard.of("event")
        heard.wait("status", where=lambda status: status.state == "ended")
        names = [type(message).__name__ for _, message in heard.heard[-4:]]
        assert names == ["Tracks", "LineEvent", "TrackStart", "Status"]
        assert site.events() == heard.of("event")[:1]
        assert site.history.path.stat().st_mode & 0o777 == 0o600


def test_a_disk_that_hangs_holds_no_alarm_back(tmp_path, monkeypatch):
    monkeypatch.setattr("trackswitch.store.history.HUNG_S", 0.1)
    with Site(tmp_path) as site, listening(site) as heard:
        with disk_held(site):
            site.send(Alarm(name="ImageTooDark", active=True, detail=""))
            (alarm,) = wait_until(lambda: site.history.watch() or heard.of("event"), "the alarm")
            assert alarm.serial is None
            assert "does not answer" in site.history.problem
        wait_until(lambda: not site.history.problem and site.events(), "the disk")
        assert [(event.seq, bool(event.serial)) for event in site.events()] == [(1, True)]


def test_on_a_full_disk_events_go_out_and_are_stored_once_there_is_room(tmp_path, caplog):
    with Site(tmp_path) as site, listening(site) as heard:
        site.fill_disk()
        for _ in range(3):
            site.cross(label=LONG)
            heard.wait("event", where=lambda event: event.total == site.total)
        assert "disk is full" in site.history.problem
        site.fill_disk(False)
        wait_until(lambda: not site.history.problem, "the history to recover")
        assert [event.total for event in site.events()] == [event.total for event in heard.of("event")] == [1, 2, 3]
    assert caplog.text.count("cannot write") == 1


def test_a_long_failure_costs_bounded_memory_and_the_loss_is_told(tmp_path, monkeypatch):
    monkeypatch.setattr("trackswitch.store.history.MAX_UNSTORED", 5)
    with Site(tmp_path) as site, listening(site) as heard:
        site.fill_disk()
        site.cross(8, label=LONG)
        heard.wait("event", where=lambda event: event.total == 8)
        site.fill_disk(False)
        wait_until(lambda: not site.history.failing, "the history to recover")
        assert (len(site.events()), site.history.problem[:8]) == (5, "3 events")


@pytest.mark.parametrize("place", [0, 0.5], ids=["its header", "old pages"])
def test_a_damaged_file_is_set_aside_whole_and_serials_go_on(tmp_path, place):
    with Site(tmp_path) as site:
        site.cross(300)
        last, path = site.events()[-1].serial, site.history.path
    damaged = bytearray(path.read_bytes())
    start = int(place * len(damaged)) // 4096 * 4096
    damaged[start : start + 8192] = b"\xa5" * 8192
    path.write_bytes(damaged)
    time.sleep(0.4)  # 300 serials were taken faster than the clock counts milliseconds
    with Site(tmp_path) as site:
        wait_until(lambda: "set aside" in (site.history.problem or ""), "the damage to be found")
        site.cross()
        assert [event.serial > last for event in site.events()] == [True]
    (aside,) = path.parent.glob("*.damaged-*[0-9]")
    assert aside.read_bytes() == damaged


def test_a_later_releases_file_is_left_alone(tmp_path):
    with Site(tmp_path) as site, contextlib.closing(sqlite3.connect(site.history.path)) as db:
        db.execute("PRAGMA user_version = 2")
    before = site.history.path.read_bytes()
    with Site(tmp_path) as site, listening(site) as heard:
        site.cross()
        heard.wait("event")
        assert "later trackswitch" in site.history.problem
    assert site.history.path.read_bytes() == before


def test_a_folder_that_is_taken_away_is_made_again(tmp_path):
    with Site(tmp_path) as site:
        site.cross()
        (first,) = site.events()
        shutil.rmtree(tmp_path / "state")
        site.cross()
        assert [(event.total, event.serial > first.serial) for event in site.events()] == [(2, True)]


def test_with_the_history_off_nothing_is_written(tmp_path):
    with Site(tmp_path, history={"enabled": False}) as site, listening(site) as heard:
        site.cross()
        assert heard.wait("event")[1].serial
    assert not (tmp_path / "state").exists()


class Pictures(Listener):
    def storing(self, db, row, event):
        db.execute("INSERT INTO pictures VALUES (?, zeroblob(2000))", (row,))
        if event.total == 7:
            raise ZeroDivisionError("a bug here must cost no event")


def test_age_and_size_take_the_oldest_events_with_their_pictures_and_leave_the_counts(tmp_path):
    def ask(query):
        return site.history.write(lambda db: db.execute(query).fetchone()[0]).result()

    with Site(tmp_path, listener=Pictures(), history={"event_days": 10, "count_days": 100, "max_mb": 1}) as site:
        for days, count in ((200, 1), (20, 1), (0, 1500)):
            site.cross(count, time=time.time() - days * 86_400)
        assert len(site.events()) == 1502
        site.history.configure(site.config)
        wait_until(lambda: ask("PRAGMA page_count") * ask("PRAGMA page_size") <= 1e6, "the file to shrink")
        totals = [event.total for event in site.events()]
        assert totals == list(range(totals[0], 1503))
        assert 200 < len(totals) == ask("SELECT count(*) FROM pictures")
        assert ask("SELECT sum(json_extract(lines, '$.gate.in.person')) FROM hours") == 1501


def test_totals_are_brought_up_to_date_after_a_kill_and_deleting_their_file_resets_them(tmp_path):
    def run_until_killed():
        with Site(tmp_path) as site:
            stage, state = Stage(lines=GATE), StateFolder(tmp_path / "state", site.history)
            state.restore("door", stage.monitor)
            state.begin_counting("door")
            stage.walk((0.2, 0.6), (0.8, 0.6))
            site.send(*stage.events)
        return stage.monitor.lines["gate"].totals["in"]

    assert [run_until_killed() for _ in range(3)] == [1, 2, 3]
    path = tmp_path / "state/door.lines.json"
    assert json.loads(path.read_text())["lines"] == {}, "the totals came from the history alone"
    path.unlink()
    assert run_until_killed() == 1
