import base64
import json
import math
import os
from pathlib import Path

import pytest

from benchmarks.tampering import trials
from support.monitoring import Stage
from trackswitch.analytics.monitor import Monitor
from trackswitch.config.state import default_folder, unnamed_key
from trackswitch.lab.simulator import Scene
from trackswitch.store.folder import StateFolder

GATE = {"gate": {"points": [[0.5, 0.8], [0.5, 0.4]]}}


def cross(folder):
    """One run of a daemon in which one person crosses."""
    stage, state = Stage(lines=GATE), StateFolder(folder)
    state.restore("door", stage.monitor)
    stage.walk((0.2, 0.6), (0.8, 0.6))
    state.save("door", stage.monitor)
    return stage.monitor.lines["gate"].totals["in"]


@pytest.fixture(scope="module")
def learnt():
    monitor = Monitor()
    trials.alarms(trials.measure(Scene(size=(160, 120), rate=trials.RATE, seconds=2).images()), monitor)
    return monitor


def test_totals_carry_on_across_restarts(tmp_path):
    assert [cross(tmp_path / "state") for _ in range(3)] == [1, 2, 3]
    assert json.loads((tmp_path / "state/door.lines.json").read_text())["version"] == 1
    assert (tmp_path / "state").stat().st_mode & 0o777 == 0o700


def test_a_write_that_is_cut_short_leaves_the_old_totals(tmp_path, monkeypatch, caplog):
    cross(tmp_path)

    def fail(_):
        raise OSError(5, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        cross(tmp_path)
    assert "cannot write" in caplog.text
    assert [path.name for path in tmp_path.iterdir()] == ["door.lines.json"]
    assert cross(tmp_path) == 2


@pytest.mark.parametrize("content", [b"", b'{"version": 1, "lin', b'{"version": 2, "lines": {}}', b"\xff\0"])
def test_an_unreadable_file_is_set_aside_and_not_overwritten(tmp_path, caplog, content):
    (tmp_path / "door.lines.json").write_bytes(content)
    assert cross(tmp_path) == 1
    assert [path.read_bytes() for path in tmp_path.glob("*.unreadable-*")] == [content]
    assert "starting afresh" in caplog.text


def test_a_passing_error_on_reading_loses_neither_the_old_state_nor_new_counts(tmp_path, monkeypatch, learnt):
    def fail(_):
        raise OSError(24, "Too many open files")

    StateFolder(tmp_path).save("door", learnt)
    assert [cross(tmp_path), cross(tmp_path)] == [1, 2]
    stored = {path: path.read_bytes() for path in tmp_path.iterdir()}
    stage, state = Stage(lines=GATE), StateFolder(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", fail)
        state.restore("door", stage.monitor)
        stage.walk((0.2, 0.6), (0.8, 0.6))
        state.save("door", stage.monitor, final=True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == stored
    state.save("door", stage.monitor)
    assert (stage.monitor.lines["gate"].totals["in"], stage.monitor.learning) == (3, False)
    assert cross(tmp_path) == 4


def test_a_normal_of_the_wrong_shape_is_set_aside(tmp_path, learnt):
    StateFolder(tmp_path).save("door", learnt)
    path = tmp_path / "door.normal.json"
    path.write_text(path.read_text().replace("[48,64]", "[64,48]"))
    StateFolder(tmp_path).restore("door", monitor := Monitor())
    assert monitor.learning
    assert not path.exists()


def test_nothing_is_rewritten_until_it_changes(tmp_path, learnt):
    state = StateFolder(tmp_path)
    state.save("door", learnt)
    (tmp_path / "door.normal.json").unlink()
    state.save("door", learnt)
    assert not list(tmp_path.iterdir())
    state.save("door", learnt, final=True)
    state.restore("door", monitor := Monitor())
    assert not monitor.learning


def test_a_folder_that_cannot_be_made_is_one_warning(tmp_path, caplog, learnt):
    (tmp_path / "file").touch()
    state = StateFolder(tmp_path / "file/state")
    state.restore("door", Monitor())
    for _ in range(3):
        state.save("door", learnt)
    assert len(caplog.records) == 1


def test_where_state_goes(monkeypatch):
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", "/xdg")
    assert str(default_folder()) == "/xdg/trackswitch"
    monkeypatch.setenv("STATE_DIRECTORY", "/first:/second")
    assert str(default_folder()) == "/first"
    assert unnamed_key("cam1", "a.mp4") != unnamed_key("cam1", "b.mp4")


def test_version_1_files_still_open(tmp_path):
    def array(*shape):
        return {"shape": shape, "float32": base64.b64encode(bytes(4 * math.prod(shape))).decode()}

    view = {"shade": array(48, 64), "directions": array(48, 64, 2), "edges": array(6, 8), "detail": array(6, 8)}
    view |= dict.fromkeys(
        ["level", "dimmest", "first_level", "median", "spread", "white", "colour", "noise", "speckle", "blur", "age_s"],
        9,
    )
    files = {
        "normal": {"version": 1, "normal": {"views": [view], "refresh_s": 0}},
        "lines": {"version": 1, "lines": {"gate": {"totals": {"in": 4}, "since": 5}}},
    }
    for kind, content in files.items():
        (tmp_path / f"door.{kind}.json").write_text(json.dumps(content))
    StateFolder(tmp_path).restore("door", monitor := Monitor())
    assert not monitor.learning
    assert cross(tmp_path) == 5
