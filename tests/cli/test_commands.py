import json
import subprocess
import sys
from collections import Counter

import av
import numpy as np
import pytest

from support.clips import write_clip
from support.daemons import CHEAP
from support.monitoring import monitoring
from support.tracking import two_walkers
from trackswitch import Frame, Recording, Tracking
from trackswitch.cli.offline import overlay
from trackswitch.cli.offline.track import track_recording
from trackswitch.lab.scoring import score
from trackswitch.messages import Switch, wire
from trackswitch.picture.quality import Meter

SCENE = two_walkers(5)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return SCENE.write_video(tmp_path_factory.mktemp("clip") / "a [b] clip.mp4")


def test_track_writes_rows_messages_and_a_video(cli, video, tmp_path):
    out, messages, render, config = (tmp_path / name for name in ("t.txt", "m.jsonl", "r.mp4", "c.toml"))
    config.write_text('[cameras.yard]\nsource = "rtsp://127.0.0.1/x"\nclasses = ["person"]\n')
    done = cli(
        "track", video, "--out", out, "--messages", messages, "--render", render, "--config", config, "--camera", "yard"
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    rows = np.loadtxt(out, delimiter=",")
    assert score(SCENE.truth(), rows).hota > 55
    assert {tuple(row) for row in rows[:, 7:]} == {(1, -1)}
    published = [wire.decode(line) for line in messages.read_bytes().splitlines()]
    counts = Counter(message.kind for message in published if not isinstance(message, Switch))
    assert (counts["tracks"], counts["quality"], counts["status"], counts["event"]) == (50, 25, 6, 4)
    assert ({message.camera for message in published}, published[-1].state) == ({"yard"}, "ended")
    boxes = [track.box for message in published if message.kind == "tracks" for track in message.tracks]
    np.testing.assert_allclose(rows[:, 2:6], np.add(boxes, (1, 1, 0, 0)), atol=0.011)
    with av.open(render) as container:
        assert sum(1 for _ in container.decode(video=0)) == 50


def test_a_render_shows_zones_and_lines_and_their_counts_as_they_change(tmp_path, monkeypatch):
    shapes = monitoring(
        lines={"porte é": {"points": [[0.5, 1], [0.5, 0]]}},
        zones={"hall": {"points": [[0.3, 0], [0.8, 0], [0.8, 1], [0.3, 1]]}},
    )
    captions, caption = set(), overlay.caption
    monkeypatch.setattr(
        overlay, "caption", lambda image, text, *rest: (captions.add(text), caption(image, text, *rest))
    )
    clip, render = Recording(write_clip(tmp_path / "a.mp4", frames=80)), tmp_path / "r.mp4"
    track_recording(clip, Tracking(**CHEAP), shapes, "door", tmp_path / "t.txt", render=render)
    assert {"hall: 0 inside", "hall: 2 inside", "porte é: 0 in, 0 out", "porte é: 1 in, 1 out"} <= captions
    with av.open(render) as container:
        image = next(container.decode(video=0)).to_ndarray(format="bgr24")
    np.testing.assert_allclose([image[400, 320], image[400, 192]], [overlay.LINE, overlay.ZONE], atol=60)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.mp4", "--out", "t.txt"], "missing.mp4"),
        (["t.txt", "--out", "new.txt"], "t.txt"),
        (["clip.mp4", "--out", "clip.mp4"], "also an input"),
        (["clip.mp4", "--out", "nowhere/t.txt"], "no folder nowhere"),
        (["clip.mp4", "--out", "t.txt", "--render", "r.doc"], "--render writes"),
        (["clip.mp4", "--out", "t.txt", "--detector", "clip.mp4"], "not a usable ONNX model"),
        (["clip.mp4", "--out", "t.txt", "--tracker", "rtsp://me:secret@127.0.0.1/"], "no tracker"),
    ],
)
def test_a_mistake_is_one_line_and_loses_nothing(words, cause, cli, video, tmp_path):
    (tmp_path / "t.txt").write_text("earlier results")
    (tmp_path / "clip.mp4").write_bytes(video.read_bytes())
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = cli("track", *words, cwd=tmp_path)
    (line,) = (line for line in done.stderr.splitlines() if "Compiling" not in line)
    assert (done.returncode, cause in line, "secret" in line) == (2, True, False), line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_track_keeps_to_its_cpu_and_still_repeats(cli, video, tmp_path):
    for name in "ab":
        done = cli("track", video, "--out", tmp_path / f"{name}.txt", "--messages", tmp_path / name, "--cpu", 0.001)
        assert done.returncode == 0, done.stderr
    assert (tmp_path / "a.txt").read_text() == (tmp_path / "b.txt").read_text() != ""
    *_, status, _ = (m for m in map(wire.decode, (tmp_path / "a").read_bytes().splitlines()) if m.kind == "status")
    assert (status.tracker, status.cpu_limited, status.hurried > 0) == ("net-coarse", True, True)
    done = cli("track", video, "--out", tmp_path / "c.txt", "--cpu", "nan")
    assert (done.returncode, "cores above 0" in done.stderr) == (2, True)


def test_quality_prints_a_line_for_each_frame(cli, video):
    lines = [json.loads(line) for line in cli("quality", video).stdout.splitlines()]
    assert [line["frame"] for line in lines] == list(range(1, 51))
    assert lines[0]["mssim"] is None
    assert all(0.9 < line["mssim"] <= 1 and line["gap_s"] == pytest.approx(0.1) for line in lines[1:])


def test_full_and_limited_range_measure_alike():
    picture = av.VideoFrame.from_ndarray(SCENE.image(30), "bgr24")
    copies = (
        picture.reformat(format="yuv420p", dst_color_range="MPEG"),
        picture.reformat(format="yuvj420p", dst_color_range="JPEG"),
    )
    assert copies[0].to_ndarray()[:288].std() < 0.9 * copies[1].to_ndarray()[:288].std()
    limited, full, own = (Meter().see(Frame(copy)) for copy in (*copies, picture))
    for name in ("signal_activity", "edge_entropy", "brightness", "contrast"):
        assert getattr(limited, name) == pytest.approx(getattr(full, name), rel=0.02)
        assert getattr(own, name) == pytest.approx(getattr(full, name), rel=0.02)


def test_a_frozen_picture_is_timed():
    meter, image = Meter(), SCENE.image(0)
    assert [meter.see(Frame.from_image(image, t)).frozen_s for t in (0, 1, 2.5)] == [0, 1, 2.5]
    assert meter.see(Frame.from_image(SCENE.image(1), 3)).frozen_s == 0


def test_the_daemon_imports_nothing_of_the_lab():
    code = "import sys, trackswitch.daemon; from trackswitch import Pipeline; Pipeline(); print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "trackswitch.pipeline" in loaded
    assert not loaded & {"trackswitch.lab", "sklearn", "torch", "joblib", "matplotlib"}
