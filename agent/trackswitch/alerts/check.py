"""What `check` does about alerts: all that a start would, and with `--notify` a test message to each destination."""

import queue
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from trackswitch.alerts.notice import Notice, moment
from trackswitch.alerts.notifier import senders_for
from trackswitch.config import Config
from trackswitch.errors import TrackswitchError

PATIENCE_S = 30.0


def check_destinations(config: Config, send: bool) -> dict[str, dict[str, Any]]:
    """A report for each destination that was tried. A bad setting raises."""
    when = moment(now := time.time(), config.timezone)
    body = f"This is a test from trackswitch on {config.host}, sent at {when}. Nothing is wrong."
    test = Notice(id="", host="", camera="", about="", kind="cleared", time=now, title="Test message", body=body)
    trials: dict[str, Callable[[], str | None]]
    trials = {name: partial(sender, test) for name, sender in senders_for(config.alerting).items()}
    for broker in config.alerting.brokers:
        from trackswitch.alerts.connection import client_for, publish_once

        trials[broker.name] = partial(publish_once, client_for(broker), f"{broker.prefix}/{config.host}/test", body)
    if not send:
        return {}
    if not trials:
        raise TrackswitchError("there is nowhere to send a test: give a --config with a [[notify]] or [[mqtt]] table")
    answers = {name: queue.SimpleQueue[str | None]() for name in trials}
    for name in trials:
        threading.Thread(target=lambda name=name: answers[name].put(trials[name]()), daemon=True).start()
    deadline, reports = time.monotonic() + PATIENCE_S, {}
    for name, answer in answers.items():
        try:
            problem = answer.get(timeout=max(deadline - time.monotonic(), 0))
        except queue.Empty:
            problem = f"it did not answer within {PATIENCE_S:g} s"
        detail = f"the test message failed, as {problem}" if problem else "the test message was accepted"
        reports[name] = {"ok": not problem, "detail": detail}
    return reports
