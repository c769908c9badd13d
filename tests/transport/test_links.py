"""Errors in a socket's thread, links that break, and peers that are not libzmq."""

import contextlib
import socket
import time

import pytest

from support.daemons import Recorder
from support.proxy import Proxy
from support.rtsp import wait_until
from trackswitch.config import parse
from trackswitch.config.keys import make_key
from trackswitch.messages import Alarm, Status, Tracks
from trackswitch.subscribe import Access, Subscriber, topics_for
from trackswitch.transport.publisher import Publisher

ANY_PORT = "tcp://127.0.0.1:0"
BEAT_S = 0.2


@pytest.fixture
def publisher():
    with contextlib.closing(Publisher("box")) as publisher:
        publisher.send("door", [Status(state="live")])
        yield publisher


def listen(publisher, **endpoint):
    publisher.route(parse({"publish": {"bind": ANY_PORT, "heartbeat_s": BEAT_S} | endpoint}).routes)
    return publisher.addresses(False)[0]


def port_of(address):
    return int(address.rpartition(":")[2])


def subscribe_in_zmtp_3_0(connection):
    connection.settimeout(20)
    connection.sendall(b"\xff" + bytes(8) + b"\x7f\3\0" + b"NULL".ljust(52, b"\0"))
    ready = b"\5READY\x0bSocket-Type\0\0\0\3SUB"
    connection.sendall(bytes([4, len(ready)]) + ready)
    heard = b""
    while b"READY" not in heard:
        heard += connection.recv(1)
    connection.sendall(b"\0\1\1")


def stays_open(connection, publisher, seconds):
    end, heard = time.monotonic() + seconds, b""
    with contextlib.suppress(ConnectionError):
        while data := connection.recv(65536):
            heard += data
            if time.monotonic() > end:
                return b'"live"' in heard
            publisher.send("door", [Status(state="live")])
            time.sleep(0.05)
    return False


def test_a_subscriber_without_heartbeats_is_kept(publisher):
    with socket.create_connection(("127.0.0.1", port_of(listen(publisher)))) as connection:
        subscribe_in_zmtp_3_0(connection)
        assert stays_open(connection, publisher, 10 * BEAT_S)


def test_a_listener_without_heartbeats_is_called_again_without_them_and_kept(publisher):
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.settimeout(20)
        publisher.route(parse({"publish": {"connect": f"127.0.0.1:{hub.getsockname()[1]}", "heartbeat_s": 0.3}}).routes)

        def kept():
            with hub.accept()[0] as connection, contextlib.suppress(ConnectionError):
                subscribe_in_zmtp_3_0(connection)
                return stays_open(connection, publisher, 2.5)

        assert any(kept() for _ in range(4))


def test_a_listening_daemon_drops_a_subscriber_whose_heartbeats_stop(publisher):
    address = listen(publisher)
    with Proxy(port_of(address), rtsp=False) as proxy:
        with Recorder(f"127.0.0.1:{proxy.port}", access=Access(heartbeat_s=BEAT_S)) as heard:
            heard.wait("status")
            time.sleep(4 * BEAT_S)
            proxy.mute = True
            proxy.cut()
        (publish_socket,) = publisher._sockets.values()
        wait_until(lambda: not publish_socket.topics, "the subscriber to be dropped", 20)


def test_a_cut_link_is_not_blamed_on_the_keys(publisher, tmp_path, caplog):
    make_key(tmp_path, "daemons", "box")
    make_key(tmp_path, "clients", "hub")
    with (
        Proxy(port_of(listen(publisher, keys=str(tmp_path))), rtsp=False) as proxy,
        Recorder(f"127.0.0.1:{proxy.port}", access=Access(tmp_path, heartbeat_s=BEAT_S)) as heard,
    ):
        heard.wait("status")
        proxy.mute = True
        proxy.cut()
        wait_until(lambda: proxy.reset() or proxy.connections > 4, "handshakes that break off")
        proxy.mute = False
        heard.wait("status", after=time.monotonic())
    assert caplog.messages == [f"lost the link to tcp://127.0.0.1:{proxy.port}: trying again"]


@pytest.mark.parametrize("step", ["publish_socket.PublishSocket.maintain", "publisher.Publisher._resend_latest"])
def test_an_error_in_the_loop_is_logged_once_and_publishing_goes_on(publisher, monkeypatch, caplog, step):
    calls = []
    monkeypatch.setattr(f"trackswitch.transport.{step}", lambda _: calls.append(1) or 1 / 0)
    with Recorder(listen(publisher)) as heard:
        wait_until(lambda: len(calls) > 1, "the error to recur", 10)
        wait_until(lambda: publisher.send("door", [Status(state="live")]) or heard.heard, "a message", 10)
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError]


def test_a_message_that_cannot_be_sent_costs_no_other(publisher):
    with Recorder(listen(publisher)) as heard:
        heard.wait("status")
        publisher.send("door", [Alarm(name=name, active=True, detail="") for name in (object(), "next")])
        assert heard.wait("event", timeout=10)[1].name == "next"


@pytest.mark.parametrize("topic", ["status/", b"status/"])
def test_a_lone_string_is_a_list_of_one(publisher, topic):
    assert topics_for("tracks", "box") == ["tracks/box/"]
    with Subscriber(listen(publisher), topics=topic) as subscriber:
        assert subscriber.receive(10).kind == "status"
        tracks = Tracks(frame=1, pts=0, tracker="cc", reliable=True, width=1, height=1, tracks=[])
        publisher.send("door", [tracks, Status(state="ended")])
        while (message := subscriber.receive(10)).kind == "status" and message.state != "ended":
            pass
        assert message.kind == "status", "the letter t would have let the tracks through"
