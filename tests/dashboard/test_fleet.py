import tracemalloc

from support.browser import live_status
from trackswitch.dashboard import fleet as fleets
from trackswitch.dashboard.fleet import Fleet
from trackswitch.dashboard.namesakes import Namesakes
from trackswitch.dashboard.picture import Picture
from trackswitch.dashboard.series import Series
from trackswitch.dashboard.timeline import timeline
from trackswitch.messages import ActiveAlarm, Alarm, Track, Tracks


def alarms(*names):
    return [ActiveAlarm(name, 0.0, "Do something.") for name in names]


def states(fleet, now):
    return [(tile["camera"], tile["state"], tile["level"]) for tile in fleet.overview(now)["tiles"]]


def test_the_worst_come_first_and_a_silent_box_is_never_shown_as_live():
    fleet = Fleet()
    fleet.hear(live_status(host="quiet", camera="e"), 0)
    fleet.hear(live_status(host="box", camera="a"), 10)
    fleet.hear(live_status(host="box", camera="b", state="connecting"), 10)
    fleet.hear(live_status(host="box", camera="c", alarms=alarms("ImageTooNoisy")), 10)
    fleet.hear(live_status(host="box", camera="d", alarms=alarms("ImageTooDark")), 10)
    assert states(fleet, 10) == [
        ("e", "silent", "down"),
        ("d", "live", "alarm"),
        ("c", "live", "warning"),
        ("b", "connecting", "idle"),
        ("a", "live", "ok"),
    ]


def test_a_camera_that_leaves_the_config_goes_but_a_silent_box_stays():
    fleet = Fleet()
    for host, camera in (("box", "kept"), ("box", "told"), ("box", "untold"), ("quiet", "far")):
        fleet.hear(live_status(host=host, camera=camera), 0)
    fleet.hear(live_status(host="box", camera="told", state="ended", reason="removed"), 1)
    for now in range(101):
        fleet.hear(live_status(host="box", camera="kept"), now)
    fleet.forget_removed()
    assert states(fleet, 100) == [("far", "silent", "down"), ("kept", "live", "ok")]


def test_a_box_that_returns_has_time_to_mention_each_camera():
    fleet = Fleet()
    for camera in ("a", "b"):
        fleet.recall(live_status(host="box", camera=camera), 0, 0)
    assert states(fleet, 0) == [("a", "silent", "down"), ("b", "silent", "down")]
    fleet.hear(live_status(host="box", camera="a"), 1000)
    fleet.forget_removed()
    assert len(fleet.cameras) == 2
    assert not fleet.forget_box("box", 1001), "it is not silent"
    assert fleet.forget_box("box", 1010)
    assert fleet.overview(1010) == {"tiles": [], "boxes": []}


def test_status_repairs_missed_alarm_events_and_repeats_none():
    def shown(**status):
        dark = Alarm(name="ImageTooDark", active=True, detail="", time=10)
        return [(item.type, item.name) for item in timeline([dark], live_status(**status))]

    raised, cleared = ("raised", "ImageTooDark"), ("cleared", "ImageTooDark")
    assert shown(time=9.9) == shown(time=15, alarms=alarms("ImageTooDark")) == [raised]
    assert shown(time=60, alarms=alarms("ImageFrozen")) == [raised, cleared, ("raised", "ImageFrozen")]
    assert shown(time=60, run="next") == [raised, cleared, ("restart", "Daemon restarted")]


def test_the_charts_get_only_new_rows_and_at_most_half_an_hour():
    series = Series()
    for second in range(2000):
        series.add(second, live_status())
    assert series.after(0)["times"] == list(range(200, 2000))
    assert series.after(1998)["predicted"] == {"cc": [0.6, 0.6], "net": [0.8, 0.8]}


def test_trust_follows_reliable_at_once_and_is_never_high_while_that_is_false():
    fleet = Fleet()
    for reliable, trust, level, shown in (
        (True, 0.7, "ok", 0.7),
        (False, 0.2, "warning", 0.2),
        (False, None, "warning", None),
    ):
        fleet.hear(live_status(host="box", camera="a", reliable=reliable, trust=trust), 0)
        assert {"level": level, "trust": shown}.items() <= fleet.tile(("box", "a"), 0).items()
    assert fleet.cameras["box", "a"].series.after(0)["measures"]["reliable"][:2] == [1, 0]


def test_a_restart_makes_no_namesake_but_taking_turns_does():
    renamed = []
    names = Namesakes({}, lambda host: False, lambda *change: renamed.append(change))

    def hear(*daemons):
        for daemon in daemons:
            names.hear(live_status(host="pi", camera="cam1", run=daemon, stream=daemon[0]))
        return [names.shown("pi", run=daemon) for daemon in daemons]

    assert hear("a1", "a2", "b1", "a2", "c1", "c1") == ["pi"] * 6, "one late status is not enough"
    assert hear("d1", "c1", "d1", "c1") == ["pi (2)", "pi"] * 2
    assert hear("d2", "c2") == ["pi (2)", "pi"]
    assert hear("e1", "c2", "d2", "e1", "c2") == ["pi (3)", "pi", "pi (2)", "pi (3)", "pi"]
    assert renamed == [("d", "pi", "pi (2)"), ("e", "pi", "pi (3)")]
    assert hear("c3", "c2", "c3", "c2") == ["pi (2)", "pi"] * 2, "a copy of its disk has its stream too"


def test_boxes_are_those_of_the_previews_own_frame():
    picture = Picture()
    for frame in range(1, 11):
        track = Track(7, (frame * 10, 0, 10, 20), 1, (0, 0), "person", "moving")
        picture.add_tracks(
            Tracks(frame=frame, pts=frame / 5, tracker="cc", reliable=True, width=200, height=100, tracks=[track]), 0
        )
    assert picture.overlay(0)["tracks"][0].box[0] == 100
    picture.add_preview(3, b"jpeg", 0)
    assert picture.overlay(0)["trails"] == {7: [(35, 20), (25, 20), (15, 20)]}
    assert (picture.preview(10), picture.overlay(10)) == (None, None)


def test_memory_stops_growing_however_much_is_heard(monkeypatch):
    monkeypatch.setattr(fleets, "MAX_CAMERAS", 20)
    fleet, sizes = Fleet(), []
    tracemalloc.start()
    for number in range(120):
        where = {"host": f"box{number}", "camera": "door"}
        fleet.hear(live_status(**where), number)
        fleet.changed.clear()
        fleet.forget_removed()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] < 1.02 * sizes[40]
