from types import SimpleNamespace

import pytest

from trackswitch.config.state import SERVICE_FOLDER, accept_command
from trackswitch.daemon.advice import WINDOW, Adviser, Sample
from trackswitch.messages import Track, Tracks

HEALTHY = {"fps": 15, "dropped": 0, "hurried": 0, "brightness": 110, "size": 200, "width": 1920}


def advice(*seconds, **settings):
    adviser, totals = Adviser(settings.get("working_width"), settings.get("max_fps")), [0, 0, 0]
    for time, changes in enumerate(seconds):
        now = SimpleNamespace(**HEALTHY | changes)
        totals = [total + more for total, more in zip(totals, (now.fps, now.dropped, now.hurried), strict=True)]
        seen = [Track(1, (0, 0, now.size / 3, now.size), 1, (9, 0), "person", "moving")] * bool(now.size)
        tracks = Tracks(
            frame=1, pts=0, tracker="net", reliable=True, width=now.width, height=now.width * 9 // 16, tracks=seen
        )
        adviser.note(Sample(time, *totals, tracks, now))
    return {each.name: each.detail for each in adviser.advice}


@pytest.mark.parametrize(
    ("fault", "settings", "name", "words"),
    [
        ({"size": 60}, {}, "small_objects", "about 14 pixels"),
        ({"size": 60}, {}, "small_objects", "working_width = 1024"),
        ({"size": 14, "width": 320}, {}, "small_objects", "a stream with more pixels"),
        ({"brightness": 20}, {}, "dark", "8%"),
        ({"fps": 1}, {}, "few_frames", "Set the camera"),
        ({"fps": 1}, {"max_fps": 1}, "few_frames", "max_fps"),
        ({"fps": 1, "dropped": 9}, {}, "busy", "90%"),
        ({"hurried": 2}, {}, "busy", "less often"),
    ],
)
def test_each_fault_gets_its_own_advice_until_it_is_mended(fault, settings, name, words):
    given = advice(*[fault] * 10, **settings)
    assert list(given) == [name]
    assert words in given[name]
    assert not advice(*[fault] * 10, *[{}] * WINDOW, **settings)


def test_following_the_advice_ends_it_and_a_passing_moment_brings_none():
    assert not advice(*[{"size": 60}] * 10, working_width=1024)
    assert not advice(*[{}] * 20, {"fps": 0, "dropped": 15, "brightness": 0, "size": 10})
    assert not advice({}, {"dropped": 50, "hurried": 50}, *[{}] * 6)
    assert "small_objects" in advice(*[{"size": 60}] * 10, *[{"size": 0}] * 100), "an empty view changes nothing"


def test_the_accept_command_names_a_state_folder_only_where_it_must(tmp_path):
    assert accept_command("door", SERVICE_FOLDER) == "trackswitch accept door"
    assert accept_command("-1", tmp_path / "a b") == f"trackswitch accept --state '{tmp_path}/a b' -- -1"
