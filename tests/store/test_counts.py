import csv
import json
import random
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from support.history import Site
from support.monitoring import monitoring
from trackswitch.errors import TrackswitchError
from trackswitch.messages import Status, ZoneEvent
from trackswitch.store.counts import counts_csv
from trackswitch.store.reading import Selection, reading, site_zone
from trackswitch.store.times import parse_time

SHAPES = monitoring(lines={"gate": {"points": [[0, 0], [1, 1]]}}, zones={"porch": {"points": [[0, 0], [1, 1], [0, 1]]}})
LONDON = ZoneInfo("Europe/London")


def at(text):
    return datetime.fromisoformat(text).timestamp()


def spend(site, start, minutes, camera="door", **status):
    for second in range(0, minutes * 60 + 1, 5):
        site.now = at(start) + second
        site.uptime.note(camera, Status(**{"state": "live", "reliable": True} | status), SHAPES)


def rows(site, now, *columns, by="hour", zones=False, **selection):
    with reading(site.history.path) as db:
        text = "".join(counts_csv(db, Selection(**selection), by, site_zone(db), at(now), zones))
    return [tuple(row[name] for name in columns) for row in csv.DictReader(text.splitlines(keepends=True))]


def test_an_hour_that_was_down_or_unreliable_does_not_pass_for_a_quiet_one(tmp_path):
    with Site(tmp_path, timezone="UTC") as site:
        spend(site, "2027-01-04T08:00Z", 60)
        site.cross(2, time=at("2027-01-04T08:59:59Z"))
        spend(site, "2027-01-04T09:00Z", 30, reliable=False)
        spend(site, "2027-01-04T09:30Z", 20, state="lost")
    with Site(tmp_path, timezone="UTC") as site:
        spend(site, "2027-01-04T11:00Z", 10)
    columns = "start", "direction", "label", "count", "live", "reliable"
    assert [row for row in rows(site, "2027-01-04T11:10:20Z", *columns) if row[1] == "in"] == [
        ("2027-01-04T08:00:00+00:00", "in", "person", "2", "1", "1"),
        ("2027-01-04T09:00:00+00:00", "in", "", "0", "0.5", "0"),
        ("2027-01-04T10:00:00+00:00", "in", "", "0", "0", "0"),
        ("2027-01-04T11:00:00+00:00", "in", "", "0", "1", "1"),
    ]
    assert rows(site, "2027-01-04T11:40Z", "live")[-1] == ("0.25",), "the daemon has died"
    assert rows(site, "2027-02-01T00:30Z", "direction", "live", since=at("2027-02-01T00:10Z")) == [
        ("in", "0"),
        ("out", "0"),
    ]


def test_a_camera_that_left_the_config_is_not_down_for_ever(tmp_path):
    with Site(tmp_path, ["door", "told", "untold"]) as site:
        for camera in site.config.cameras:
            spend(site, "2027-01-04T08:00Z", 1, camera)
        site.uptime.note("told", Status(state="ended", reason="removed"), SHAPES)
    with Site(tmp_path, ["door"]) as site:
        pass
    assert Counter(rows(site, "2027-01-04T10:10Z", "camera")) == {("door",): 6, ("told",): 2, ("untold",): 2}


@pytest.mark.parametrize(("day", "hours", "offset"), [("2027-03-28", 23, "+00:00"), ("2027-10-31", 25, "+01:00")])
def test_a_day_follows_the_sites_clock_when_it_changes(tmp_path, day, hours, offset):
    midnight = f"{day}T00:00:00{offset}"
    with Site(tmp_path, timezone="Europe/London") as site:
        spend(site, midnight, hours * 60)
        for hour in range(-1, hours + 1):
            site.cross(time=at(midnight) + 3600 * hour + 1)
    that_day = {"since": at(midnight), "until": at(midnight) + 3600 * hours}
    assert rows(site, "2027-12-01T00:00Z", "start", "count", "live", by="day", **that_day) == [
        (midnight, str(hours), "1"),
        (midnight, "0", "1"),
    ]
    assert len(set(rows(site, "2027-12-01T00:00Z", "start", **that_day))) == hours


