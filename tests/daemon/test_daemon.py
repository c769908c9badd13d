"""The daemon in this process, where a test can step its clock and break its analysis."""

import dataclasses
import gc
import hashlib
import itertools
import json
import threading
import time
import urllib.error
import urllib.request
import weakref

import cv2
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.clips import write_clip
from support.daemons import Recorder, cheapest, to_toml
from support.rtsp import free_port, wait_until
from support.web_camera import WebCamera
from trackswitch.config import load, parse
from trackswitch.daemon import Daemon
from trackswitch.daemon.camera import Camera
from trackswitch.errors import TrackswitchError
from trackswitch.messages import LineEvent, TrackEnd, TrackStart, ZoneEvent
from trackswitch.pipeline import Pipeline
from trackswitch.source.playback import play
from trackswitch.store.control import request_accept
from trackswitch.subscribe import Subscriber

ANY_PORT = "tcp://127.0.0.1:0"


@pytest.fixture
def configure(tmp_path):
    defaults = cheapest(tmp_path) | {"source": str(write_clip(tmp_path / "clip.mp4", rate=20)), "loop": True}

    def make(cameras, **more):
        base = {"host": "box", "state": "state", "publish": [{"bind": ANY_PORT}], "defaults": defaults}
        return parse(base | {"cameras": cameras} | more, tmp_path)

    return make


def fetch(daemon, path):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(f"http://127.0.0.1:{daemon.metrics.server_address[1]}{path}", timeout=30) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def test_a_reload_touches_only_what_changed(configure):
    zone = {"zones": {"all": {"points": [[0, 0], [1, 0], [1, 1], [0, 1]]}}}
    before = {"same": {}, "zoned": {}, "changed": {}, "removed": {}}
    after = {"same": {}, "zoned": zone, "changed": {"tracker": "ms"}, "added": {}}
    with Daemon(configure(before)) as daemon, Recorder(daemon.addresses) as heard:
        heard.wait("event", "changed", lambda event: isinstance(event, TrackStart))
        assert daemon.reload(lambda: configure(after))
        reloaded = time.monotonic()
        heard.wait("tracks", "added")
        heard.wait("tracks", "changed", lambda tracks: tracks.tracker == "ms" and tracks.tracks)
        heard.wait("status", "removed", lambda status: (status.state, status.reason) == ("ended", "removed"))
        heard.wait("status", "zoned", lambda status: "all" in status.zones)
        heard.wait("host", where=lambda host: host.reload == "ok")
        for camera in ("same", "zoned"):
            states = [status.state for status in heard.of("status", camera)]
            assert "connecting" not in states[states.index("live") :]
        changed = heard.of("tracks", "changed")
        assert all(a.frame < b.frame and a.pts < b.pts and a.seq + 1 == b.seq for a, b in itertools.pairwise(changed))
        old, new = ({t.id for m in changed if m.tracker == name for t in m.tracks} for name in ("cc", "ms"))
        assert max(old) < min(new)
        assert old <= {event.id for event in heard.of("event", "changed") if isinstance(event, TrackEnd)}
        with Recorder(daemon.addresses) as late:
            late.wait_for_frames("same", 25)
            assert {status.camera for status in late.of("status", after=reloaded)} == set(after)


def test_a_retired_camera_is_freed_without_the_collector(configure):
    """`run` freezes what exists after the start, so a cycle there would never be collected."""
    with Daemon(configure({"door": {}})) as daemon, Recorder(daemon.addresses) as heard:
        heard.wait("tracks", where=lambda message: message.tracks)
        camera, pipeline = weakref.ref(daemon.cameras["door"]), weakref.ref(daemon.cameras["door"].analyser.pipeline)
        gc.freeze()
        try:
            daemon.reload(lambda: configure({"door": {"min_score": 0.1}}))
            wait_until(lambda: camera() is None and pipeline() is None, "the old camera to be freed", 20)
        finally:
            gc.unfreeze()


def test_a_bad_reload_changes_nothing(configure, tmp_path):
    (tmp_path / "broken").mkdir()
    port = f"tcp://127.0.0.1:{free_port()}"
    config = configure({"door": {}}, publish=[{"bind": port}])
    with Daemon(config) as daemon, Recorder(port) as heard, Subscriber(bind=ANY_PORT) as squatter:
        camera = daemon.cameras["door"]
        for bad, cause in [
            (lambda: configure({"door": {"selector": "broken"}}), "broken"),
            (lambda: configure({"door": {"source": "gone.mp4"}}), "No such file"),
            (lambda: configure({"door": {"hardware": "abacus"}}), "no hardware decoder 'abacus'"),
            (lambda: configure({"yard": {}}, publish=[{"bind": squatter.addresses[0]}]), "already in use"),
            (lambda: configure({"door": {}}, host="other"), "only at a restart"),
            (lambda: configure({}), "no camera"),
        ]:
            assert not daemon.reload(bad)
            heard.wait("host", where=lambda host, cause=cause: cause in (host.reload or ""))
            assert (daemon.cameras, daemon.config, daemon.addresses) == ({"door": camera}, config, [port])
        heard.wait_for_frames("door", 3)


