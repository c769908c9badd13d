"""A long run that is no part of the test suite: PYTHONPATH=tests python -m benchmarks.soak [MINUTES]

Eight cameras fail over and over in every way, the config is reloaded, subscribers come and go, and three are stuck.
After a warm-up, memory must grow under 5%, and threads and descriptors must stay level. Memory leaves out
the pages of libraries, as a kernel that drops those while they are idle would hide a leak.
"""

import contextlib
import itertools
import random
import signal
import sys
import tempfile
import threading
import time
import urllib.request
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
import zmq

from support.clips import write_clip
from support.daemons import DaemonProcess
from support.proxy import Proxy
from support.rtsp import MediaServer, free_port
from trackswitch.subscribe import Subscriber

CAMERAS = 8
RATE = 5
FAULT_S = 8
CALM_S = 22


class Site:
    """Camera 0 is left alone. Each of the others has its own proxy."""

    def __init__(self, folder, stack):
        keep = stack.enter_context
        self.server = keep(MediaServer(folder))
        self.clips = [
            write_clip(folder / "a.mp4", "libx264", (320, 240), rate=RATE, crf=12),
            write_clip(folder / "b.mp4", "libx265", (352, 288), rate=RATE, crf=12),
        ]
        for path, clip in zip(("h264", "h265", "changing"), itertools.cycle(self.clips)):
            self.server.publish(path, clip)
        self.proxies = [keep(Proxy(self.server.port)) for _ in range(CAMERAS)]
        paths = ["h264"] * 4 + ["h265"] * 2 + ["changing"] * 2
        self.cameras = {f"cam{n}": {"source": self.proxies[n].url(path)} for n, path in enumerate(paths)}
        self.metrics, self.closed = f"127.0.0.1:{free_port()}", free_port()
        self.endpoint, self.patient, self.preview = (f"tcp://127.0.0.1:{free_port()}" for _ in range(3))
        self.daemon = keep(DaemonProcess(folder, config=self.config(0))).wait_until_ready()

    def config(self, round_):
        return {
            "publish": [{"bind": self.endpoint}, {"bind": self.patient, "heartbeat_s": 600}],
            "preview": [{"bind": self.preview}],
            "metrics": {"listen": self.metrics},
            "defaults": {"lines": {"middle": {"points": [[0.5, 0], [0.5, 1]]}}},
            "cameras": self.cameras | {"cam1": self.cameras["cam1"] | {"min_score": round_ % 2 / 100}},
        }

    def break_things(self, round_, chance):
        for proxy in self.proxies[1:]:
            fault = chance.choice(["reset", "cut", "mute", "silent", "refused", "loss"])
            proxy.mute = fault == "mute"
            proxy.upstream = self.closed if fault == "refused" else self.server.port
            if fault in ("silent", "loss"):
                share = 1 if fault == "silent" else 0.1
                proxy.edit = lambda _, packet, share=share: None if chance.random() < share else packet
            else:
                proxy.cut() if fault == "cut" else proxy.reset()
        self.server.publish("changing", self.clips[round_ % 2])
        self.daemon.write_config(self.config(round_))
        self.daemon.process.send_signal(signal.SIGHUP)

    def mend_things(self):
        for proxy in self.proxies:
            proxy.mute, proxy.upstream, proxy.edit = False, self.server.port, lambda _, packet: packet


def main(minutes):
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        site, chance = Site(Path(folder), stack), random.Random(0)
        context = stack.enter_context(zmq.Context())
        for address in (site.endpoint, site.patient, site.preview):
            stuck = stack.enter_context(context.socket(zmq.SUB))
            stuck.linger, stuck.rcvhwm, stuck.rcvbuf = 0, 10, 4096
            stuck.subscribe("")
            stuck.connect(address)
        subscriber, frames, states = stack.enter_context(Subscriber(site.endpoint)), Counter(), {}

        def listen():
            for message in subscriber:
                frames[message.camera] += message.kind == "tracks"
                if message.kind == "status":
                    states[message.camera] = message

        threading.Thread(target=listen, daemon=True).start()
        process, samples, not_back = psutil.Process(site.daemon.process.pid), [], 0
        for round_ in range(round(minutes * 60 / (FAULT_S + CALM_S))):
            site.break_things(round_ + 1, chance)
            with Subscriber([site.endpoint, site.preview]):
                time.sleep(FAULT_S)
            site.mend_things()
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{site.metrics}/metrics").read()
            time.sleep(CALM_S)
            not_back += sum(status.state != "live" for status in states.values())
            memory = process.memory_info()
            samples.append(((memory.rss - memory.shared) / 1e6, process.num_threads(), process.num_fds()))
            print("round {}: {:.1f} MB, {} threads, {} descriptors".format(round_ + 1, *samples[-1]), flush=True)
        print(f"cam0: {frames['cam0']} frames analysed, {states['cam0'].dropped} dropped")
        print(f"cameras not back after a fault: {not_back} of {len(samples) * (CAMERAS - 1)}")
        print(f"log lines: {len(site.daemon.output.splitlines())}; CPU: {sum(process.cpu_times()[:2]):.0f} s")
        clean = site.daemon.terminate()[0] == 0 and "Traceback" not in site.daemon.output
    return passes(samples) and clean and not not_back


def passes(samples):
    """Compares the end of the first sixth, which is the warm-up, with the end of the run."""
    warm = max(len(samples) // 6, 3)
    before, after = np.median(samples[warm - 3 : warm], axis=0), np.median(samples[-3:], axis=0)
    for name, old, new in zip(("MB", "threads", "descriptors"), before, after, strict=True):
        print(f"{name}: {old:.1f} after warm-up, {new:.1f} at the end ({new / old - 1:+.1%})")
    return after[0] < 1.05 * before[0] and after[1] <= before[1] + 1 and after[2] <= before[2] + 2


if __name__ == "__main__":
    sys.exit(not main(float(sys.argv[1]) if sys.argv[1:] else 30))
