"""Tries the trackswitch in another environment, through its commands alone. Usage: installed.py VENV"""

import contextlib
import json
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

from support.alerts import Mosquitto, Webhook
from support.clips import write_clip
from support.rtsp import MediaServer, free_port, wait_until

VENV = Path(sys.argv[1])
PATIENCE_S = 300
"""The first command compiles the kernels."""
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
ENVIRONMENT |= {"STATE_DIRECTORY": str(VENV / "state"), "PYTHONUNBUFFERED": "1", "no_proxy": "127.0.0.1"}


@contextlib.contextmanager
def running(*words):
    """Gives the process, and a function that waits for a pattern in its output."""
    log = VENV / f"{words[0]}.log"
    with log.open("w") as output:
        command = [VENV / "bin/trackswitch", *words]
        process = subprocess.Popen(command, stdout=output, stderr=output, cwd=VENV, env=ENVIRONMENT)

    def expect(pattern):
        wait_until(lambda: re.search(pattern, log.read_text()) or process.poll() is not None, pattern, PATIENCE_S)
        found = re.search(pattern, log.read_text())
        assert found, f"{words[0]} ended without {pattern}"
        return found

    try:
        yield process, expect
        assert "Traceback" not in log.read_text()
    except BaseException:
        print(f"{VENV.name}, {words[0]}:\n{log.read_text()[-4000:]}", file=sys.stderr)
        raise
    finally:
        process.terminate()
        process.wait(30)


def succeed(*words):
    with running(*words) as (process, _):
        assert process.wait(PATIENCE_S) == 0


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as response:
        return response.read().decode()


def track_a_file(clip):
    succeed("track", clip, "--tracker", "cc", "--out", "rows.txt", "--render", "render.mp4")
    assert len((VENV / "rows.txt").read_text().splitlines()) > 20


def track_a_stream(clip):
    endpoint, metrics = f"tcp://127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
    (VENV / "site.toml").write_text(f"metrics.listen = {json.dumps(metrics)}")
    with (
        MediaServer(VENV) as server,
        running(
            "run", server.publish("a", clip), "--tracker", "cc", "--config", "site.toml", "--publish", endpoint
        ) as (_, run),
        running("watch", endpoint) as (_, watch),
    ):
        run("cam1: live")
        watch('"track_start"')
        assert "trackswitch_camera_up" in fetch(f"http://{metrics}/metrics")


def send_a_test():
    with Mosquitto(VENV) as broker, Webhook() as hook:
        (VENV / "alerts.toml").write_text(f'mqtt.url = "{broker.url}"\nnotify.url = "{hook.url}"')
        succeed("check", "--config", "alerts.toml", "--notify")
        assert hook.titles == ["Test message"]


def see_the_demo():
    with running("demo", "--seconds", str(PATIENCE_S)) as (_, expect):
        page = fetch(expect(r"dashboard is at (\S+)")[1])
        assert "<title>trackswitch" in page


if __name__ == "__main__":
    video = write_clip(VENV / "a.mp4")
    track_a_file(video)
    track_a_stream(video)
    send_a_test()
    see_the_demo()
    print(f"{VENV.name}: tracked a file and a live stream, sent alerts, and served the demo")
