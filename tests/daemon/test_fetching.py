"""A daemon whose named detector is not on the box."""

import contextlib
from pathlib import Path

import pytest

from support.daemons import Recorder
from support.detectors import yolov8, yolox
from support.tracking import two_walkers
from trackswitch import TrackswitchError, config
from trackswitch.daemon import Daemon
from trackswitch_models.catalogue import published

ON_HUB, HUB_PATH = "hf://acme/yard/model.onnx", "/acme/yard/resolve/main/model.onnx"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return str(two_walkers().write_video(tmp_path_factory.mktemp("clip") / "walk.mp4"))


@contextlib.contextmanager
def running(folder, clip, **cameras):
    tables = {
        "state": "state",
        "publish": [{"bind": "tcp://127.0.0.1:0"}],
        "defaults": {"source": clip, "loop": True, "detector": ON_HUB},
        "cameras": cameras,
    }
    with Daemon(config.parse(tables, folder)) as daemon, Recorder(daemon.addresses[0]) as heard:
        yield daemon, heard


def says(words):
    return lambda status: status.reason == "detector_missing" and words in status.detail


def test_it_tracks_with_what_it_has_and_takes_up_the_detector_when_it_arrives(site, clip, tmp_path):
    with running(tmp_path, clip, a={}, b={"tracker": "detector"}, c={"tracker": "cc"}) as (daemon, heard):
        for camera in "ab":
            assert heard.wait("status", camera, says("HTTP 404"))[1].state == "live"
            heard.wait("tracks", camera, lambda message: message.tracks)
        assert not any(status.reason == "detector_missing" for status in heard.of("status", "c"))
        readers = [camera.reader for camera in daemon.cameras.values()]

        site.gate.clear()
        site.pages[HUB_PATH] = Path(yolox(tmp_path / "made.onnx")).read_bytes()
        heard.wait("status", "a", says("being fetched: 50%"))
        requests = len(site.asked)
        site.gate.set()
        arrived, _ = heard.wait("tracks", "b", lambda message: message.tracker == "detector")
        heard.wait("quality", "a", lambda message: "detector" in message.predicted)
        heard.wait("status", "a", lambda status: status.reason != "detector_missing", arrived)
        assert (len(site.asked), [camera.reader for camera in daemon.cameras.values()]) == (requests, readers)


def test_a_camera_of_other_classes_reports_none_meanwhile_and_a_copied_file_counts(site, clip, tmp_path):
    zone = {"points": [[0, 0], [1, 0], [1, 1]], "classes": ["FORKLIFT"]}
    cameras = {"yard": {"classes": ["forklift"], "zones": {"bay": zone}}, "typo": {"classes": ["forklfit"]}, "any": {}}
    with running(tmp_path, clip, **cameras) as (daemon, heard):
        heard.wait("tracks", "any", lambda message: message.tracks and message.reliable)
        heard.wait_for_frames("yard", 10)
        assert not any(message.tracks or message.reliable for message in heard.of("tracks", "yard"))

        place = tmp_path / "models" / published(ON_HUB).file
        place.parent.mkdir(parents=True, exist_ok=True)
        Path(yolov8(tmp_path / "own.onnx", 2, 1, ["pallet", "forklift"])).replace(place)
        heard.wait("tracks", "yard", lambda message: "detector" in message.tracker)
        assert daemon.cameras["yard"].config.monitoring.zones["bay"].classes == ("forklift",)
        assert heard.wait("status", "typo", says("did you mean 'forklift'"))[1].state == "live"


def test_a_class_that_a_named_detector_lacks_is_refused_before_it_arrives(site, clip, tmp_path):
    camera = {"detector": "yolox-nano", "classes": ["persn"]}
    with pytest.raises(TrackswitchError, match="did you mean 'person'"), running(tmp_path, clip, a=camera):
        pass
    assert not site.asked
