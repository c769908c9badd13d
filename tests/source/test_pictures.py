"""Pictures that are turned, mirrored, squeezed or in other colours come out as a viewer would show them."""

import contextlib
import json
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from support.clips import convert, picture, with_orientation, write_clip
from support.daemons import CHEAP, Recorder, to_toml
from support.rtsp import MediaServer
from support.web_camera import WebCamera
from trackswitch import Pipeline, Tracking
from trackswitch.cli.offline.render import Renderer
from trackswitch.config import parse
from trackswitch.config.address import parse_address
from trackswitch.config.reading import Reading
from trackswitch.daemon import Daemon
from trackswitch.daemon.check import check
from trackswitch.daemon.preview import Previewer
from trackswitch.source.live import LiveSource
from trackswitch.source.recording import Recording


def first_live(url):
    with contextlib.closing(LiveSource(parse_address(url, Path()), Reading(timeout_s=30)).pictures()) as pictures:
        return next(pictures).to_frame(1, 0)


def error(image, expected):
    assert image.shape == expected.shape
    return np.abs(image.astype(int) - expected).mean()


def shown(frame, folder):
    """Its preview, its render and what a detector is given."""
    sent = []
    publisher = SimpleNamespace(wants_preview=lambda _: True, send_preview=lambda *parts: sent.append(parts[2]))
    Previewer("a", Reading(), publisher).offer(frame)
    with contextlib.closing(Pipeline(Tracking(tracker="cc"))) as pipeline:
        with contextlib.closing(Renderer(folder / "render.mp4", 10)) as renderer:
            renderer.add(frame, pipeline.process(frame).tracks, pipeline.monitor)
        detected = pipeline.scene.bgr(frame, pipeline.scene.size, (0, 0, *pipeline.scene.size))
    preview = cv2.imdecode(np.frombuffer(sent[0], np.uint8), cv2.IMREAD_COLOR)
    return preview, next(Recording(folder / "render.mp4").images()), detected


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientations_are_obeyed_as_opencv_obeys_them(tmp_path, orientation):
    with WebCamera() as web:
        web.still = with_orientation(web.still, orientation)
        live = first_live(web.url + "/still.jpg")
    (tmp_path / "1.jpg").write_bytes(web.still)
    upright, recording = cv2.imread(str(tmp_path / "1.jpg")), Recording(tmp_path)
    assert upright.shape[:2] == ((160, 120) if orientation > 4 else (120, 160))
    for image in (live.to_bgr(), next(iter(recording)).to_bgr(), next(recording.images())):
        assert error(image, upright) < 3
    assert error(next(Recording(tmp_path, 90).images()), np.rot90(upright, -1)) < 3


@pytest.mark.parametrize("rotate", [90, 180, 270])
def test_rotate_turns_the_snapshot_clockwise(tmp_path, rotate):
    clip = write_clip(tmp_path / "a.mp4", frames=10)
    with WebCamera() as web:
        cameras = {"file": {"source": str(clip)}, "live": {"source": web.url + "/still.jpg"}}
        reports = check(parse({"defaults": CHEAP | {"rotate": rotate}, "cameras": cameras}), False, tmp_path)
    upright = np.rot90(picture(9), -rotate // 90)
    for report in reports.values():
        assert (report["height"], report["width"]) == upright.shape[:2]
        assert error(cv2.imread(report["snapshot"]), upright) < 4


def test_track_and_run_give_boxes_in_the_upright_picture(tmp_path, cli):
    clip = convert(write_clip(tmp_path / "a.mp4"), tmp_path / "side.mp4", "-vf", "transpose=cclock")
    tables = {"state": str(tmp_path), "cameras": {"a": CHEAP | {"source": str(clip), "rotate": 90, "loop": True}}}
    (tmp_path / "a.toml").write_text(to_toml(tables))
    words = "--out", "rows.txt", "--messages", "m.jsonl", "--config", "a.toml", "--camera", "a"
    assert cli("track", clip, *words, cwd=tmp_path).returncode == 0
    messages = map(json.loads, (tmp_path / "m.jsonl").read_text().splitlines())
    tracks = [track for message in messages for track in message.get("tracks", ())]
    assert np.median([track["velocity"][0] for track in tracks if track["box"][1] < 40]) > 20, (
        "the upper one goes right"
    )
    with (
        Daemon(parse(tables | {"publish": {"bind": "tcp://127.0.0.1:0"}})) as daemon,
        Recorder(daemon.addresses) as heard,
    ):
        message = heard.wait("tracks")[1]
    assert (message.width, message.height) == (160, 120)


@pytest.mark.parametrize(
    ("name", "options"),
    [("b.ts", ["-vf", "setdar=4/3", "-c:v", "libx264"]), ("b.mkv", ["-c", "copy", "-aspect", "4:3"])],
    ids=["said by the codec", "said by the container"],
)
def test_non_square_pixels_are_shown_in_true_proportions(tmp_path, name, options):
    clip = convert(write_clip(tmp_path / "a.mp4", size=(480, 144), frames=10), tmp_path / name, *options)
    frame = next(iter(Recording(clip)))
    assert (frame.width, frame.height) == (480, 144)
    assert [image.shape[1] / image.shape[0] for image in shown(frame, tmp_path)] == pytest.approx([4 / 3] * 3, 0.01)
    assert next(iter(Recording(clip, 90))).display_size == (360, 480)


def test_a_live_stream_states_its_pixels_shape_too(tmp_path):
    source = write_clip(tmp_path / "a.mp4", size=(480, 144))
    clip = convert(source, tmp_path / "b.mp4", "-vf", "setdar=4/3", "-g", "5", "-bf", "0")
    with MediaServer(tmp_path) as server:
        frame = first_live(server.publish("a", clip))
    assert (frame.width, frame.height, frame.display_size) == (480, 144, (480, 360))


@pytest.mark.parametrize(
    ("matrix", "tag", "pixels", "rotate"),
    [
        ("bt709", "bt709", "yuv420p", 0),
        ("bt709", "bt709", "yuv444p", 0),
        ("bt709", "bt709", "yuvj420p", 180),
        ("bt2020", "bt2020nc", "yuv420p10le", 0),
        ("bt601", "smpte170m", "yuv420p", 0),
    ],
)
def test_colours_follow_the_streams_matrix(tmp_path, matrix, tag, pixels, rotate):
    green = np.array([40, 200, 30])
    cv2.imwrite(str(tmp_path / "a.png"), np.full((120, 160, 3), green, np.uint8))
    options = "-vf", f"scale=out_color_matrix={matrix}:flags=accurate_rnd,format={pixels}", "-colorspace", tag
    recording = Recording(convert(tmp_path / "a.png", tmp_path / "a.mp4", *options), rotate)
    for image in (*shown(next(iter(recording)), tmp_path), next(recording.images())):
        assert np.abs(np.median(image, (0, 1)) - green).max() < 7
