import io
import json
import logging
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest

from support.alerts import SECRET, YARD, AlertingBox, Mosquitto, Webhook, alarm, picture_in, sighting
from support.daemons import to_toml
from support.rtsp import free_port, wait_until
from trackswitch.alerts import courier, notifier
from trackswitch.alerts.pictures import BOX_COLOUR, SHAPE_COLOUR
from trackswitch.config.history import HistorySettings
from trackswitch.errors import TrackswitchError
from trackswitch.messages import ActiveAlarm, Status, Track, Tracks
from trackswitch.picture.frame import Frame

RAISED, CLEARED = "Covered or moved: door on box", "Cleared: door on box (covered or moved)"


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setattr(courier, "MIN_RETRY_S", 0.05)
    monkeypatch.setattr(notifier, "CLOSE_S", 30)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Webhook() as server:
        yield server


@pytest.fixture
def logged(caplog):
    """All that reaches a program's own handler, at any level. caplog also taps the loggers that do not propagate."""
    caplog.set_level(logging.DEBUG)
    logging.root.addHandler(handler := logging.StreamHandler(io.StringIO()))
    yield handler.stream.getvalue
    logging.root.removeHandler(handler)


def test_messages_outlast_an_outage_and_a_restart_and_come_once_in_order_with_no_secret_kept(tmp_path, hook, logged):
    hook.status, notify = 503, [{"url": hook.url}]
    with AlertingBox(tmp_path, notify=notify) as box:
        box.send(alarm(), alarm(False))
        wait_until(lambda: hook.asked > 2, "retries")
        assert [(each.waiting, each.problem) for each in box.alerts.outlets] == [
            (2, "it answered with HTTP status 503")
        ]
    hook.status = 200
    with AlertingBox(tmp_path, notify=notify):
        assert "GlobalSceneChange was cleared" in hook.wait(CLEARED)["message"]
    with AlertingBox(tmp_path, notify=notify) as box:
        assert box.rows("notices") == []
    assert hook.titles == [RAISED, CLEARED]
    assert logged().count("cannot notify json") == 1
    assert SECRET not in logged()
    assert not any(SECRET.encode() in path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file())


def test_a_hung_or_dead_destination_holds_up_no_other(tmp_path, hook):
    with Webhook() as hung:
        hung.open.clear()
        notify = [{"url": f"{hung.url}?rto=600"}, {"url": f"json://127.0.0.1:{free_port()}"}, {"url": hook.url}]
        with AlertingBox(tmp_path, notify=notify, mqtt=[{"url": f"mqtt://127.0.0.1:{free_port()}"}]) as box:
            box.send(alarm())
            wait_until(lambda: hung.asked, "the hang")
            box.send(alarm(False))
            hook.wait(CLEARED)
            assert (hung.asked, hung.taken) == (1, [])
            hung.open.set()
            hung.wait(CLEARED)


def test_a_full_disk_holds_no_message_back_and_repeats_none(tmp_path, hook):
    with AlertingBox(tmp_path, notify=[{"url": hook.url}]) as box:
        box.history.ask(lambda db: db.execute("PRAGMA max_page_count = 1").fetchall())
        box.send(*(sighting() for _ in range(200)), alarm())
        hook.wait(RAISED)
        assert box.history.failing
        box.history.ask(lambda db: db.execute("PRAGMA max_page_count = 1000000").fetchall())
        wait_until(lambda: not box.history.failing, "the disk")
    with AlertingBox(tmp_path, notify=[{"url": hook.url}]) as box:
        box.send(alarm(False))
        hook.wait(CLEARED)
    assert hook.titles == [RAISED, CLEARED]


def test_a_corrected_url_gets_what_was_waiting(tmp_path, hook):
    with AlertingBox(tmp_path, notify=[{"url": f"json://127.0.0.1:{free_port()}"}]) as box:
        box.send(alarm())
        wait_until(lambda: box.alerts.outlets[0].problem, "a failure")
        box.configure(notify=[{"url": hook.url}])
        hook.wait(RAISED)


def test_an_alarm_from_before_its_rule_is_told_once_and_its_end_is_told_after_a_restart(tmp_path, hook, monkeypatch):
    monkeypatch.setattr(notifier, "GONE_S", 0)
    with AlertingBox(tmp_path, notify=[{"url": hook.url}]) as box:
        standing = [ActiveAlarm("GlobalSceneChange", time.time() - 3600, "Look at it.")]
        for _ in range(3):
            box.alerts.hear(Status(camera="door", state="live", alarms=standing))
        hook.wait(RAISED)
    with AlertingBox(tmp_path, notify=[{"url": hook.url}]) as box:
        for _ in range(3):
            box.alerts.hear(Status(camera="door", state="live"))
        hook.wait(CLEARED)
    assert hook.titles == [RAISED, CLEARED]


