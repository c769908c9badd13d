import csv
import re
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from support.browser import PHONE, dashboard, fits
from support.history import Site
from support.monitoring import monitoring
from support.rtsp import wait_until
from trackswitch.dashboard.alarm_log import alarm_log
from trackswitch.dashboard.archive import Archive, Receipt
from trackswitch.messages import Alarm, Host, StateEvent, Status, wire
from trackswitch.messages.history import Hour, kept_topic
from trackswitch.store.counts import counts_csv
from trackswitch.store.reading import Selection
from trackswitch.subscribe import Subscriber

ZONE = ZoneInfo("Asia/Kathmandu")
LINE = '__proto__ <b>"gate"'
SHAPES = monitoring(lines={LINE: {"points": [[0, 0], [1, 1]]}})


def test_yesterday_on_the_sites_clock_with_its_down_time_and_its_csv(page, cli, tmp_path):
    yesterday = (datetime.now(ZONE) - timedelta(1)).replace(hour=0, minute=0, second=0, microsecond=0)

    def at(hour):
        return (yesterday + timedelta(hours=hour)).timestamp()

    with Site(tmp_path, timezone=ZONE.key) as site:
        for site.now in range(round(at(-1)), round(at(24)) + 1, 5):
            if not at(3) < site.now < at(9):
                reliable = not at(12) <= site.now < at(18)
                site.uptime.note("door", Status(state="live", reliable=reliable), SHAPES)
        site.uptime.save(final=True)
        for count, hour, way, label in (
            (5, -0.5, "in", "person"),
            (3, 9.1, "in", "person"),
            (2, 9.9, "in", "vehicle"),
            (4, 23.9, "out", "person"),
        ):
            site.cross(count, name=LINE, time=at(hour), direction=way, label=label)
        for hour, active in ((22, True), (22.5, False)):
            site.send(Alarm(name="ImageTooDark", active=active, detail="Check the lamp.", time=at(hour)))
        site.publisher.send(None, [Host(version="", models={}, config=None, reload=None, load=0, timezone=ZONE.key)])
        with dashboard(*site.addresses, "--state", tmp_path / "hub") as (_, address):
            wait_until(
                lambda: re.search("Kathmandu.*lamp", page.request.get(f"{address}api/history?since=3d").text()), "it"
            )
            page.set_viewport_size(PHONE)
            page.goto(f"{address}#page=history")
            expect(page).to_have_url(re.compile("camera=door"))
            page.get_by_label("Time shown").select_option("Yesterday")
            expect(page.locator(".availability td")).to_have_text(["door box", "75%", "50%", "6 h"])
            expect(page.locator(".counts h2")).to_contain_text(LINE)
            expect(page.locator(".counts tr")).to_have_text(["Classinout", "person34", "vehicle20", "All54"])
            expect(page.locator(".alarms li")).to_contain_text(re.compile("Too dark.*22:00:00, for 30 min"))
            assert [page.locator(f".plot .{look}").count() for look in ("bar", "down", "unreliable")] == [3, 6, 6]
            page.locator(".plot .bar").first.hover(force=True)
            expect(page.locator(".tip")).to_contain_text(re.compile("09:00 to 10:00in: person 3.*in: vehicle 2"))
            assert fits(page)

            page.get_by_label("Period").select_option("By day")
            expect(page.locator(".counts h2")).to_contain_text("each day")
            with page.expect_download() as download:
                page.get_by_role("link", name="lines").click()
            text = download.value.path().read_text()
            words = "--since", "yesterday", "--until", "today", "--by", "day"
            for state in ("state", "hub"):
                assert cli("counts", "--state", tmp_path / state, *words).stdout == text

            page.get_by_label("Time shown").select_option("Choose days…")
            page.get_by_label("First day").fill("2001-01-01")
            page.get_by_role("button", name="Show").click()
            expect(page.locator(".notice")).to_contain_text("up to 400 days")
            for query in ("by=week", "since=never", "since=1h&until=2h"):
                assert page.request.get(f"{address}api/counts.csv?{query}").status == 400


@pytest.fixture
def archive():
    with Archive() as opened:
        yield opened


def test_an_alarm_lasts_until_it_clears_or_its_daemon_ends_and_may_begin_before_the_span(archive):
    now = time.time()

    def alarm(name, active=True):
        return Alarm(name=name, active=active, detail="")

    story = [
        (0, "a", alarm("over")), (1, "a", alarm("over", False)), (2, "a", alarm("lasting")),
        (11, "a", alarm("brief")), (12, "a", alarm("brief", False)), (13, "a", alarm("brief")),
        (15, "b", StateEvent(state="live")), (16, "b", alarm("stopped")), (17, "b", StateEvent(state="ended")),
        (18, "c", alarm("open")), (21, "c", alarm("later")),
    ]  # fmt: skip
    for at, run, event in story:
        event.host, event.camera, event.run, event.seq, event.time = "box", "door", run, at, now + at
        archive.add(event, Receipt(wire.encode(event), "s", {}))
    archive.add(Hour(host="box", camera="door", start=round(now), offset_s=0), Receipt(b"", "s", {}))
    entries = archive.read(lambda db: alarm_log(db, Selection((), now + 10, now + 20)))
    assert [(entry.name, entry.ended and round(entry.ended - now)) for entry in entries] == [
        ("open", None), ("stopped", 17), ("brief", 15), ("brief", 12), ("lasting", 15),
    ]  # fmt: skip


def test_a_box_whose_history_starts_afresh_overwrites_no_count(archive):
    start = int(time.time()) // 3600 * 3600 - 3600
    for stream, count in (("old", 2), ("old", 5), ("new", 1)):
        hour = Hour(host="box", camera="door", start=start, offset_s=0, lines={"gate": {"in": {"person": count}}})
        archive.add(hour, Receipt(b"", stream, {}))
    text = archive.read(lambda db: "".join(counts_csv(db, Selection(), "hour", ZoneInfo("UTC"), start + 3599)))
    assert [row["count"] for row in csv.DictReader(text.splitlines())] == ["6"]


def test_a_stored_picture_leaves_only_where_that_cameras_previews_do(tmp_path):
    source = {"source": "rtsp://127.0.0.1/unused"}
    cameras = {"private": source | {"preview_fps": 0}, "door": source}
    with Site(tmp_path, cameras, preview=[{"bind": "127.0.0.1:0"}]) as site:
        for camera in cameras:
            site.cross(camera=camera)
        site.history.write(lambda db: db.execute("INSERT INTO pictures SELECT id, CAST(camera AS BLOB) FROM events"))
        topic = kept_topic(site.history.stream, 0)
        with (
            Subscriber(site.addresses, topics=topic) as events,
            Subscriber(site.publisher.addresses(previews=True), topics=topic) as previews,
        ):
            assert [previews.receive_raw(60)[2] for _ in range(2)] == [b"door"] * 2, "it is sent until it is taken"
            assert events.receive_raw(0) is None
