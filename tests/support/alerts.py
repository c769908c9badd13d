"""A broker, an MQTT client and a webhook on loopback, and a box's alerts with no camera."""

import base64
import getpass
import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from paho.mqtt.client import CallbackAPIVersion, Client, topic_matches_sub

from support.rtsp import free_port, need, wait_until
from trackswitch.alerts.box import BoxAlerts
from trackswitch.config import parse
from trackswitch.detection.classes import Labels
from trackswitch.messages import Alarm, ZoneEvent, wire
from trackswitch.store.box_history import BoxHistory

SECRET = "s3cr3t-t0ken"
YARD = {"points": [[0.1, 0.4], [0.9, 0.4], [0.9, 0.9], [0.1, 0.9]]}


def alarm(active=True, name="GlobalSceneChange", **fields):
    return Alarm(name=name, active=active, detail="Look at it." if active else "All is well.", **fields)


def sighting(**fields):
    return ZoneEvent(**{"id": 1, "label": "person", "name": "yard", "action": "enter", "dwell_s": 0} | fields)


class Mosquitto:
    def __init__(self, folder, *settings, login=None):
        """`settings` are lines of its config. `login` is the (user, password) that it asks for."""
        need("mosquitto")
        self.port = free_port()
        self.url, self._path = f"mqtt://127.0.0.1:{self.port}", folder / f"mosquitto-{self.port}"
        lines = [f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1", *settings]
        if login:
            subprocess.run(["mosquitto_passwd", "-b", "-c", self._path, *login], check=True)
        lines.append(f"password_file {self._path}" if login else "allow_anonymous true")
        self._path.with_suffix(".conf").write_text("\n".join(lines) + "\n")

    def start(self):
        log = self._path.with_suffix(".log")
        with log.open("w") as output:
            self._process = subprocess.Popen(["mosquitto", "-c", self._path.with_suffix(".conf")], stderr=output)
        wait_until(lambda: " running" in log.read_text() or self._process.poll() is not None, "mosquitto")
        assert self._process.poll() is None, log.read_text()
        return self

    def kill(self):
        self._process.kill()
        self._process.wait()

    def retained(self):
        with MqttClient(self) as client:
            client.publish("the/end", b".")
            client.wait("the/end")
            return {message.topic: message.payload for _, message in client.heard if message.retain}

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


class MqttClient:
    """`heard` holds (Unix time, message) for every topic."""

    def __init__(self, broker):
        self.heard, subscribed = [], threading.Event()
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda _, __, message: self.heard.append((time.time(), message))
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", broker.port)
        client.subscribe("#")
        client.loop_start()
        assert subscribed.wait(60)

    def publish(self, topic, payload, retain=False):
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(60)

    def of(self, topic):
        return [(at, message.payload) for at, message in self.heard[:] if topic_matches_sub(topic, message.topic)]

    def wait(self, topic, holding=b""):
        return wait_until(lambda: next((pair for pair in self.of(topic) if holding in pair[1]), None), topic)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()


class Webhook:
    """It answers with `status`, once `open` is set. `taken` holds the bodies, each with its time as `at`."""

    def __init__(self, status=200):
        self.status, self.open, self.taken, self.asked = status, threading.Event(), [], 0
        self.open.set()
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                hook.asked += 1
                hook.open.wait()
                if (status := hook.status) == 200:
                    hook.taken.append(body | {"at": time.time()})
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"json://127.0.0.1:{self._server.server_port}/{SECRET}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def titles(self):
        return [body["title"] for body in self.taken]

    def wait(self, text):
        def find():
            return next((body for body in self.taken if text in body["title"] + body["message"]), None)

        return wait_until(find, f"a message with {text!r}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.open.set()
        self._server.shutdown()
        self._server.server_close()


def picture_in(body):
    (attachment,) = body["attachments"]
    return base64.b64decode(attachment["base64"])


class AlertingBox:
    """Takes the config's tables. A test says what happens."""

    def __init__(self, folder, **tables):
        self._folder, self._stamper = folder, wire.Stamper(tables.get("host", "box"))
        self.history = BoxHistory(self._parse(tables), lambda _: None, time.time)
        self.alerts = BoxAlerts(self.history, wire.Stamper(self._stamper.host, self._stamper.run), time.time)
        self.history.start()
        self.history.ask(lambda _: None, 60)
        self.configure(**tables)

    def _parse(self, tables):
        cameras = tables.get("cameras", {"door": {"zones": {"yard": YARD}}})
        cameras = {name: {"source": "rtsp://127.0.0.1/unused"} | table for name, table in cameras.items()}
        return parse({"host": "box", "state": "state"} | tables | {"cameras": cameras}, self._folder)

    def configure(self, **tables):
        self.config, labels = self._parse(tables), frozenset({"person", "vehicle"})
        self.alerts.prepare(self.config, dict.fromkeys(self.config.cameras, Labels(labels, labels)))()

    def send(self, *events, camera="door"):
        for event in events:
            self.history.add(self._stamper.stamp(event, camera), camera)
        self.history.flush(60)

    def rows(self, table):
        return self.history.ask(lambda db: db.execute(f"SELECT * FROM {table}").fetchall(), 60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.alerts.close()
        self.history.close()
