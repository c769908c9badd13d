"""Keeping one MQTT broker up to date with a box."""

import contextlib
import logging
import threading
from collections.abc import Mapping

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from trackswitch.alerts import topics
from trackswitch.alerts.connection import HUNG_UP, client_for, why_refused, why_unreached
from trackswitch.alerts.topics import OFFLINE, ONLINE, Topics
from trackswitch.config import CameraConfig
from trackswitch.config.destinations import Broker
from trackswitch.messages import Status, StoredEvent, wire

CLOSE_S = 1.0
log = logging.getLogger(__name__)


class Mqtt:
    """paho's thread does all that can block. Events wait in its memory, and state is sent afresh at each connection."""

    def __init__(self, broker: Broker, host: str) -> None:
        self.name, self._topics = broker.name, Topics(broker.prefix, broker.discovery_prefix, host)
        self.problem: str | None = None
        self.connected = self._closing = False
        self._lock = threading.RLock()
        self._retained: dict[str, bytes | None] = {}
        """All that the broker should keep for this box. None is a value that is not yet known."""
        self._cameras_seen = set[str | None]()
        self._shared = False
        """The box was online already, so another daemon may have the same host name, and nothing is cleared."""
        self._client = client = client_for(broker)
        client.will_set(self._topics.availability, OFFLINE, qos=1, retain=True)
        client.suppress_exceptions = True
        client.on_connect, client.on_message, client.on_disconnect = self._on_connect, self._on_message, self._on_loss
        client.on_connect_fail = lambda *_: self._fail(why_unreached())

    def configure(self, cameras: Mapping[str, CameraConfig]) -> None:
        """The first call starts it."""
        wanted: dict[str, bytes | None] = {self._topics.availability: ONLINE}
        for name, camera in cameras.items():
            entities = topics.entities(camera)
            paths = ("status", *(entity.path for entity in entities))
            wanted |= dict.fromkeys(self._topics.of(name, path) for path in paths)
            wanted |= self._topics.discovery(name, entities)
        with self._lock:
            old, self._retained = self._retained, {topic: self._retained.get(topic) for topic in wanted}
            for topic in old.keys() - wanted.keys():
                self._publish_state(topic, b"")
            for topic, payload in wanted.items():
                self._set(topic, payload)
        if not old:
            self._client.loop_start()

    def status(self, status: Status) -> None:
        with self._lock:
            for path, value in (topics.values(status) | {"status": wire.encode(status)}).items():
                self._set(self._topics.of(status.camera, path), value)

    def event(self, event: StoredEvent, picture: bytes | None) -> None:
        """The picture goes first, so that it is there for whatever the event sets off."""
        if picture and self.connected:
            self._client.publish(self._topics.of(event.camera, "picture"), picture)
        self._client.publish(self._topics.of(event.camera, "event"), wire.encode(event), qos=1)

    def close(self) -> None:
        with self._lock:
            self._closing = True
        if self.connected:
            with contextlib.suppress(RuntimeError, ValueError):  # it has just gone, or too much waits
                self._client.publish(self._topics.availability, OFFLINE, qos=1, retain=True).wait_for_publish(CLOSE_S)
        self._client.disconnect()

    def _set(self, topic: str, payload: bytes | None) -> None:
        if payload and self._retained.get(topic, payload) != payload:
            self._retained[topic] = payload
            self._publish_state(topic, payload)

    def _publish_state(self, topic: str, payload: bytes) -> None:
        if self.connected and not self._closing:
            self._client.publish(topic, payload, retain=True)

    def _on_connect(self, client: Client, _: object, __: object, reason: ReasonCode, ___: object) -> None:
        if self._closing:
            client.disconnect()
        elif reason.is_failure:
            self._fail(why_refused(reason))
        else:
            self._begin(client)

    def _begin(self, client: Client) -> None:
        log.info("connected to the broker %s", self.name)
        with self._lock:
            self.connected, self.problem = True, None
            self._cameras_seen, self._shared = set(), False
            client.subscribe(self._topics.availability)
            for kept in self._topics.filters:  # only for what the broker has kept, of which some may be out of date
                client.subscribe(kept)
                client.unsubscribe(kept)
            for topic, payload in reversed(self._retained.items()):  # so `online` comes once all else is true
                if payload:
                    self._publish_state(topic, payload)

    def _on_message(self, _: Client, __: object, message: MQTTMessage) -> None:
        """Clears what has left the config, and takes back the last will of a connection that this one has replaced."""
        with self._lock:
            if message.topic == self._topics.availability:
                self._shared |= message.retain and message.payload == ONLINE
                if message.payload == OFFLINE and not message.retain:
                    self._publish_state(message.topic, ONLINE)
            elif message.retain and self._is_ours(message) and message.topic not in self._retained and not self._shared:
                self._publish_state(message.topic, b"")

    def _is_ours(self, message: MQTTMessage) -> bool:
        """Other programs may publish under the same prefix, so a camera is known by its status, which comes first."""
        if (camera := self._topics.camera_in(message.topic)) is None:
            return True
        if message.topic == self._topics.of(camera, "status"):
            with contextlib.suppress(ValueError):
                self._cameras_seen.add(wire.decode(bytes(message.payload)).camera)
        return camera in self._cameras_seen

    def _on_loss(self, *_: object) -> None:
        was_connected, self.connected = self.connected, False
        if not (self._closing or self.problem):
            self._fail("the connection was lost" if was_connected else HUNG_UP)

    def _fail(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("cannot publish to the broker %s: %s", self.name, problem)
        self.problem = problem
