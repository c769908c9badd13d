import json

import numpy as np

from support.daemons import to_toml
from trackswitch.lab.simulator import Scene, Walker


def test_track_gives_alarms_zones_and_lines_and_leaves_out_a_masked_walker(cli, tmp_path):
    near, far = (Walker([(1, -0.1, y), (6, 1.1, y)]) for y in (0.9, 0.4))
    video = Scene([near, far], size=(320, 240), rate=10, seconds=12, scale=0.2).write_video(
        tmp_path / "clip.mp4", lambda image, seconds: np.full_like(image, 90) if seconds > 7 else image
    )
    camera = {
        "source": video,
        "tracker": "cc",
        "ignore": [[[0, 0], [1, 0], [1, 0.5], [0, 0.5]]],
        "zones": {"middle": {"points": [[0.3, 0], [0.7, 0], [0.7, 1], [0.3, 1]]}},
        "lines": {"gate": {"points": [[0.5, 1], [0.5, 0]]}},
    }
    config, journal = tmp_path / "config.toml", tmp_path / "messages.jsonl"
    config.write_text(to_toml({"cameras": {"door": camera}}))
    options = ["--out", tmp_path / "tracks.txt", "--messages", journal, "--config", config, "--camera", "door"]
    result = cli("track", video, *options, env={"STATE_DIRECTORY": str(tmp_path / "state")})
    assert result.returncode == 0, result.stderr

    messages = map(json.loads, journal.read_text().splitlines())
    events = [m for m in messages if m.get("name") not in (None, "TrackingUnreliable")]
    counted = [(m["name"], m.get("action") or m.get("direction")) for m in events if m["pts"] < 7]
    assert counted == [("middle", "enter"), ("gate", "in"), ("middle", "leave")]
    assert [(m["name"], 9 < m["pts"] < 12) for m in events if m["type"] == "alarm"] == [("GlobalSceneChange", True)]
    assert not (tmp_path / "state").exists()
