"""A box's MQTT topics, and the payloads by which Home Assistant discovers them.

Each value has a topic of its own, so that no name needs to stand in a template, where it could be read as code.
"""

import hashlib
import re
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

import msgspec

from trackswitch.alerts.notice import TITLES, one_line
from trackswitch.config import CameraConfig
from trackswitch.config.alarms import DEFAULT_TIMES, AlarmSettings
from trackswitch.messages import Status

ONLINE, OFFLINE = b"online", b"offline"
BOOLEAN = {"payload_on": "true", "payload_off": "false"}
TAMPERING = {"GlobalSceneChange"}


@dataclass(frozen=True)
class Entity:
    component: str
    path: str
    """Its topic, below the camera's."""
    name: str
    options: dict[str, Any]
    needs_picture: bool = False
    """Its value means nothing while the camera is down."""


def entities(camera: CameraConfig) -> list[Entity]:
    monitoring = camera.monitoring
    found = [Entity("binary_sensor", "live", "Live", BOOLEAN | {"device_class": "connectivity"})]
    for alarm in DEFAULT_TIMES:
        if monitoring.alarms.get(alarm, AlarmSettings()).enabled:
            options = BOOLEAN | {"device_class": "tamper" if alarm in TAMPERING else "problem"}
            found.append(Entity("binary_sensor", _path("alarms", alarm), TITLES[alarm], options))
    for zone in monitoring.zones:
        occupied = {"device_class": "occupancy", "value_template": "{{ 'ON' if value | int(0) > 0 else 'OFF' }}"}
        counted = {"state_class": "measurement", "icon": "mdi:account-multiple"}
        found.append(Entity("sensor", _path("zones", zone), f"{zone} count", counted, needs_picture=True))
        found.append(Entity("binary_sensor", _path("zones", zone), f"{zone} occupied", occupied, needs_picture=True))
    for name, line in monitoring.lines.items():
        total = {"state_class": "total_increasing", "icon": "mdi:counter"}
        found += [Entity("sensor", _path("lines", name, way), f"{name} {way}", total) for way in line.directions]
    if camera.reading.snapshots:
        found.append(Entity("image", "picture", "Last alert", {"content_type": "image/jpeg"}))
    return found


def values(status: Status) -> dict[str, bytes]:
    """By the entities' paths."""
    active = {alarm.name for alarm in status.alarms}
    found: dict[str, int] = {"live": status.state == "live"}
    found |= {_path("alarms", alarm): alarm in active for alarm in DEFAULT_TIMES}
    found |= {_path("zones", zone): count for zone, count in status.zones.items()}
    found |= {_path("lines", name, way): n for name, line in status.lines.items() for way, n in line.totals.items()}
    return {path: msgspec.json.encode(value) for path, value in found.items()}


class Topics:
    def __init__(self, prefix: str, discovery_prefix: str | None, host: str) -> None:
        self._host, self._discovery_prefix, self._node = host, discovery_prefix, _id("trackswitch", host)
        self.root = f"{prefix}/{host}"
        self.availability = f"{self.root}/availability"
        self.filters = [self.of("+", path) for path in ("status", "live", "alarms/+", "zones/+", "lines/+/+")]
        """For all that is retained about this box's cameras, with their statuses first."""
        if discovery_prefix:
            self.filters.append(f"{discovery_prefix}/+/{self._node}/+/config")

    def of(self, camera: str | None, path: str) -> str:
        return f"{self.root}/{camera}/{path}"

    def camera_in(self, topic: str) -> str | None:
        """None for a discovery topic."""
        return topic.removeprefix(f"{self.root}/").partition("/")[0] if topic.startswith(f"{self.root}/") else None

    def discovery(self, camera: str, entities: list[Entity]) -> dict[str, bytes]:
        """Payloads by topic."""
        if not self._discovery_prefix:
            return {}
        software = {"sw_version": version("trackswitch")}
        device = {"identifiers": [_id("trackswitch", self._host, camera)], "name": f"{camera} on {self._host}"}
        box = {"topic": self.availability}
        live = {"topic": self.of(camera, "live"), "payload_available": "true", "payload_not_available": "false"}
        payloads = {}
        for entity in entities:
            id = _id("trackswitch", self._host, camera, entity.path)
            payload = entity.options | {
                "name": one_line(entity.name),
                "unique_id": id,
                "image_topic" if entity.component == "image" else "state_topic": self.of(camera, entity.path),
                "availability": [box, live] if entity.needs_picture else [box],
                "availability_mode": "all",
                "device": device | software | {"manufacturer": "trackswitch", "model": "Camera"},
                "origin": software | {"name": "trackswitch"},
            }
            topic = f"{self._discovery_prefix}/{entity.component}/{self._node}/{id}/config"
            payloads[topic] = msgspec.json.encode(payload)
        return payloads


def _path(*names: str) -> str:
    """Percent-encoded, so that a name is one level and no wildcard."""
    return "/".join(quote(name, safe="") for name in names)


def _id(*names: str) -> str:
    """In the letters that Home Assistant allows. The hash keeps apart the names that would then be alike.

    Users' automations and histories hang on it, so it must never change.
    """
    digest = hashlib.sha256(msgspec.json.encode(names)).hexdigest()[:10]
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', '_'.join(names))[:100]}_{digest}"