@pytest.mark.parametrize("step", ["warming up", "starting a camera"])
def test_a_reload_that_fails_half_way_leaves_the_old_config_whole(configure, monkeypatch, step):
    ports = [f"tcp://127.0.0.1:{free_port()}" for _ in range(2)]
    config = configure({"same": {}, "changed": {}, "removed": {}}, publish=[{"bind": ports[0]}])
    cameras = {"same": {}, "changed": {"min_score": 0.1}, "added": {}, "faulty": {}}
    after = configure(cameras, publish=[{"bind": ports[1]}], metrics={"listen": "127.0.0.1:0"})
    start = Camera.start
    with Daemon(config) as daemon, Recorder(ports[0]) as heard:
        same = daemon.cameras["same"]
        if step == "warming up":
            monkeypatch.setattr("trackswitch.daemon.daemon.warm_up", lambda _: 1 / 0)
        else:
            monkeypatch.setattr(Camera, "start", lambda camera: 1 / 0 if camera.name == "faulty" else start(camera))
        assert not daemon.reload(lambda: after)
        assert (daemon.config, daemon.addresses, daemon.metrics) == (config, ports[:1], None)
        assert {name: camera.config for name, camera in daemon.cameras.items()} == config.cameras
        assert daemon.cameras["same"] is same
        failed = time.monotonic()
        for camera in config.cameras:
            heard.wait_for_frames(camera, 5, timeout=20)
        assert not heard.of("tracks", "added", failed)


def test_host_shows_that_the_config_changed_and_confirms_no_guess_at_it(tmp_path):
    path, door = tmp_path / "site.toml", cheapest(tmp_path) | {"source": str(write_clip(tmp_path / "clip.mp4"))}

    def published(pin, state):
        path.write_text(to_toml({"publish": {"bind": ANY_PORT}, "cameras": {"door": door}}) + f"# password {pin}")
        with (
            Daemon(dataclasses.replace(load(path), state=tmp_path / state)) as daemon,
            Recorder(daemon.addresses) as heard,
        ):
            return heard.wait("host")[1].config

    first = published(4821, "here")
    assert first != hashlib.sha256(path.read_bytes()).hexdigest()
    assert first != published(4821, "a guesser's box")
    assert first == published(4821, "here") != published(4822, "here")
    assert (tmp_path / "here/secret").stat().st_mode & 0o777 == 0o600


def test_a_refused_reload_publishes_no_url(configure):
    def fail():
        raise ValueError("cannot open rtsp://me:QQ@cam/a?pwd=QQ")

    with Daemon(configure({"door": {}})) as daemon, Recorder(daemon.addresses) as heard:
        daemon.reload(fail)
        assert heard.wait("host", where=lambda host: host.reload)[1].reload == "cannot open <address>"


def test_two_daemons_share_a_state_folder_but_not_a_camera_in_it(configure):
    with Daemon(configure({"door": {}})) as first:
        with (
            pytest.raises(TrackswitchError, match="door is already in use by another"),
            Daemon(configure({"door": {}})),
        ):
            pass
        with Daemon(configure({"yard": {}})) as second:
            assert not second.reload(lambda: configure({"barn": {}, "door": {}}))
            assert first.reload(lambda: configure({"barn": {}}))
            assert second.reload(lambda: configure({"door": {}}))


def test_steps_of_the_wall_clock_change_only_the_time(configure):
    step = [0.0]
    with Daemon(configure({"door": {}}), lambda: time.time() + step[0]) as daemon, Recorder(daemon.addresses) as heard:
        heard.wait_for_frames("door", 5)
        began = time.monotonic()
        for step[0] in (-86_400.0, 3e8):
            heard.wait("status", "door", lambda s: abs(s.time - time.time() - step[0]) < 60, time.monotonic())
            assert heard.wait_for_frames("door", 20)[1].time == pytest.approx(time.time() + step[0], abs=60)
        tracks, statuses = heard.of("tracks", after=began), heard.of("status", after=began)
    assert np.diff([t.pts for t in tracks]) == pytest.approx(np.diff([t.frame for t in tracks]) / 20, abs=1e-3)
    assert {status.state for status in statuses} == {"live"}
    assert all(0 <= status.latency_ms < 5000 for status in statuses)


