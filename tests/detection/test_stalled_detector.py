import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from support.clips import write_clip
from support.daemons import Recorder
from support.detectors import BGR, hanging, yolox
from support.rtsp import wait_until
from trackswitch import Frame, Pipeline, Tracking, TrackswitchError
from trackswitch.config import parse
from trackswitch.daemon import Daemon
from trackswitch.messages import Switch
from trackswitch_models.detector import DetectorModel


def test_status_names_a_hung_detector_and_auto_moves_off_it(tmp_path, monkeypatch):
    monkeypatch.setattr("trackswitch.detection.worker.STALL_S", 1.0)
    monkeypatch.setattr("trackswitch_models.detector.MAX_FREEING_S", 0.1)
    monkeypatch.setattr("trackswitch.selector.switching.FIRST_DECISION_S", 1000)  # so that only the stall can switch
    camera = {"source": str(write_clip(tmp_path / "clip.mp4")), "loop": True, "detector": hanging(tmp_path / "a.onnx")}
    config = parse({"state": "state", "publish": [{"bind": "tcp://127.0.0.1:0"}], "cameras": {"a": camera}}, tmp_path)
    with Daemon(config) as daemon, Recorder(daemon.addresses) as heard:
        _, status = heard.wait("status", "a", lambda s: s.reason == "detector_stalled" and "detector" not in s.tracker)
        assert status.state == "live"
        heard.wait_for_frames("a", 3)
    wait_until(lambda: all(thread.name != "detector" for thread in threading.enumerate()), "the pass to end", 30)


def test_on_its_own_its_tracks_end_and_it_resumes_when_it_answers(tmp_path, monkeypatch):
    monkeypatch.setattr("trackswitch.detection.worker.STALL_S", 0.5)
    detect, answering = DetectorModel.detect, threading.Event()
    monkeypatch.setattr(DetectorModel, "detect", lambda model, bgr: answering.wait() and detect(model, bgr))
    pipeline = Pipeline(Tracking(tracker="detector", detector=yolox(tmp_path / "model.onnx")), live=True)
    analyses, image = [], np.full((256, 256, 3), BGR, np.uint8)

    def tracks():
        analyses.append(pipeline.process(Frame.from_image(image, len(analyses) / 2)))
        time.sleep(0.01)
        return analyses[-1].tracks.tracks

    answering.set()
    wait_until(tracks, "a track", 30)
    answering.clear()
    wait_until(lambda: not tracks() and pipeline.stalled, "the stall", 30)
    answering.set()
    wait_until(lambda: tracks() and not pipeline.stalled, "the recovery", 30)
    pipeline.close()
    assert not any(isinstance(event, Switch) for analysis in analyses for event in analysis.events)


def test_a_model_that_hangs_from_the_start_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("trackswitch_models.detector.MAX_TRIAL_S", 0.2)
    with pytest.raises(TrackswitchError, match="did not answer"):
        DetectorModel(hanging(tmp_path / "model.onnx", always=True))


def test_a_program_exits_while_its_detector_hangs(tmp_path):
    program = f"""
import numpy as np
from trackswitch import Frame, Pipeline, Tracking
from trackswitch_models import detector
detector.MAX_FREEING_S = 0.1
pipeline = Pipeline(Tracking(tracker="detector", detector={hanging(tmp_path / "model.onnx")!r}), live=True)
for step in range(3):
    pipeline.process(Frame.from_image(np.full((96, 128, 3), 99, np.uint8), step / 2))
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=120, check=False).returncode == 0
