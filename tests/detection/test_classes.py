"""A class that no track can have is refused, since it would be counted as 0 for ever."""

import json
import subprocess
import sys

import pytest

from support.clips import write_clip
from support.daemons import to_toml
from support.detectors import yolov8, yolox
from support.tracking import ids, track, two_walkers
from trackswitch import Pipeline, Tracking, TrackswitchError
from trackswitch.config import parse
from trackswitch.daemon import Daemon
from trackswitch.daemon.continuity import Continuity
from trackswitch.daemon.preflight import prepare

POINTS = {"zones": [[0, 0], [1, 0], [1, 1], [0, 1]], "lines": [[0.5, 0], [0.5, 1]]}


def shape(kind, *classes):
    return {kind: {"gate": {"points": POINTS[kind], "classes": list(classes)}}}


def prepared(camera):
    config = parse({"cameras": {"yard": {"source": "rtsp://127.0.0.1/unused"} | camera}}).cameras["yard"]
    prepare("yard", config, Continuity()).close()
    return config


@pytest.mark.parametrize("place", ["camera", "zones", "lines"])
@pytest.mark.parametrize(
    ("word", "hint"),
    [("people", "'person'"), ("Persn", "'person'"), ("car", "'vehicle'"), ("Trucks", "'vehicle'"), ("dog", "one of")],
)
def test_an_unknown_class_is_refused_with_the_nearest(place, word, hint):
    with pytest.raises(TrackswitchError, match=f"yard: .*classes has '{word}'.*{hint}"):
        prepared({"classes": ["object", word]} if place == "camera" else shape(place, "person", word))


@pytest.mark.parametrize("camera", [{"tracker": "cc"}, {"profile": "paper"}])
def test_blobs_have_no_people(camera):
    with pytest.raises(TrackswitchError, match=r"lines\.gate\.classes has 'person'.*object"):
        prepared(camera | shape("lines", "person"))


def test_a_class_that_the_camera_filters_out_is_refused(tmp_path):
    coco = {"detector": yolox(tmp_path / "coco.onnx")}
    for camera, word in ({"classes": ["person"]}, "vehicle"), (coco, "car"), (coco, "dog"):
        with pytest.raises(TrackswitchError, match=f"'{word}'.*the camera's own `classes`"):
            prepared(camera | shape("zones", word))
    cars = prepared(coco | {"classes": ["CAR"]} | shape("zones", "Car"))
    assert cars.monitoring.zones["gate"].classes == ("car",)


def test_letter_case_does_not_matter(tmp_path):
    assert len(ids(track(two_walkers(4), classes=("PERSON",)))) == 2
    own = yolov8(tmp_path / "own.onnx", 2, 1, ["Pallet", "ForkLift"])
    assert Pipeline(Tracking(detector=own, classes=("forklift",))).labels.reported == {"ForkLift"}
    assert prepared({"detector": own} | shape("lines", "pallet")).monitoring.lines["gate"].classes == ("Pallet",)


def test_track_counts_what_was_meant_and_the_commands_refuse_a_typo(tmp_path):
    clip, config, messages = write_clip(tmp_path / "clip.mp4"), tmp_path / "config.toml", tmp_path / "messages.jsonl"
    tracking = "track", clip, "--out", tmp_path / "out.txt", "--camera", "yard", "--messages", messages

    def run(word, *words):
        camera = {"source": str(clip), "tracker": "cc"} | shape("zones", word)
        config.write_text(to_toml({"state": "state", "cameras": {"yard": camera}}))
        command = [sys.executable, "-m", "trackswitch", *words, "--config", config]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert run("Object", *tracking).returncode == 0
    assert any(json.loads(line).get("name") == "gate" for line in messages.read_text().splitlines())
    for words in tracking, ("check", "--offline"), ("run",):
        done = run("objects", *words)
        assert (done.returncode, "did you mean 'object'?" in done.stderr) == (2, True)


def test_a_reload_with_a_typo_changes_nothing(tmp_path, caplog):
    def config(word):
        camera = {"source": str(tmp_path / "clip.mp4"), "loop": True, "tracker": "cc"} | shape("lines", word)
        return parse({"state": "state", "publish": [{"bind": "tcp://127.0.0.1:0"}], "cameras": {"a": camera}}, tmp_path)

    write_clip(tmp_path / "clip.mp4")
    with Daemon(config("object")) as daemon:
        assert not daemon.reload(lambda: config("objet"))
        assert daemon.reload(lambda: config("OBJECT"))
        assert daemon.cameras["a"].config.monitoring.lines["gate"].classes == ("object",)
    assert "did you mean 'object'?" in caplog.text