def test_an_error_or_a_hang_in_one_analysis_reaches_no_other(configure, monkeypatch, caplog):
    monkeypatch.setattr("trackswitch.daemon.analyser.STALL_S", 1.0)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0})  # the hung camera holds the only worker
    process, cured = Pipeline.track, threading.Event()

    def faulty(pipeline, frame):
        camera = next((name for name, c in daemon.cameras.items() if c.analyser.pipeline is pipeline), None)
        if camera == "hangs":
            cured.wait()
        if camera == "raises" and not cured.is_set():
            raise ZeroDivisionError("on purpose")
        return process(pipeline, frame)

    monkeypatch.setattr(Pipeline, "track", faulty)
    config = configure({"raises": {}, "hangs": {}, "healthy": {}}, metrics={"listen": "127.0.0.1:0"})
    daemon = Daemon(config)
    with daemon, Recorder(daemon.addresses) as heard:
        assert "on purpose" in heard.wait("status", "raises", lambda s: s.reason == "analysis_failed")[1].detail
        heard.wait("status", "hangs", lambda status: status.reason == "analysis_stalled")
        heard.wait_for_frames("healthy", 40)
        assert fetch(daemon, "/healthz") == (200, "ok\n")
        with monkeypatch.context() as sooner:
            sooner.setattr("trackswitch.daemon.daemon.HUNG_S", 2.0)
            assert fetch(daemon, "/healthz") == (503, "the analysis of hangs has hung\n")
        cured.set()
        for camera in ("raises", "hangs"):
            heard.wait("status", camera, lambda status: status.state == "live", time.monotonic())
    assert sum(bool(record.exc_info) for record in caplog.records) == 1


def test_overload_lowers_every_rate_alike_and_builds_no_backlog(configure, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0})
    process, cost = Pipeline.track, [0.04]
    monkeypatch.setattr(Pipeline, "track", lambda *given, **_: time.sleep(cost[0]) or process(*given))
    cameras = {f"cam{number}": {} for number in range(4)}  # 80 frames a second, and time for 25
    with Daemon(configure(cameras)) as daemon, Recorder(daemon.addresses) as heard:
        for camera in cameras:
            heard.wait("status", camera, lambda s: (s.state, s.reason) == ("live", "overloaded") and s.dropped)
        began = time.monotonic()
        heard.wait_for_frames("cam0", 25)
        counts = [len(heard.of("tracks", camera, began)) for camera in cameras]
        latencies = [status.latency_ms for status in heard.of("status", after=began)]
        print(f"frames {counts}, latency {min(latencies)} to {max(latencies)} ms")
        assert max(counts) - min(counts) <= 4
        assert max(latencies) < 1000
        cost[0] = 0
        heard.wait("status", "cam0", lambda status: status.reason is None, time.monotonic())


def test_suspect_frames_start_no_track_and_teach_no_background(configure, monkeypatch):
    damaged = threading.Event()
    monkeypatch.setattr(
        "trackswitch.daemon.reader.play",
        lambda *given: (picture._replace(suspect=damaged.is_set()) for picture in play(*given)),
    )
    with Daemon(configure({"door": {}})) as daemon, Recorder(daemon.addresses) as heard:
        scene = lambda: daemon.cameras["door"].analyser.pipeline.scene  # noqa: E731
        heard.wait("tracks", where=lambda message: message.tracks)
        damaged.set()
        first = heard.wait("tracks", where=lambda message: message.suspect)[1]
        before = scene().background.copy()
        assert not heard.wait_for_frames("door", 60)[1].reliable  # in which both objects come in again
        assert np.array_equal(scene().background, before)
        assert not [e for e in heard.of("event") if isinstance(e, TrackStart) and e.frame >= first.frame]
        damaged.clear()
        heard.wait("event", where=lambda event: isinstance(event, TrackStart) and event.frame > first.frame)


def test_the_rate_cap_leaves_frames_out_without_calling_them_dropped(configure):
    with Daemon(configure({"door": {"max_fps": 8}})) as daemon, Recorder(daemon.addresses) as heard:
        heard.wait_for_frames("door", 25)
        tracks, status = heard.of("tracks"), heard.of("status")[-1]
    assert (len(tracks) - 1) / (tracks[-1].pts - tracks[0].pts) == pytest.approx(8, rel=0.15)
    assert status.reason is None
    assert status.dropped <= 3


