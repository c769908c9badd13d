import contextlib
import itertools
import shutil
import tempfile
import threading
import time

import psutil
import pytest
import zmq

from support.daemons import Recorder
from support.proxy import Proxy
from support.rtsp import free_port, wait_until
from trackswitch.config import parse
from trackswitch.config.keys import load_keyring, make_key
from trackswitch.errors import TrackswitchError
from trackswitch.messages import Alarm, Status
from trackswitch.subscribe import Access, Subscriber, topics_for
from trackswitch.transport.publisher import Publisher

ANY_PORT = "tcp://127.0.0.1:0"


@contextlib.contextmanager
def publishing(*endpoints, ticking=True):
    """A publisher, which by default sends a status twenty times a second."""
    publisher, stop = Publisher("box"), threading.Event()

    def tick():
        while ticking and not stop.wait(0.05):
            publisher.send("door", [Status(state="live")])

    try:
        publisher.route(parse({"publish": list(endpoints)}).routes)
        threading.Thread(target=tick, daemon=True).start()
        yield publisher
    finally:
        stop.set()
        publisher.close()


@pytest.fixture
def keys(tmp_path):
    """The daemon's folder lists `friend`. A stranger knows the daemon's public key and has a key of its own."""
    make_key(tmp_path / "keys", "daemons", "box")
    make_key(tmp_path / "keys", "clients", "friend")
    make_key(tmp_path / "stranger", "clients", "stranger")
    (tmp_path / "stranger/daemons").symlink_to(tmp_path / "keys/daemons")
    return str(tmp_path / "keys")


def port_of(address):
    return int(address.rpartition(":")[2])


def test_each_late_subscriber_gets_the_status_at_once():
    with publishing({"bind": ANY_PORT}, ticking=False) as publisher:
        for camera in ("cam1", "cam10"):
            publisher.send(camera, [Status(state="lost", reason="refused")])
        publisher.route(parse({"publish": [{"bind": ANY_PORT}]}).routes)  # changes nothing, but waits for those two
        topics = topics_for(["status"], "box", "cam1")
        with Subscriber(publisher.addresses(False), topics=topics) as first:
            assert first.receive(30).seq == 2
            with Subscriber(publisher.addresses(False), topics=topics) as second:
                status = second.receive(30)
            assert (status.camera, status.reason, status.seq) == ("cam1", "refused", 3)
            assert first.receive(30).seq == 3
            assert first.receive(0.2) is None


def test_each_endpoint_has_its_kinds_and_may_connect_out():
    with (
        Recorder(bind=ANY_PORT) as hub,
        publishing({"bind": ANY_PORT}, {"connect": hub.subscriber.addresses[0], "kinds": ["status"]}) as publisher,
        Recorder(publisher.addresses(False)[0]) as local,
    ):
        hub.wait("status")
        local.wait("status")
        publisher.send("door", [Alarm(name="SignalLoss", active=True, detail="")])
        hub.wait("status", after=local.wait("event")[0] + 0.2)
        assert not hub.of("event")


def test_only_a_listed_key_receives_anything(keys, tmp_path):
    with publishing({"bind": ANY_PORT, "keys": keys}) as publisher:
        address = publisher.addresses(False)
        with (
            Recorder(address) as keyless,
            Recorder(address, access=Access(tmp_path / "stranger")) as stranger,
            Recorder(address, access=Access(keys)) as friend,
        ):
            wait_until(lambda: len(friend.heard) > 30, "the listed client's messages")
            assert (keyless.heard, stranger.heard) == ([], [])


def test_a_reload_admits_a_new_key_and_shuts_out_a_withdrawn_one(keys, tmp_path):
    endpoint = {"bind": f"tcp://127.0.0.1:{free_port()}", "keys": keys}
    with publishing(endpoint) as publisher, Recorder(endpoint["bind"], access=Access(keys)) as friend:
        friend.wait("status")
        (tmp_path / "keys/clients/friend.key").unlink()
        (tmp_path / "keys/clients/new.key").write_text((tmp_path / "stranger/clients/stranger.key").read_text())
        publisher.route(parse({"publish": [endpoint]}).routes)
        with Recorder(endpoint["bind"], access=Access(tmp_path / "stranger")) as newcomer:
            wait_until(lambda: len(newcomer.heard) > 30, "the new client's messages")
            assert friend.heard[-1][1].seq < newcomer.heard[0][1].seq


