"""A quick version of the alerts' trial, which makes its own checks."""

from benchmarks import alerts


def test_a_covered_camera_reaches_a_broker_and_each_webhook_with_its_picture(tmp_path):
    times = alerts.cover_trial(tmp_path, down_s=0, size=(320, 240))
    assert min(times.values()) > 0
