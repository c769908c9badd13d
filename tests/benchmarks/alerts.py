"""The figures in docs/alerts.md: `PYTHONPATH=tests python -m benchmarks.alerts`."""

import contextlib
import json
import statistics
import tempfile
import time
import urllib.request
from pathlib import Path
from unittest import mock

import cyclopts
import numpy as np

from support import clips
from support.alerts import SECRET, Mosquitto, MqttClient, Webhook, picture_in
from support.daemons import CHEAP, DaemonProcess
from support.rtsp import free_port, wait_until

ALARM = "GlobalSceneChange"


def covered_clip(path, size):
    """Four seconds of the floor, and then twelve of a plain cover."""
    rng, floor = np.random.default_rng(0), clips.picture

    def picture(index, size):
        view = floor(index, size) if index < 40 else np.full((*size[::-1], 3), 120, np.uint8)
        return view + rng.integers(0, 6, (*size[::-1], 1), np.uint8)

    with mock.patch.object(clips, "picture", picture):
        return clips.write_clip(path, size=size, frames=160, preset="ultrafast")


def cover_trial(folder, down_s, size=(640, 480)):
    """A camera is covered. One webhook works, one hangs, and one refuses for `down_s`. Times are from the alarm."""
    clip, metrics = covered_clip(folder / "covered.mp4", size), f"127.0.0.1:{free_port()}"
    with contextlib.ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(folder))
        client = stack.enter_context(MqttClient(broker))
        hung, down, hook = (stack.enter_context(Webhook(status)) for status in (200, 503, 200))
        hung.open.clear()
        config = {
            "host": "box",
            "cameras": {"door": CHEAP | {"source": clip, "snapshots": True, "loop": True}},
            "mqtt": [{"url": broker.url}],
            "notify": [{"url": each.url} for each in (hung, down, hook)],
            "metrics": {"listen": metrics},
        }
        daemon = stack.enter_context(DaemonProcess(folder, config=config, env={"no_proxy": "127.0.0.1"}))
        daemon.wait_until_ready()
        arrived, body = client.wait("trackswitch/box/door/event", ALARM.encode())
        raised, message = json.loads(body)["time"], hook.wait(ALARM)
        assert picture_in(message) in [jpeg for _, jpeg in client.of("trackswitch/box/door/picture")]
        client.wait(f"trackswitch/box/door/alarms/{ALARM}", b"true")
        wait_until(lambda: "cannot notify json-2" in daemon.output, "the refusal")
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{metrics}/metrics") as page:
            series = page.read().decode()
        assert 'trackswitch_destination_up{destination="json-2"} 0' in series
        time.sleep(down_s)
        down.status, back = 200, time.time()
        late = down.wait(ALARM)["at"] - back
        daemon.process.kill()
        client.wait("trackswitch/box/availability", b"offline")
        assert SECRET not in f"{series} {daemon.output} {[payload for _, payload in client.of('#')]}"
        assert "Traceback" not in daemon.output
    return {"mqtt": arrived - raised, "webhook": message["at"] - raised, "after its outage": late}


def main(trials: int = 5, down_s: float = 30):
    results = []
    for _ in range(trials):
        with tempfile.TemporaryDirectory() as folder:
            results.append(cover_trial(Path(folder), down_s))
    for name in results[0]:
        times = [result[name] for result in results]
        print(f"{name}: median {statistics.median(times):.2f} s, longest {max(times):.2f} s")


if __name__ == "__main__":
    cyclopts.run(main)
