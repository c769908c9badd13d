import re
import socket

import numpy as np
import pytest

from support.daemons import CHEAP, DaemonProcess, Recorder
from support.rtsp import wait_until
from trackswitch.errors import TrackswitchError
from trackswitch.lab.simulator import Scene
from trackswitch.messages import Alarm
from trackswitch.store.control import ControlServer, request_accept


def test_daemons_that_share_a_deep_folder_each_answer_for_their_own_cameras(tmp_path):
    folder, accepted = tmp_path / ("deep" * 30), []

    def daemon(own):
        return ControlServer(folder, lambda name: name == own and not accepted.append(name))

    with daemon("a"), daemon("b"):
        request_accept("b", [folder])
        request_accept("a", [folder])
        with pytest.raises(TrackswitchError, match="no camera named c"):
            request_accept("c", [folder])
        assert (folder / "control").stat().st_mode & 0o777 == 0o700
    assert accepted == ["b", "a"]
    assert not list((folder / "control").iterdir())


def test_a_killed_daemons_socket_is_passed_over_and_swept(tmp_path, monkeypatch):
    (tmp_path / "control").mkdir()
    monkeypatch.chdir(tmp_path / "control")
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind("dead.sock")
    with pytest.raises(TrackswitchError, match="no daemon is running"):
        request_accept("a", [tmp_path])
    with ControlServer(tmp_path, lambda name: True):
        assert not (tmp_path / "control/dead.sock").exists()


def test_a_turned_camera_stays_in_alarm_across_a_restart_until_it_is_accepted(tmp_path, cli):
    scene = Scene(size=(160, 120), rate=5, seconds=2)
    usual = scene.write_video(tmp_path / "usual.mp4")
    turned = scene.write_video(tmp_path / "turned.mp4", lambda image, _: np.roll(image, (20, 50), (0, 1)))

    def daemon(video):
        return DaemonProcess(tmp_path, config={"cameras": {"door": {"source": video, "loop": True} | CHEAP}})

    def alarm(active):
        return lambda event: isinstance(event, Alarm) and (event.name, event.active) == ("GlobalSceneChange", active)

    with daemon(usual).wait_until_ready() as first, Recorder(first.endpoint) as heard:
        heard.wait_for_frames("door", 10)
        assert first.terminate()[0] == 0
    with daemon(turned).wait_until_ready() as second, Recorder(second.endpoint) as heard:
        heard.wait("status", "door", lambda status: "GlobalSceneChange" in [a.name for a in status.alarms])
        result = cli("accept", "door", "--state", tmp_path / "state")
        assert result.returncode == 0, result.stderr
        heard.wait("event", "door", alarm(False))
        wait_until(lambda: "GlobalSceneChange cleared" in second.output, "the log line")
        logged = re.findall(r"door: alarm GlobalSceneChange (\w+): \w", second.output)
        assert logged == ["raised", "cleared"]
        result = cli("accept", "gate", "--state", tmp_path / "state")
        assert (result.returncode, result.stderr) == (2, "trackswitch: the daemon has no camera named gate\n")
