import contextlib
import time
import urllib.request

import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.alerts import SECRET, Webhook, alarm, sighting
from support.browser import Box, dashboard, live_status
from support.daemons import to_toml
from support.history import Site
from support.rtsp import wait_until
from trackswitch.alerts.fleet import FleetAlerts
from trackswitch.config import parse
from trackswitch.dashboard.archive import Archive
from trackswitch.messages import wire

ODD = 'a "b"\\\n} 1'


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Webhook() as server:
        yield server


def scrape(page):
    with urllib.request.urlopen(f"{page}metrics", timeout=60) as response:
        text = response.read().decode()
    assert SECRET not in text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return {(s.name.removeprefix("trackswitch_"), *(v for _, v in sorted(s.labels.items()))): s.value for s in samples}


def test_a_dead_box_is_told_once_across_a_restart_and_shows_in_the_metrics(tmp_path, hook):
    (config := tmp_path / "hub.toml").write_text(to_toml({"notify": [{"url": hook.url}]}))
    with Box("box") as box:
        words = box.endpoint, "--config", config, "--silent-s", 5, "--state", tmp_path

        def heard(page):
            box.send("door", live_status(zones={ODD: 2}))
            return (samples := scrape(page)).get(("box_up", "box")) and samples

        with dashboard(*words) as (process, page):
            samples = wait_until(lambda: heard(page), "the box")
            assert (samples["camera_up", "door", "box"], samples["zone_occupancy", "door", "box", ODD]) == (1, 2)
            assert "BoxSilent was raised" in hook.wait("Box silent: box")["message"]
            wait_until(lambda: scrape(page)["notifications_waiting", "json"] == 0, "its answer")
            process.terminate()
            assert process.wait(30) == 0
        with dashboard(*words) as (_, page):
            assert scrape(page) == {
                ("box_up", "box"): 0,
                ("camera_up", "door", "box"): 0,
                ("history_up",): 1,
                ("destination_up", "json"): 1,
                ("notifications_waiting", "json"): 0,
            }
            wait_until(lambda: heard(page) and len(hook.taken) > 1, "its return")
    assert hook.titles == ["Box silent: box", "Cleared: box (box silent)"]


def test_a_boxs_past_alerts_no_one_but_what_the_dashboard_missed_does(tmp_path, hook):
    (config := tmp_path / "hub.toml").write_text(
        to_toml({"notify": [{"url": hook.url}], "rules": [{"zones": ["yard"]}]})
    )
    with Site(tmp_path) as site:
        words = *site.addresses, "--config", config, "--state", tmp_path / "hub", "--silent-s", 600
        site.send(alarm(time=time.time() - 900), sighting(time=time.time() - 800), alarm(False, time=time.time() - 700))
        with dashboard(*words) as (process, page):
            wait_until(lambda: site.send(live_status()) or ("box_up", "box") in scrape(page), "the box")
            process.terminate()
            process.wait(30)
        site.send(sighting(label="vehicle"))
        with dashboard(*words):
            hook.wait("vehicle")
    assert hook.titles == ["A vehicle entered yard: door on box"]


def test_an_event_that_comes_twice_is_told_once(hook):
    history, stamper = Archive(), wire.Stamper("box")
    alerts = FleetAlerts(history, parse({"notify": [{"url": hook.url}], "rules": [{"zones": ["yard"]}]}).alerting, None)
    with contextlib.ExitStack() as stack:
        stack.enter_context(history)
        stack.enter_context(alerts).review([(stamper.stamp(live_status(), "door"), 0)])
        first, last = (wire.encode(stamper.stamp(sighting(label=label), "door")) for label in ("person", "vehicle"))
        for body in (first, first, last):
            history.add(wire.decode(body), (body, {}))
        hook.wait("vehicle")
    assert len(hook.taken) == 2