def test_a_daemon_that_connects_out_needs_a_listed_key_and_the_right_listener(keys, tmp_path):
    make_key(tmp_path / "rogue", "daemons", "rogue")
    (tmp_path / "rogue/clients").symlink_to(tmp_path / "keys/clients")
    with (
        Recorder(bind=ANY_PORT, access=Access(keys)) as hub,
        Recorder(bind=ANY_PORT, access=Access(tmp_path / "stranger")) as stranger,
        Recorder(bind=ANY_PORT) as keyless,
        publishing({"connect": hub.subscriber.addresses[0], "keys": str(tmp_path / "rogue")}),
        publishing(*({"connect": each.subscriber.addresses[0], "keys": keys} for each in (hub, stranger, keyless))),
    ):
        wait_until(lambda: len(hub.heard) > 30, "the listed daemon's messages")
        assert len({message.run for _, message in hub.heard}) == 1
        assert (stranger.heard, keyless.heard) == ([], [])


def test_one_subscriber_hears_daemons_with_different_keys(keys, tmp_path):
    make_key(tmp_path / "keys", "daemons", "barn")
    with (
        publishing({"bind": ANY_PORT, "keys": keys, "key_name": "box"}) as box,
        publishing({"bind": ANY_PORT, "keys": keys, "key_name": "barn"}) as barn,
    ):
        with pytest.raises(TrackswitchError, match="one of: barn, box"):
            Subscriber(box.addresses(False), access=Access(keys))
        named = [f"box={box.addresses(False)[0]}", f"barn={barn.addresses(False)[0]}"]
        with Recorder(named, access=Access(keys)) as heard:
            wait_until(lambda: len({status.run for status in heard.of("status")}) == 2, "both daemons")


def test_a_subscriber_does_not_listen_beyond_loopback_without_keys(monkeypatch):
    monkeypatch.setattr("trackswitch.transport.link.Link.bind", lambda *_: pytest.fail("it tried to bind"))
    with pytest.raises(TrackswitchError, match="open to other machines"):
        Subscriber(bind="tcp://0.0.0.0:0")


def test_the_keys_command_keeps_secrets_private_and_replaces_nothing(cli, tmp_path):
    assert cli("keys", tmp_path).returncode == 0
    before = load_keyring(tmp_path, "daemons", None)
    assert cli("keys", tmp_path, "--daemon", "daemon", "--client", "phone").stdout.split()[::2] == ["kept", "made"]
    after = load_keyring(tmp_path, "daemons", None)
    assert (after.secret, [name for name, _ in after.peers]) == (before.secret, ["client", "phone"])
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*.key_secret")} == {0o600}
    assert cli("keys", tmp_path, "--client", "../up").returncode == 2
    (tmp_path / "clients/phone.key").write_text("curve\n")
    with pytest.raises(TrackswitchError, match=r"phone\.key is not a CURVE key"):
        load_keyring(tmp_path, "daemons", None)


@pytest.mark.parametrize("daemon_binds", [True, False])
def test_after_a_silently_dropped_link_only_current_messages_come(daemon_binds):
    port = free_port()
    with Proxy(port, rtsp=False) as proxy:
        near, far = f"tcp://127.0.0.1:{port}", f"tcp://127.0.0.1:{proxy.port}"
        endpoint = {"bind": near} if daemon_binds else {"connect": far}
        side = {"connect": far} if daemon_binds else {"bind": near}
        with publishing(endpoint | {"heartbeat_s": 0.3}), Recorder(**side, access=Access(heartbeat_s=0.3)) as heard:
            heard.wait("status")
            proxy.mute = True
            proxy.cut()
            wait_until(lambda: proxy.connections > 1, "the dead link to be noticed")
            proxy.mute, mended = False, time.time()
            first = heard.wait("status", after=time.monotonic())[1]
    assert first.time >= mended


