import contextlib
import fcntl
import json
import os
import pty
import re
import signal
import socket
import subprocess
import sys
import threading
import urllib.request
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.tampering import trials
from support.daemons import START_S
from support.rtsp import wait_until
from trackswitch.cli import LAB_PACKAGES
from trackswitch.cli.demo import cameras, show
from trackswitch.cli.demo.board import Board
from trackswitch.messages import Track, Tracks

WITHOUT_LAB = f"import sys; sys.modules.update(dict.fromkeys({LAB_PACKAGES})); from trackswitch.cli import main; main()"


@pytest.fixture
def command(tmp_path):
    """Without the lab extra, and with the user's state and temporary folders where the test can see them."""
    with Path(__file__).open() as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)  # two demos that start in one instant can both find the usual port free
        yield {
            "args": [sys.executable, "-c", WITHOUT_LAB, "demo"],
            "env": os.environ | dict.fromkeys(("STATE_DIRECTORY", "XDG_STATE_HOME", "TMPDIR"), str(tmp_path)),
        }
    assert not [path for path in tmp_path.iterdir() if path.is_dir() or path.suffix == ".json"]


def test_with_no_terminal_it_prints_lines_and_ends_by_itself(command):
    command["args"] += ["--seconds", "6"]
    result = subprocess.run(**command, capture_output=True, text=True, timeout=START_S)
    assert result.returncode == 0, result.stderr
    assert "square: clean, tracker" in result.stderr
    assert "\x1b" not in result.stderr + result.stdout
    assert re.search(r"clean +\d+ +[a-z, -]+ +\d\.\d\d +\d\.\d\d", result.stdout), result.stdout


def test_in_a_terminal_it_is_live_serves_the_dashboard_and_ends_tidily_on_ctrl_c(command):
    ours, theirs = pty.openpty()
    command["env"] |= {"TERM": "xterm-256color", "COLUMNS": "100", "LINES": "30"}
    shown = bytearray()

    def read():
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown.extend(chunk)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    with subprocess.Popen(**command, stdout=theirs, stderr=theirs) as demo:
        try:
            os.close(theirs)
            wait_until(lambda: ("▀".encode() in shown and b"(in use)" in shown) or demo.poll(), "the view", START_S)
            address = re.search(rb"http://127\.0\.0\.1:\d+/", shown)[0].decode()
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{address}api/overview") as answer:
                overview = json.load(answer)
            assert (len(overview["tiles"]), "finished" in overview["farewell"]) == (4, True)
            demo.send_signal(signal.SIGINT)
            assert demo.wait(60) == 0
        finally:
            demo.kill()
    reader.join()
    os.close(ours)
    assert b"Measured F" in shown
    assert b"Traceback" not in shown


def test_a_port_that_is_taken_is_passed_over():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert show._free(f"tcp://{address}") == "127.0.0.1:0"
    assert show._free(address) == address


def test_the_truth_scores_one_and_a_miss_lowers_it():
    camera = cameras.cameras()[cameras.MAIN]
    scene, board = camera.scene, Board(camera)
    camera.note_sent(7, 250 + scene.length)
    tracks = [Track(int(id), tuple(box), 1, (0, 0), "person", "moving") for id, *box, _, _ in scene.boxes(250)]
    about = {"camera": cameras.MAIN, "pts": 0, "tracker": "cc", "reliable": True, "width": 480, "height": 360}
    board.hear(Tracks(frame=7, tracks=tracks, **about))
    assert (board.phase, board.measured) == ("dark", 1)
    board.hear(Tracks(frame=7, tracks=[], **about))
    assert board.measured == pytest.approx(2 / 3)


def test_the_back_door_gets_covered():
    camera = cameras.cameras()["back-door"]
    pictures = (cv2.imdecode(np.frombuffer(camera.jpeg(index), np.uint8), 1) for index in range(0, 60, 2))
    events = trials.alarms(trials.measure(pictures, camera.scene.rate / 2))
    assert [(event.name, event.active) for event in events] == [("GlobalSceneChange", True)]
