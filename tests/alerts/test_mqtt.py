import json
import re
import subprocess

import jinja2
import pytest

from support.alerts import SECRET, YARD, AlertingBox, Mosquitto, MqttClient, alarm
from support.rtsp import need, wait_until
from trackswitch.alerts.check import check_destinations
from trackswitch.config import parse
from trackswitch.messages import ActiveAlarm, LineTotals, Status

ODD = ["a/b", "a+b", "a#b", "{{ 7*7 }}", "庭", "院"]
GATE = {"points": [[0.5, 0], [0.5, 1]]}


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as server:
        yield server


def home_assistant(retained):
    """Each entity's state, by its device's name and its own, as Home Assistant's MQTT docs derive them."""
    states, ids = {}, set()
    for topic, payload in retained.items():
        if not topic.startswith("homeassistant/"):
            continue
        component = re.fullmatch(r"homeassistant/(binary_sensor|sensor|image)/[\w-]+/[\w-]+/config", topic, re.A)[1]
        entity = json.loads(payload)
        assert entity["device"]["identifiers"]
        assert entity["origin"]["name"]
        assert (component, entity["unique_id"]) not in ids
        ids.add((component, entity["unique_id"]))
        state = retained.get(entity["image_topic" if component == "image" else "state_topic"], b"unknown").decode()
        state = jinja2.Template(entity.get("value_template", "{{ value }}")).render(value=state)
        if component == "binary_sensor":
            state = {entity.get("payload_on", "ON"): "on", entity.get("payload_off", "OFF"): "off"}.get(
                state, "unknown"
            )
        heard = [
            retained.get(a["topic"]) == a.get("payload_available", "online").encode() for a in entity["availability"]
        ]
        available = {"all": all, "any": any}[entity["availability_mode"]](heard)
        states[entity["device"]["name"], entity["name"]] = state if available else "unavailable"
    return states


def shows(broker, camera, expected):
    def states():
        found = home_assistant(broker.retained())
        return {name: found.get((f"{camera} on box", name)) for name in expected}

    wait_until(lambda: states() == expected, expected)


def test_home_assistant_finds_alarms_occupancy_and_totals_whatever_their_names(tmp_path, broker):
    door = {"zones": dict.fromkeys(ODD, YARD), "lines": {"gate/#": GATE}, "snapshots": True}
    counts = {name: place for place, name in enumerate(ODD)}
    covered, totals = [ActiveAlarm("GlobalSceneChange", 0, "")], {"gate/#": LineTotals({"in": 7, "out": 0}, 0)}
    with AlertingBox(tmp_path, mqtt=[{"url": broker.url}], cameras={"a.b": door, "a_b": {}}) as box:
        box.alerts.hear(Status(camera="a.b", state="live", alarms=covered, zones=counts, lines=totals))
        shows(broker, "a.b", {f"{name} count": str(count) for name, count in counts.items()})
        shows(broker, "a.b", {"a/b occupied": "off", "a+b occupied": "on", "gate/# in": "7", "gate/# out": "0"})
        shows(broker, "a.b", {"Live": "on", "Covered or moved": "on", "Too dark": "off", "Last alert": "unknown"})
        shows(broker, "a_b", {"Live": "unknown"})
        box.alerts.hear(Status(camera="a.b", state="lost", zones=counts, lines=totals))
        shows(broker, "a.b", {"Live": "off", "a/b count": "unavailable", "gate/# in": "7"})
    assert set(home_assistant(broker.retained()).values()) == {"unavailable"}


def test_what_leaves_the_config_leaves_the_broker_and_other_programs_topics_stay(tmp_path, broker):
    mqtt, theirs = [{"url": broker.url}], {"trackswitch/box/lamp/status": b"on", "trackswitch/box/door/note": b"new"}
    with MqttClient(broker) as client:
        for topic, payload in theirs.items():
            client.publish(topic, payload, retain=True)

    def mentions(word):
        return any(word in topic for topic in broker.retained())

    cameras = {"door": {"zones": {"yard": YARD}}, "shed": {}, "lane": {}}
    with AlertingBox(tmp_path, mqtt=mqtt, cameras=cameras) as box:
        for camera in cameras:
            box.alerts.hear(Status(camera=camera, state="live", zones={"yard": 1}))
        shows(broker, "lane", {"Live": "on"})
        box.configure(mqtt=mqtt, cameras={name: cameras[name] for name in ("door", "shed")})
        wait_until(lambda: not mentions("lane"), "the reload")
        assert all(map(mentions, ("shed", "yard")))
    with AlertingBox(tmp_path, mqtt=mqtt, cameras={"door": {}}):
        wait_until(lambda: not (mentions("shed") or mentions("yard")), "the restart")
        assert theirs.items() <= broker.retained().items()


def test_a_second_daemon_with_the_same_host_name_clears_nothing_of_the_first(tmp_path, broker):
    mqtt = [{"url": broker.url}]
    with AlertingBox(tmp_path, mqtt=mqtt) as first:
        first.alerts.hear(Status(camera="door", state="live"))
        shows(broker, "door", {"Live": "on"})
        with AlertingBox(tmp_path, mqtt=mqtt, cameras={"shed": {}}) as second:
            for state, shown in (("live", "on"), ("lost", "off")):
                second.alerts.hear(Status(camera="shed", state=state))
                shows(broker, "shed", {"Live": shown})
        shows(broker, "door", {"Live": "on"})


def test_a_broker_that_restarts_gets_the_state_again_and_the_events_that_it_missed(tmp_path):
    with (
        Mosquitto(tmp_path, "persistence false", "log_type all") as broker,
        AlertingBox(tmp_path, mqtt=[{"url": broker.url}]) as box,
    ):
        box.alerts.hear(Status(camera="door", state="live"))
        shows(broker, "door", {"Live": "on"})
        broker.kill()
        wait_until(lambda: box.alerts.outlets[0].problem, "the loss")
        box.send(alarm())
        broker.start()
        shows(broker, "door", {"Live": "on"})
        log = tmp_path / f"mosquitto-{broker.port}.log"
        wait_until(lambda: re.search(r"Received PUBLISH .* q1, .*'trackswitch/box/door/event'", log.read_text()), "it")


def test_tls_checks_the_broker_and_shows_the_boxs_own_certificate(tmp_path):
    need("openssl")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout site.key -out site.pem"
    subprocess.run([*command.split(), *files.split()], cwd=tmp_path, check=True, capture_output=True)
    settings = [f"{key}file {tmp_path}/site.{end}" for key, end in (("ca", "pem"), ("cert", "pem"), ("key", "key"))]
    with Mosquitto(tmp_path, *settings, "require_certificate true", login=("me", SECRET)) as broker:
        url, own = f"mqtts://me:{SECRET}@127.0.0.1:{broker.port}", {"cert_file": "site.pem", "key_file": "site.key"}
        tables = {
            "trusted": own | {"ca_file": "site.pem"},
            "unchecked": own | {"tls_verify": False},
            "untrusted": own,
            "anonymous": {"ca_file": "site.pem"},
            "plain": {"url": broker.url},
        }
        config = parse({"mqtt": [{"name": name, "url": url} | table for name, table in tables.items()]}, tmp_path)
        reports = check_destinations(config, send=True)
    assert [name for name, report in reports.items() if report["ok"]] == ["trusted", "unchecked"]
    assert "ca_file" in reports["untrusted"]["detail"]
    assert "certificate" in reports["anonymous"]["detail"]
    assert "mqtts://" in reports["plain"]["detail"]
