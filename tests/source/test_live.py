import itertools
import traceback
from pathlib import Path

import av
import numpy as np
import pytest

from support.rtsp import free_port
from support.web_camera import WebCamera
from trackswitch.config.address import parse_address
from trackswitch.config.reading import Reading
from trackswitch.errors import TrackswitchError
from trackswitch.source.backlog import Backlog
from trackswitch.source.hardware import accelerator
from trackswitch.source.live import LiveSource
from trackswitch.source.picture import Picture, SourceError
from trackswitch.source.ring import SLOTS, Ring
from trackswitch.source.timeline import Timeline


def failure(url):
    with pytest.raises(SourceError) as raised:
        next(LiveSource(parse_address(url, Path()), Reading(timeout_s=30)).pictures())
    return raised.value


def test_no_traceback_of_a_failure_holds_the_password():
    secret = "QQ" * 2
    error = failure(f"rtsp://me:{secret}@127.0.0.1:{free_port()}/a")
    assert (error.reason, error.__context__) == ("refused", None)
    assert secret not in "".join(traceback.format_exception(error))


def test_a_web_page_and_a_missing_device_are_named():
    assert failure("/dev/v4l/by-id/no-such-camera").reason == "not_found"
    with WebCamera() as web:
        assert failure(web.url + "/page").reason == "no_video"
        assert failure(web.url + "/nothing").reason == "not_found"


def test_a_live_picture_above_8k_is_refused():
    with WebCamera(size=(8200, 4400)) as web:
        error = failure(web.url + "/mjpeg")
    assert error.reason == "bad_size"
    assert "8200x4400, above the limit of 8K" in str(error)


def test_an_unavailable_hardware_decoder_is_a_clear_error():
    with pytest.raises(TrackswitchError, match="no hardware decoder 'abacus'"):
        accelerator("abacus")
    with pytest.raises(TrackswitchError, match="hardware decoder"):
        accelerator("cuda:99")


@pytest.mark.parametrize("name", ["qsv", "drm", "abacus"])
def test_a_decoder_that_the_wheel_cannot_use_is_not_offered(name):
    with pytest.raises(TrackswitchError, match=f"this build of PyAV has no hardware decoder '{name}'") as refusal:
        accelerator(name)
    assert not {"qsv", "drm"} & set(str(refusal.value).partition("it has ")[2].split(", "))


@pytest.mark.parametrize("seed", range(20))
def test_the_timeline_keeps_real_time_whatever_the_stamps_do(seed):
    random, timeline, stamp, times = np.random.default_rng(seed), Timeline(2.0), 0.0, []
    for _ in range(1000):
        stamp += random.choice([0.1, 0, -5, 3600, -0.3], p=[0.9, 0.04, 0.02, 0.02, 0.02])
        times.append(timeline.place(None if random.random() < 0.02 else stamp, 0.1))
    assert np.diff(times).min() > 0
    assert times[-1] == pytest.approx(100, rel=0.02)


def test_after_a_small_step_back_the_stamps_are_followed_again():
    timeline, arrivals = Timeline(2.0), itertools.cycle([0.01, 0.19])
    times = [timeline.place(index / 10 - 0.5 * (index > 10), next(arrivals)) for index in range(30)]
    assert np.diff(times[15:]) == pytest.approx(0.1)


def drain(ring):
    numbers = []
    while ring.in_use:
        with ring.take() as slot:
            numbers.append(slot.frame.number)
    return numbers


def test_the_ring_passes_a_burst_and_jumps_a_backlog(monkeypatch):
    monkeypatch.setattr("trackswitch.source.ring.STALE_S", 1000)
    ring, numbers, picture = Ring(), itertools.count(1), Picture(av.VideoFrame(32, 32, "yuv420p"))

    def put(frames):
        for _ in range(frames):
            ring.put(picture.to_frame(next(numbers), 0))

    put(3)
    assert (drain(ring), ring.dropped) == ([1, 2, 3], 0)
    put(1)
    with ring.take() as held:
        put(3 * SLOTS)
        assert held.frame.number == 4, "a frame in use is never overwritten"
    assert (drain(ring), ring.dropped) == ([4 + 3 * SLOTS], 3 * SLOTS - 1)
    put(2)
    monkeypatch.setattr("trackswitch.source.ring.STALE_S", -1)
    assert drain(ring) == [6 + 3 * SLOTS]


def read_for_a_minute(decode_s, clock_rate=1.0, timed=True):
    """A camera at 10 frames a second. Gives the frames that were decoded and the worst lag."""
    backlog, now, decoded, worst = Backlog(), 0.0, [], 0.0
    for index in range(600):
        waited = max(index / 10 - now, 0) + 0.0001
        now += waited
        if not backlog.skips(index % 10 == 0, 5 + index / 10 * clock_rate if timed else None, now, waited):
            now += decode_s
            decoded.append(index)
            worst = max(worst, now - index / 10)
    return decoded, worst


@pytest.mark.parametrize("timed", [True, False])
def test_a_reader_that_cannot_keep_up_skips_to_key_frames(timed):
    decoded, worst = read_for_a_minute(decode_s=0.2, timed=timed)
    assert worst < 4
    assert len(decoded) > 150
    assert all(b == a + 1 or b % 10 == 0 for a, b in itertools.pairwise(decoded))


@pytest.mark.parametrize(("decode_s", "clock_rate"), [(0.01, 0.5), (0.01, 0), (0.01, -1), (0.08, 1)])
def test_one_that_can_skips_nothing_even_with_a_bad_clock(decode_s, clock_rate):
    assert len(read_for_a_minute(decode_s, clock_rate)[0]) == 600
