"""Cameras that give stills, are busy or mute, keep bad time or rarely send a key frame, and bugs of our own."""

import contextlib
import itertools
import socket
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from support.clips import write_clip
from support.daemons import CHEAP
from support.rtsp import MediaServer, wait_until
from support.web_camera import WebCamera
from trackswitch.config import parse
from trackswitch.config.address import parse_address
from trackswitch.config.reading import Reading
from trackswitch.daemon.check import check
from trackswitch.daemon.continuity import MAX_READERS, Continuity
from trackswitch.daemon.reader import LIVE, Reader
from trackswitch.errors import TrackswitchError
from trackswitch.source.clock import CameraClock
from trackswitch.source.live import LiveSource
from trackswitch.source.picture import SourceError
from trackswitch.source.ring import Ring


def config(source, **settings):
    return parse({"cameras": {"a": CHEAP | {"source": source} | settings}})


@contextlib.contextmanager
def reading(source, continuity=None, **settings):
    reader = Reader(
        "a", config(source, **settings).cameras["a"], continuity or Continuity(), Ring(), time.time, lambda: None
    )
    reader.thread.start()
    try:
        yield reader
    finally:
        reader.stop()


def test_a_snapshot_url_is_asked_again_and_may_miss_a_turn():
    with WebCamera() as web:
        pictures = LiveSource(parse_address(web.url + "/still.jpg", Path()), Reading(max_fps=50)).pictures()
        assert [picture.stamp for picture in itertools.islice(pictures, 3)] == [None] * 3
        web.refusals = [503]
        assert next(pictures).decoded.width == 160
        web.password = "changed"
        with pytest.raises(SourceError, match="refused the user name"):
            next(pictures)


def test_a_snapshot_url_that_keeps_failing_is_lost():
    with WebCamera() as web, reading(web.url + "/still.jpg", timeout_s=1) as reader:
        wait_until(lambda: reader.condition is LIVE, "a picture")
        web.refusals = [404] * 1000
        wait_until(lambda: reader.condition.reason == "not_found", "the loss")


@pytest.mark.parametrize("status", [429, 453, 503])
def test_a_busy_camera_is_called_busy(status):
    with WebCamera() as web:
        web.refusals = [status] * 10
        report = check(config(web.url + "/mjpeg"), False, None)["a"]
    assert report["reason"] == "busy"
    assert str(status) in report["detail"]


def test_a_rare_key_frame_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr("trackswitch.source.live.DAMAGE_S", 1.0)
    clip, continuity = write_clip(tmp_path / "a.mp4", frames=60, g=60, sc_threshold=0), Continuity()
    with MediaServer(tmp_path) as server:
        url = server.publish("a", clip)
        time.sleep(1)
        with reading(url, continuity, timeout_s=1.5) as reader:
            wait_until(lambda: reader.condition is LIVE, "the key frame")
    assert continuity.failures == 0


@pytest.mark.parametrize("rate", [0.5, 0.9, 1.1, 2, 90])
def test_a_wrong_clock_is_brought_to_real_seconds(rate):
    random, clock = np.random.default_rng(0), CameraClock()
    times = [clock.correct(50 + index / 10 * rate, index / 10 + random.uniform(0, 0.03)) for index in range(600)]
    assert np.diff(times[80:]) == pytest.approx(0.1, rel=0.03)


@pytest.mark.parametrize("seed", range(10))
def test_a_sound_clock_is_left_alone_by_jitter_bursts_stalls_and_jumps(seed):
    random, clock, now = np.random.default_rng(seed), CameraClock(), 0.0
    burst_s = random.choice([0.1, 0.5, 2.0])
    for taken in np.arange(1200) / 10:
        sent = max(np.ceil(taken / burst_s) * burst_s, 3, 43 if taken > 40 else 0)
        now, stamp = max(now, sent + random.uniform(0, 0.06)), taken + 3600 * (taken > 70) - 5000 * (taken > 90)
        assert clock.correct(stamp, now) == stamp


def test_the_reader_corrects_a_slow_clock(monkeypatch):
    monkeypatch.setattr("trackswitch.source.clock.STEP_S", 0.35)
    monkeypatch.setattr("trackswitch.source.live._seconds", lambda pts, tick: pts and pts * tick / 2)
    placed, continuity = [], Continuity()
    place = continuity.place
    continuity.place = lambda picture, now: placed.append(result := place(picture, now)) or result
    with WebCamera() as web, reading(web.url + "/flv", continuity):
        wait_until(lambda: len(placed) > 50, "five seconds of frames")
    assert np.median(np.diff([pts for _, pts in placed[40:]])) == pytest.approx(0.1, rel=0.2)


@pytest.mark.parametrize("new_address", [False, True])
def test_reloads_while_a_camera_is_mute_leave_few_threads(new_address):
    continuity, readers = Continuity(), []
    with socket.create_server(("127.0.0.1", 0), backlog=100) as mute, WebCamera() as web:
        for index in range(30):
            url = f"rtsp://127.0.0.1:{mute.getsockname()[1]}/{index * new_address}"
            with reading(url, continuity, timeout_s=60) as reader:
                readers.append(reader.thread)
                time.sleep(0.02)
        wait_until(lambda: sum(map(threading.Thread.is_alive, readers)) <= MAX_READERS, "the readers to end", 10)
        if new_address:
            mute.close()
        with reading(web.url + "/mjpeg", continuity) as reader:
            wait_until(lambda: reader.condition is LIVE, "the corrected address", 20)


def test_a_misspelt_ffmpeg_option_is_refused_by_name():
    with pytest.raises(TrackswitchError, match=r"cameras\.a\.ffmpeg: .*'videosize': did you mean 'video_size'"):
        config("/dev/video0", ffmpeg={"videosize": "640x480"})
    real = {"video_size": "640x480", "user_agent": "a", "rtsp_transport": "tcp", "probesize": 32, "timeout": 9}
    assert config("/dev/video0", ffmpeg=real).cameras["a"].reading.ffmpeg == real


def test_a_bug_of_ours_is_not_blamed_on_the_camera(monkeypatch, caplog):
    password, continuity = "QQ" + " /QQ", Continuity()

    def faulty(url, *_, **__):
        raise TypeError(f"cannot take {url}") from KeyError(password)

    monkeypatch.setattr("av.open", faulty)
    with reading("rtsp://127.0.0.1:1/a", continuity, username="me", password=password) as reader:
        wait_until(lambda: continuity.failures > 1, "two attempts")
    report = check(config("rtsp://127.0.0.1:1/a", username="me", password=password), False, None)["a"]
    assert reader.condition.reason == report["reason"] == "internal_error"
    assert "trackswitch itself failed with TypeError" in report["detail"]
    assert caplog.text.count("in faulty") == 2, "once for the reader, and once for check"
    assert "QQ" not in caplog.text