def test_a_stuck_subscriber_costs_bounded_memory_and_delays_no_one():
    endpoint = {"bind": ANY_PORT, "heartbeat_s": 600}  # or the heartbeat would simply drop it
    with (
        publishing(endpoint, ticking=False) as publisher,
        zmq.Context() as context,
        context.socket(zmq.SUB) as stuck,
        Subscriber(publisher.addresses(False)) as healthy,
    ):
        stuck.rcvhwm, stuck.linger = 1, 0
        stuck.subscribe("")
        stuck.connect(publisher.addresses(False)[0])
        publisher.send("door", [Status(state="live")])
        assert stuck.poll(30_000)
        assert healthy.receive(30)
        memory, numbers = psutil.Process().memory_info().rss, []
        for _ in range(200):  # 200 MB in all
            publisher.send("door", [Alarm(name="big", active=True, detail="x" * 10_000) for _ in range(100)])
            numbers += (m.seq for m in itertools.islice((m for m in healthy if m.kind == "event"), 100))
        assert numbers == list(range(1, 20_001))
        assert psutil.Process().memory_info().rss - memory < 40e6


def test_a_slow_reader_keeps_the_newest_and_passes_over_what_it_does_not_know():
    with zmq.Context() as context, context.socket(zmq.XPUB) as future:
        future.linger, future.rcvtimeo = 0, 30_000
        port = future.bind_to_random_port("tcp://127.0.0.1")
        with Subscriber(f"localhost:{port}", topics=["status/"], backlog=3) as subscriber:
            assert future.recv() == b"\1status/"
            for seq in range(10):
                future.send_multipart([b"status/", b'{"kind":"status","state":"live","new":1,"seq":%d}' % seq])
            future.send(b"status/ and no body")
            future.send_multipart([b"status/", b'{"kind": "weather"}'])
            wait_until(lambda: b"weather" in b"".join(parts[1] for parts in subscriber._queue.copy()), "the last")
            assert [message.seq for message in iter(lambda: subscriber.receive(0), None)] == [8, 9]
            subscriber.unsubscribe("status/")
            assert future.recv() == b"\0status/"


@pytest.mark.parametrize("daemon_binds", [True, False])
@pytest.mark.parametrize("trouble", ["an unlisted key", "no keys"])
def test_a_refused_handshake_is_logged_and_tried_again(keys, tmp_path, caplog, daemon_binds, trouble):
    """libzmq by itself never calls again after one."""
    make_key(tmp_path / "other", "daemons", "other")
    shutil.copytree(tmp_path / "keys/clients", tmp_path / "other/clients")
    shutil.copytree(tmp_path / "keys/daemons", tmp_path / "unfriendly/daemons")
    shutil.copytree(tmp_path / "stranger/clients", tmp_path / "unfriendly/clients")
    address = f"tcp://127.0.0.1:{free_port()}"
    wrong = None if trouble == "no keys" else str(tmp_path / ("unfriendly" if daemon_binds else "other"))
    refused = lambda: wait_until(lambda: "refused the handshake" in caplog.text, "the refusal")  # noqa: E731
    if daemon_binds:
        with Recorder(address, access=Access(keys)) as heard:
            with publishing({"bind": address, "keys": wrong}):
                refused()
            with publishing({"bind": address, "keys": keys}):
                heard.wait("status", timeout=20)
    else:
        with publishing({"connect": address, "keys": keys}):
            with Recorder(bind=address, access=Access(wrong)):
                refused()
            with Recorder(bind=address, access=Access(keys)) as heard:
                heard.wait("status", timeout=20)
    assert caplog.text.count("refused the handshake") == 1


def test_a_second_daemon_does_not_take_over_an_ipc_path():
    with tempfile.TemporaryDirectory() as folder:
        endpoint = {"bind": f"ipc://{folder}/socket"}
        with publishing(endpoint), pytest.raises(TrackswitchError, match="already in use"), publishing(endpoint):
            pass
        with publishing(endpoint), Recorder(endpoint["bind"]) as heard:
            heard.wait("status")