def test_previews_are_encoded_only_while_someone_looks(configure, monkeypatch):
    encode, encoded = cv2.imencode, []
    monkeypatch.setattr(cv2, "imencode", lambda *given: encoded.append(1) or encode(*given))
    cameras = {"door": {"preview_fps": 20, "preview_width": 80}, "private": {"preview_fps": 0}}
    with Daemon(configure(cameras, preview=[{"bind": ANY_PORT}])) as daemon, Recorder(daemon.addresses) as heard:

        def quiet():
            before = len(encoded)
            heard.wait_for_frames("door", 10)
            return len(encoded) == before

        assert quiet()
        with Subscriber(daemon.preview_addresses) as viewer:
            received = [viewer.receive_raw(60) for _ in range(5)]
        wait_until(quiet, "the encoding to stop")
    assert {topic for topic, _, _ in received} == {b"preview/box/door/"}
    _, header, jpeg = received[-1]
    assert json.loads(header).items() >= {"kind": "preview", "camera": "door", "width": 160}.items()
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).shape == (60, 80, 3)


def test_losing_a_camera_ends_its_tracks_and_raises_an_alarm_but_the_daemon_is_healthy(configure):
    with WebCamera() as web:
        zones = {"all": {"points": [[0, 0], [1, 0], [1, 1], [0, 1]]}}
        door = {"source": web.url + "/mjpeg", "zones": zones, "alarms": {"SignalLoss": {"hold_s": 0.5}}}
        config = configure({"door": door}, metrics={"listen": "127.0.0.1:0"})
        with Daemon(config) as daemon, Recorder(daemon.addresses) as heard:
            heard.wait("status", "door", lambda status: status.zones.get("all"))
            web.closed.set()
            status = heard.wait("status", "door", lambda s: "SignalLoss" in [alarm.name for alarm in s.alarms])[1]
            assert (status.state, status.zones, status.fps) == ("lost", {"all": 0}, 0)
            events = heard.of("event")
            assert fetch(daemon, "/healthz") == (200, "ok\n")
            families = text_string_to_metric_families(fetch(daemon, "/metrics")[1])
    started, ended = ({e.id for e in events if isinstance(e, kind)} for kind in (TrackStart, TrackEnd))
    assert started <= ended
    assert [e.action for e in events if isinstance(e, ZoneEvent)][-1] == "leave"
    values = {sample.name: sample.value for family in families for sample in family.samples}
    assert (values["trackswitch_camera_up"], values["trackswitch_alarm_active"]) == (0, 1)
    assert values["trackswitch_frames_analysed_total"] > 0
    assert values["process_resident_memory_bytes"] > 0


def test_totals_outlive_the_daemon_and_accept_reaches_it(configure):
    config = configure({"door": {"lines": {"middle": {"points": [[0.5, 0], [0.5, 1]]}}}})
    threads = set(threading.enumerate())
    with Daemon(config) as daemon, Recorder(daemon.addresses) as heard:
        heard.wait("event", "door", lambda event: isinstance(event, LineEvent))
        request_accept("door", [config.state])
        with pytest.raises(TrackswitchError, match="no camera named yard"):
            request_accept("yard", [config.state])
    counted = daemon.cameras["door"].status.lines
    wait_until(lambda: set(threading.enumerate()) <= threads, "its threads to end")
    with Daemon(config) as again:
        assert again.cameras["door"].status.lines == counted
    assert sum(counted["middle"].totals.values()) >= 1


def test_changes_of_state_are_stored_and_a_damaged_history_is_named(configure, tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state/history.sqlite").write_bytes(b"damaged " * 1000)
    config = configure({"door": {}}, metrics={"listen": "127.0.0.1:0"})
    with Daemon(config) as daemon, Recorder(daemon.addresses, resume={}) as heard:
        heard.wait("host", where=lambda host: "damaged" in (host.history or ""))
        heard.wait("event", where=lambda event: getattr(event, "state", "") == "live")
        assert {"trackswitch_history_up 1.0", "trackswitch_history_damaged 1.0"} < {
            *fetch(daemon, "/metrics")[1].split("\n")
        }
    with Daemon(config) as daemon, Recorder(daemon.addresses, resume={}) as heard:
        heard.wait("event", where=lambda event: getattr(event, "reason", "") == "stopped")
    states = [event.state for event in heard.of("event") if hasattr(event, "state")]
    assert (states[:2], states[states.index("ended") - 1]) == (["connecting", "live"], "live")
