"""`run`, `watch` and `check`, as a user calls them."""

import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import jsonschema
import pytest

from support.clips import picture, write_clip
from support.daemons import CHEAP, DaemonProcess, Recorder
from support.rtsp import MediaServer, free_port, need, wait_until
from support.web_camera import WebCamera
from trackswitch.messages.schema import schema

PASSWORD, WRONG = "hunter2@#!$", "s3cr3t/#@x y"
SECRETS = ("hunter2", "s3cr3t")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "clip.mp4")


def test_real_footage_over_rtsp_reaches_a_subscriber(footage, tmp_path):
    need("ffmpeg")
    source, excerpt = footage / "test/PETS09-S2L1/video.mp4", tmp_path / "excerpt.mp4"
    encoding = ["-frames:v", "70", "-c:v", "libx264", "-preset", "veryfast", "-bf", "0", "-g", "7", "-threads", "1"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *encoding, excerpt], check=True)
    with (
        MediaServer(tmp_path) as server,
        DaemonProcess(tmp_path, server.publish("pets", excerpt)) as daemon,
        Recorder(daemon.endpoint) as heard,
    ):
        daemon.wait_until_ready()
        heard.wait("tracks", "cam1", lambda message: message.frame >= 100)
        tracks, quality = heard.of("tracks"), heard.of("quality")
    served = round(tracks[-1].pts * 7) + 1  # by the stream's own clock, at 7 frames a second
    print(f"tracks for {len(tracks)} of {served} frames")
    assert len(tracks) >= 0.95 * served
    assert sum(bool(message.tracks) for message in tracks) > len(tracks) / 2
    assert (tracks[-1].width, tracks[-1].height) == (768, 576)
    assert len(quality) >= 5 * (tracks[-1].pts - 1)
    assert all(0 <= quality[-1].predicted[name] <= 1 for name in ("cc", "ms", "pf"))


def test_a_file_plays_at_its_own_pace_and_watch_prints_it(clip, tmp_path):
    images = tmp_path / "images"
    images.mkdir()
    for index in range(30):
        cv2.imwrite(str(images / f"{index}.png"), picture(index, (99, 77)))
    with DaemonProcess(tmp_path, f"door={clip}", images, "--loop", "--tracker", "cc") as daemon:
        watch = [sys.executable, "-m", "trackswitch", "watch", daemon.endpoint]
        with (
            subprocess.Popen([*watch, "--camera", "door", "--kind", "tracks"], stdout=subprocess.PIPE) as door,
            subprocess.Popen(watch, stdout=subprocess.PIPE) as everything,
        ):
            try:
                daemon.wait_until_ready()
                tracks = [json.loads(door.stdout.readline()) for _ in range(50)]
                bodies = [json.loads(everything.stdout.readline()) for _ in range(200)]
            finally:
                door.kill()
                everything.kill()
    assert {(t["kind"], t["camera"], t["tracker"]) for t in tracks} == {("tracks", "door", "cc")}
    assert tracks[-1]["pts"] - tracks[0]["pts"] == pytest.approx((tracks[-1]["frame"] - tracks[0]["frame"]) / 10)
    assert tracks[-1]["time"] - tracks[0]["time"] > 4
    assert {body["kind"] for body in bodies} == {"tracks", "quality", "status", "event", "host"}
    assert {body["camera"] for body in bodies} == {"door", "cam1", None}
    validator = jsonschema.Draft202012Validator(schema())
    for body in {(body["kind"], body.get("type")): body for body in bodies}.values():
        validator.validate(body)
        assert not validator.is_valid(body | {"seq": "1"})


def test_it_ends_with_its_files_and_says_if_one_was_cut_short(tmp_path):
    whole = write_clip(tmp_path / "whole.mp4", frames=30, rate=20, muxer={"movflags": "faststart"})
    with DaemonProcess(tmp_path, whole, "--tracker", "cc") as daemon, Recorder(daemon.endpoint) as heard:
        assert daemon.wait_until_ready().process.wait(60) == 0
        assert heard.wait("status", "cam1", lambda status: status.state == "ended")[1].reason is None
        assert heard.of("tracks")[-1].frame == 30
    whole.write_bytes(whole.read_bytes()[:-1500])
    with DaemonProcess(tmp_path, whole, "--tracker", "cc") as daemon:
        assert daemon.process.wait(60) == 2
        assert "whole.mp4: the file is truncated" in daemon.output


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["gone.mp4"], "gone.mp4: No such file"),
        (["notes.txt"], "notes.txt: not a video"),
        (["CLIP", "--publish", "BUSY"], "the port is already in use"),
        (["CLIP", "--selector", "."], "no card.json"),
        (["CLIP", "--detector", "notes.txt"], "notes.txt"),
        (["huge.y4m"], "above the limit of 8K"),
        (["admin:s3cr3t@127.0.0.1/stream"], "neither a file nor a URL"),
        (["CLIP", "--tracker", "rtsp://admin:s3cr3t@127.0.0.1/"], "no tracker"),
        ([], "there is no camera"),
    ],
)
def test_a_mistake_is_one_line(cli, clip, tmp_path, words, cause):
    (tmp_path / "notes.txt").write_text("Not a video.\n" * 100)
    (tmp_path / "huge.y4m").write_text("YUV4MPEG2 W10000 H8000 F25:1 C420\nFRAME\n")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        meanings = {"CLIP": clip, "BUSY": f"tcp://127.0.0.1:{busy.getsockname()[1]}"}
        endpoint = [] if "BUSY" in words else ["--publish", "tcp://127.0.0.1:0"]
        result = cli("run", *(meanings.get(word, word) for word in words), *endpoint, cwd=tmp_path)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1), result.stderr
    assert cause in result.stderr
    assert "s3cr3t" not in result.stderr