def test_a_name_stays_text_where_a_service_takes_html(tmp_path, hook):
    zones = {"<b>yard</b>": YARD}
    tables = {"cameras": {"door": {"zones": zones}}, "rules": [{"zones": list(zones)}]}
    with AlertingBox(tmp_path, notify=[{"url": f"{hook.url}?format=html"}], **tables) as box:
        box.send(sighting(name="<b>yard</b>"))
        assert "&lt;b&gt;yard&lt;/b&gt;" in hook.wait("yard")["message"]


def test_a_picture_shows_the_zone_and_the_box_and_is_kept_as_long_as_its_event(tmp_path, hook, cli):
    cameras = {"door": {"zones": {"yard": YARD}, "snapshots": True}, "private": {"zones": {"yard": YARD}}}
    frame = Frame.from_image(np.full((240, 320), 90, np.uint8), 0)
    walker = Track(1, (100, 60, 40, 120), 1.0, (0, 0), "person", "moving")
    tracks = Tracks(frame=1, pts=0, tracker="cc", reliable=True, width=320, height=240, tracks=[walker])
    tables = {"notify": [{"url": hook.url}], "cameras": cameras, "rules": [{"zones": ["yard"]}]}
    hook.status = 500
    with AlertingBox(tmp_path, **tables) as box:
        for name, camera in box.config.cameras.items():
            box.alerts.see(name, camera, frame, tracks, events := [sighting(), sighting(action="leave")])
            box.send(*events, camera=name)
    hook.status = 200
    with AlertingBox(tmp_path, **tables) as box:
        jpeg = picture_in(hook.wait("door on box"))
        image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).astype(int)
        for (x, y), colour in {(576, 300): SHAPE_COLOUR, (200, 300): BOX_COLOUR, (400, 300): (90, 90, 90)}.items():
            assert np.abs(image[y, x] - colour).max() < 70
        assert hook.wait("private on box")["attachments"] == []
        printed = cli("events", "--state", tmp_path / "state", "--pictures", tmp_path / "out").stdout
        serial = json.loads(printed.splitlines()[0])["serial"]
        assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == {f"{serial}.jpg": jpeg}
        box.history.limit(HistorySettings(event_days=1e-9))
        wait_until(lambda: box.rows("pictures") == [], "the picture to go")


@pytest.mark.parametrize(
    ("url", "cause"), [(f"nosuch://127.0.0.1/{SECRET}", "Apprise cannot"), (f"http://127.0.0.1/{SECRET}", "json://")]
)
def test_a_url_that_apprise_cannot_use_is_refused_unseen(tmp_path, logged, url, cause):
    with AlertingBox(tmp_path) as box, pytest.raises(TrackswitchError, match=cause) as refusal:
        box.configure(notify=[{"url": url}])
    assert SECRET not in f"{refusal.value} {logged()}"


def test_check_sends_a_test_to_each_destination_and_names_those_that_fail(tmp_path, hook, cli):
    with Mosquitto(tmp_path, login=("me", SECRET)) as broker, Webhook(404) as missing:
        logins = {"right": SECRET, "wrong": f"{SECRET}!"}
        mqtt = [{"name": name, "url": broker.url, "username": "me", "password": word} for name, word in logins.items()]
        (path := tmp_path / "site.toml").write_text(
            to_toml({"mqtt": mqtt, "notify": [{"url": h.url} for h in (hook, missing)]})
        )
        result = cli("check", "--config", path, "--notify", "--json")
    reports = json.loads(result.stdout)["destinations"]
    assert (result.returncode, hook.titles) == (2, ["Test message"])
    assert [name for name, report in reports.items() if report["ok"]] == ["json", "right"]
    assert "status 404" in reports["json-2"]["detail"]
    assert "check the username and the password" in reports["wrong"]["detail"]
    assert SECRET not in result.stdout + result.stderr


def test_neither_library_is_imported_until_it_is_configured():
    code = "import sys, trackswitch.daemon, trackswitch.cli.dashboard; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"apprise", "paho", "trackswitch.alerts"} & set(modules) == {"trackswitch.alerts"}