@pytest.mark.parametrize("zone", ["Asia/Kathmandu", "America/Santiago", "Australia/Lord_Howe"])
def test_each_crossing_is_counted_once_on_its_own_day_in_any_zone(tmp_path, zone):
    rng = random.Random(0)
    times = [
        at(day) + rng.uniform(0, 3 * 86_400) for day in ("2027-04-02T00Z", "2027-09-04T00Z", "2027-10-01T12Z") * 400
    ]
    with Site(tmp_path, timezone=zone) as site:
        for when in times:
            site.cross(time=when)
    days = Counter(datetime.fromtimestamp(when, ZoneInfo(zone)).date().isoformat() for when in times)
    for by in ("hour", "day"):
        counted = Counter()
        for start, count in rows(site, "2027-10-06T00:00Z", "start", "count", by=by):
            counted[start[:10]] += int(count)
        assert +counted == days


def test_occupancy(tmp_path):
    with Site(tmp_path, timezone="UTC") as site:
        spend(site, "2027-01-04T08:00Z", 15, zones={"porch": 4})
        site.send(*(ZoneEvent(name="porch", id=1, label="", action=a, dwell_s=0) for a in ("enter", "dwell", "leave")))
        spend(site, "2027-01-04T08:15Z", 15, zones={"porch": 0})
    columns = "zone", "entries", "mean", "peak"
    for by in ("hour", "day"):
        assert rows(site, "2027-01-04T08:45Z", *columns, by=by, zones=True) == [("porch", "1", "2", "4")]


def test_the_commands_filter_and_keep_text_as_text(tmp_path, cli):
    name = '=cmd,"é"\r\n'
    with Site(tmp_path, ["door", "yard"], timezone="Europe/London") as site:
        for hour, camera in ((8, "door"), (9, "door"), (9, "yard"), (10, "door")):
            site.cross(camera=camera, name=name, time=at(f"2026-07-01T{hour:02}:00+01:00"))
        events = site.events()
        words = (
            "--state",
            tmp_path / "state",
            "--camera",
            "door",
            "--since",
            "2026-07-01 9:00",
            "--until",
            "2026-07-01T10",
        )
        assert [json.loads(line)["serial"] for line in cli("events", *words).stdout.splitlines()] == [events[1].serial]
    assert list(csv.reader(cli("counts", *words).stdout.splitlines(keepends=True))) == [
        ["start", "host", "camera", "line", "direction", "label", "count", "live", "reliable"],
        ["2026-07-01T09:00:00+01:00", "box", "door", "'" + name.replace("\r", ""), "in", "person", "1", "0", "0"],
    ]
    assert "it has door, yard" in cli("counts", *words[:2], "--camera", "dor").stderr
    assert "still to come" in cli("events", *words[:2], "--since", "23:59:59").stderr
    assert "no history" in cli("events", "--state", tmp_path).stderr
    site.history.path.write_text("not a database, and long enough to have been one")
    assert "it is damaged" in cli("events", *words[:2]).stderr


def test_times_as_people_type_them():
    now = at("2027-07-02T12:00+01:00")
    for text in (
        "2027-07-02T09:00",
        " 2027-07-02 9:00 ",
        "9:00",
        "today 09:00",
        "2027-07-02t08:00z",
        "3h",
        f"{now - 10800}",
    ):
        assert parse_time(text, LONDON, now) == now - 10800, text
    for text in ("Yesterday", "2027-07-01", "20270701"):
        assert parse_time(text, LONDON, now) == at("2027-07-01T00:00+01:00")
    for text in ("", "9", "2027", "02/07/2027", "25:00", "nan", "9" * 400, "0001-01-01", "9999-12-31"):
        with pytest.raises(TrackswitchError, match="not a time"):
            parse_time(text, LONDON, now)
    with pytest.raises(TrackswitchError, match=r"01:30:00\+01:00 or .*01:30:00\+00:00"):
        parse_time("2027-10-31T01:30", LONDON, now)
