"""What the dashboard and its page cost with many cameras: `PYTHONPATH=tests python -m benchmarks.dashboard`."""

import contextlib
import json
import random
import time

import cyclopts
import psutil
from playwright.sync_api import expect

from support.browser import DESKTOP, Box, chromium, dashboard, live_status, repeating
from trackswitch.messages import LineEvent


def measure(seconds: float = 180, boxes: int = 10, cameras: int = 20):
    """Each camera sends a status and an event a second, while the overview is open."""
    rng = random.Random(0)

    def publish():
        for box in publishers:
            for camera in range(cameras):
                status = live_status(trust=rng.uniform(0.7, 0.8))
                status.quality.predicted["net"] = status.trust
                box.send(f"cam{camera}", status)
                box.send(f"cam{camera}", LineEvent(name="gate", id=1, label="person", direction="in", total=1))

    def used():
        browser.send("HeapProfiler.collectGarbage")
        metrics = {metric["name"]: metric["value"] for metric in browser.send("Performance.getMetrics")["metrics"]}
        return metrics | {"server": sum(server.cpu_times()[:2])}

    with contextlib.ExitStack() as stack:
        publishers = [stack.enter_context(Box(f"box{number}")) for number in range(boxes)]
        stack.enter_context(repeating(publish, 1))
        process, address = stack.enter_context(dashboard(*(box.endpoint for box in publishers)))
        page, server = stack.enter_context(chromium()).new_page(viewport=DESKTOP), psutil.Process(process.pid)
        browser = page.context.new_cdp_session(page)
        browser.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.goto(address)
        expect(page.locator(".tile")).to_have_count(boxes * cameras, timeout=60_000)
        time.sleep(5)
        before = used()
        time.sleep(seconds)
        after = used()
        result = {
            "page_cores": round((after["TaskDuration"] - before["TaskDuration"]) / seconds, 4),
            "heap_MB": [round(each["JSHeapUsedSize"] / 1e6, 1) for each in (before, after)],
            "nodes": [each["Nodes"] for each in (before, after)],
            "server_cores": round((after["server"] - before["server"]) / seconds, 4),
            "server_MB": round(server.memory_info().rss / 1e6),
        }
    print(json.dumps(result))


if __name__ == "__main__":
    cyclopts.run(measure)
