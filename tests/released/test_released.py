"""What users of a release have stored still opens whole, and is used. That release wrote these files: see make.py."""

import csv
import json
import shutil
import tomllib
from pathlib import Path

import jsonschema
import msgspec
import numpy as np
import pytest

from support.daemons import Recorder
from trackswitch import Pipeline, Recording, Tracking
from trackswitch.analytics.monitor import Monitor
from trackswitch.config import load
from trackswitch.daemon import Daemon
from trackswitch.lab.scoring import score
from trackswitch.lab.sequence import open_sequence
from trackswitch.messages import LineEvent, wire
from trackswitch.messages.schema import schema
from trackswitch.store import formats
from trackswitch.store.folder import StateFolder
from trackswitch.store.rows import mot_rows
from trackswitch_models.runtime import digest


@pytest.fixture
def site(tmp_path):
    return shutil.copytree(Path(__file__).parent / "0.1.0", tmp_path / "site")


def within(stored, read):
    """Whether every stored field came through. A later version may have added others."""
    if isinstance(stored, dict):
        return all(key in read and within(value, read[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(read) and all(map(within, stored, read, strict=False))
    return stored == read


def track(site, **settings):
    """The pipeline, its analyses of the walk, and their F-measure."""
    pipeline = Pipeline(Tracking(**settings))
    analyses = [pipeline.process(frame) for frame in Recording(site / "walk/video.mp4")]
    rows = [row for analysis in analyses for row in mot_rows(analysis.tracks)]
    return pipeline, analyses, score(open_sequence(site / "walk").labels, np.array(rows, float)).f


def test_the_sample_config(site):
    stored, config = tomllib.loads((site / "sample.toml").read_text()), load(site / "sample.toml")
    door = config.cameras["door"]
    assert within(stored["defaults"], msgspec.to_builtins(door.reading) | msgspec.to_builtins(door.tracking))
    assert within(stored["publish"], [msgspec.to_builtins(route.endpoint) for route in config.routes])


def test_messages(site):
    kinds, validator = set(), jsonschema.Draft202012Validator(schema())
    for body in (site / "messages.jsonl").read_bytes().splitlines():
        again = json.loads(wire.encode(wire.decode(body)))
        assert within(json.loads(body), again)
        validator.validate(again)
        kinds.add(again["kind"])
    assert kinds == set(wire.KINDS)


def test_a_baseline_and_totals_are_read_whole(site):
    StateFolder(site / "state").restore("door", monitor := Monitor())
    assert not monitor.learning
    normal, lines = (json.loads((site / f"state/door.{kind}.json").read_text()) for kind in ("normal", "lines"))
    assert within(normal["normal"], json.loads(formats.encode(monitor.copy_baseline())))
    assert within(lines["lines"], msgspec.to_builtins(monitor.copy_totals()))


def test_a_daemon_carries_on_from_a_config_and_its_state_folder(site):
    stored = json.loads((site / "state/door.lines.json").read_text())["lines"]["gate"]
    with Daemon(load(site / "site.toml")) as daemon, Recorder(daemon.addresses) as heard:
        assert not daemon.cameras["door"].monitor.learning
        _, crossing = heard.wait("event", where=lambda event: isinstance(event, LineEvent))
        _, status = heard.wait("status", where=lambda status: status.state == "ended")
    assert (crossing.host, crossing.total) == ("gatehouse", stored["totals"]["in"] + 1)
    assert (status.lines["gate"].since, set(status.zones), status.alarms) == (stored["since"], {"porch"}, [])
    assert not list((site / "state").glob("*unreadable*"))


def test_a_selector_steers_a_pipeline(site):
    def predictions(analyses):
        return np.array([[a.quality.predicted[name] for name in trackers] for a in analyses[50:70] if a.quality])

    trackers = json.loads((site / "selector/card.json").read_text())["trackers"]
    _, analyses, f = track(site, selector=str(site / "selector"))
    ours, shipped = predictions(analyses), predictions(track(site)[1])
    assert f > 70
    assert 0.5 < ours.max() <= 1
    assert abs(ours - shipped).max() > 0.02, "its own models made these"


def test_a_net_finds_the_walker(site):
    pipeline, analyses, f = track(site, tracker="net", net=str(site / "net.onnx"), working_width=192)  # as trained
    assert pipeline.models["net"] == digest(site / "net.onnx")
    assert {track.label for analysis in analyses for track in analysis.tracks.tracks} == {"person"}
    assert f > 70


def test_a_benchmark_resumes_from_its_results(site, cli):
    def results():
        return [row for row in csv.DictReader((site / "bench/results.csv").open()) if row["tracker"] == "still:Still"]

    stored = results()
    (site / "bench/results.csv").unlink()
    done = cli("bench", "walk", "--out", "bench", "--trackers", "still:Still", "--versions", "gain=0.5", cwd=site)
    assert "2 of 2 runs are already done" in done.stderr
    assert within(stored, results())