def test_a_wrong_password_or_path_is_named_and_no_password_is_shown(cli, clip, tmp_path):
    with MediaServer(tmp_path, login=("admin", PASSWORD)) as server, WebCamera("hunter2 &/#") as web:
        server.publish("door", clip)
        (tmp_path / "secret.txt").write_text("hunter2 &/#\r\n")
        cameras = {
            "typed": {"source": server.url("door", f"admin:{PASSWORD}")},
            "environment": {"source": server.url("door"), "username": "admin", "password_env": "DOOR_PASSWORD"},
            "file": {"source": web.url + "/mjpeg?password={password}", "password_file": "secret.txt"},
            "password": {"source": server.url("door", f"admin:{WRONG}")},
            "query": {"source": web.url + "/mjpeg?user=admin&password=s3cr3t@x"},
            "path": {"source": server.url("window?pwd=hunter2", f"admin:{PASSWORD}")},
        }
        expected = {"password": "unauthorized", "query": "unauthorized", "path": "not_found"}
        env = {"DOOR_PASSWORD": PASSWORD}
        with (
            DaemonProcess(tmp_path, config={"defaults": CHEAP, "cameras": cameras}, env=env) as daemon,
            Recorder(daemon.wait_until_ready().endpoint) as heard,
        ):
            for camera, reason in expected.items():
                heard.wait("status", camera, lambda status, reason=reason: status.reason == reason)
            for camera in cameras.keys() - expected.keys():
                heard.wait("tracks", camera)
            server.publish("window", clip)
            heard.wait("tracks", "path")
        checked = cli("check", "--config", daemon.config_path, "--json", "--snapshot", tmp_path / "shots", env=env)

    lost = [line.split(" ", 2)[2] for line in daemon.output.splitlines() if "lost" in line]
    assert sorted(line.split(":")[0] for line in lost) == sorted(expected)
    assert sum("refused the user name or password" in line for line in lost) == 2
    assert sum("has no stream at that path" in line for line in lost) == 1
    report = json.loads(checked.stdout)
    assert (checked.returncode, report["ok"], len(checked.stderr.splitlines())) == (2, False, 2)
    assert report["cameras"]["password"]["reason"] == "unauthorized"
    found = report["cameras"]["typed"]
    assert (found["codec"], found["width"], found["height"]) == ("h264", 160, 120)
    assert (found["fps"], found["key_frame_interval_s"]) == pytest.approx((10, 1), rel=0.05)
    assert cv2.imread(found["snapshot"]).shape == (120, 160, 3)
    everything = daemon.output + checked.stdout + checked.stderr + repr(heard.heard)
    assert not any(secret in everything for secret in SECRETS)


def test_check_offline_touches_no_camera(cli, clip):
    result = cli("check", f"rtsp://127.0.0.1:{free_port()}/door", "--offline")
    assert (result.returncode, result.stdout) == (0, "cam1: the settings are valid\n")
    assert cli("check", clip).stdout == "cam1: h264 160x120, 10.0 fps, a key frame every 1 s\n"


def test_it_tells_systemd_and_reloads_on_sighup(clip, tmp_path):
    config = {"defaults": CHEAP | {"loop": True}, "cameras": {"door": {"source": clip}}}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{tmp_path.name}{free_port()}")
        systemd.settimeout(200)
        env = {"NOTIFY_SOCKET": "@" + systemd.getsockname()[1:].decode()}
        with DaemonProcess(tmp_path, config=config, env=env) as daemon, Recorder(daemon.endpoint) as heard:

            def expect(notice):
                wait_until(lambda: systemd.recv(100).decode().startswith(notice), notice, 200)

            expect("READY=1")
            expect("WATCHDOG=1")
            daemon.write_config(config | {"cameras": {"door": {"source": clip, "trackr": "cc"}}})
            daemon.process.send_signal(signal.SIGHUP)
            expect("STATUS=Kept the old config")
            heard.wait("host", where=lambda host: "did you mean 'tracker'" in (host.reload or ""))
            daemon.write_config(config | {"cameras": {"yard": {"source": clip}}})
            daemon.process.send_signal(signal.SIGHUP)
            expect("STATUS=Reloaded")
            heard.wait("tracks", "yard")
            daemon.process.terminate()
            expect("STOPPING=1")
            assert daemon.process.wait(30) == 0


def test_it_imports_nothing_that_it_does_not_need(clip, tmp_path):
    short = write_clip(tmp_path / "short.mp4", frames=5)
    with DaemonProcess(tmp_path, short, env={"PYTHONPROFILEIMPORTTIME": "1"}) as daemon:
        assert daemon.process.wait(200) == 0
    imported = {line.rpartition("|")[2].strip() for line in daemon.output.splitlines()}
    assert "trackswitch.pipeline" in imported
    assert not imported & {"trackswitch.lab", "sklearn", "torch", "matplotlib", "starlette", "prometheus_client"}


def test_the_published_schema_is_current():
    published = Path(__file__).parents[2] / "docs" / "messages.schema.json"
    assert json.loads(published.read_text()) == schema(), "remake it with python -m trackswitch.messages.schema"
