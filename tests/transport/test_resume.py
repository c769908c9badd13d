import json
import shutil

import pytest

from support.daemons import Recorder
from support.history import Site
from support.proxy import Proxy
from support.rtsp import wait_until
from trackswitch.config.keys import make_key
from trackswitch.errors import TrackswitchError
from trackswitch.messages import Status
from trackswitch.subscribe import Access, Subscriber


def totals(subscriber, count):
    return [subscriber.receive(30).total for _ in range(count)]


def test_a_slow_reader_gets_every_event_once_and_the_next_goes_on_from_its_position(tmp_path):
    with Site(tmp_path) as site:
        site.cross(900)
        with Subscriber(site.addresses, topics="event/", resume={}, backlog=10) as first:
            assert totals(first, 300) == list(range(1, 301))
            site.cross(100)
            assert totals(first, 650) == list(range(301, 951))
            position = json.dumps(first.position)
    with Site(tmp_path) as site, Subscriber(site.addresses, topics="event/", resume=json.loads(position)) as second:
        site.total = 1000
        site.cross(2)
        assert totals(second, 52) == list(range(951, 1003))
        assert second.receive(0.3) is None


def test_a_program_that_does_not_ask_gets_nothing_of_it(tmp_path):
    with Site(tmp_path) as site, Subscriber(site.addresses) as plain:
        site.send(Status(state="live"))
        assert plain.receive(30).kind == "status"
        site.cross(3)
        assert len(site.events()) == 3
        with Subscriber(site.addresses, topics="event/", resume={}) as resuming:
            assert totals(resuming, 3) == [1, 2, 3]
        topics = [parts[0] for parts in iter(lambda: plain.receive_raw(0.3), None) if parts[0] != b"status/box/door/"]
        assert topics == [b"event/box/door/"] * 3


def test_a_link_that_keeps_breaking_loses_and_repeats_nothing(tmp_path):
    with (
        Site(tmp_path) as site,
        Proxy(int(site.addresses[0].rpartition(":")[2]), rtsp=False) as link,
        Subscriber(f"127.0.0.1:{link.port}", resume={}) as subscriber,
    ):
        got = []
        for _ in range(6):
            site.cross(400)
            got += totals(subscriber, 100)
            link.reset()
        assert got + totals(subscriber, 1800) == list(range(1, 2401))


def test_topics_and_kinds_hold_and_daemons_that_share_a_folder_forward_only_their_own(tmp_path):
    with (
        Site(tmp_path, ["door", "hall"]) as one,
        Site(tmp_path, ["yard"]) as other,
        Site(tmp_path, ["safe"], publish=[{"bind": "127.0.0.1:0", "kinds": ["status"]}]) as private,
    ):
        for site, camera in ((one, "door"), (other, "yard"), (one, "hall"), (private, "safe")) * 2:
            site.cross(camera=camera)
            site.events()
        assert len({event.serial for event in one.events()}) == 8
        for sites, topic, cameras in (
            ([one, private], "", ["door", "door", "hall", "hall"]),
            ([one, other], "event/box/yard/", ["yard", "yard"]),
        ):
            with Subscriber([site.addresses[0] for site in sites], topics=topic, resume={}) as subscriber:
                assert sorted(subscriber.receive(30).camera for _ in cameras) == cameras
                assert subscriber.receive(0.5) is None


def test_boxes_that_were_made_from_one_disk_image_each_forward_their_own(tmp_path):
    with Site(tmp_path / "a", host="master") as master:
        master.cross()
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    with Site(tmp_path / "a", host="one") as one, Site(tmp_path / "b", host="two") as two:
        one.cross(3)
        two.cross(3)
        with Subscriber([*one.addresses, *two.addresses], topics="event/", resume={}) as subscriber:
            assert sorted(subscriber.receive(60).host for _ in range(6)) == ["one"] * 3 + ["two"] * 3
        ended = one.history.ask(lambda db: db.execute("SELECT last FROM hours WHERE host = 'master'").fetchall())
        assert ended == [(1,)]


def test_the_same_keys_guard_it(tmp_path):
    make_key(tmp_path / "keys", "daemons", "box")
    for folder in ("keys", "unlisted"):
        make_key(tmp_path / folder, "clients", "hub")
    shutil.copytree(tmp_path / "keys/daemons", tmp_path / "unlisted/daemons")
    with Site(tmp_path, publish=[{"bind": "127.0.0.1:0", "keys": "keys"}]) as site:
        site.cross()
        with (
            Subscriber(site.addresses, access=Access(tmp_path / "unlisted"), resume={}) as unlisted,
            Subscriber(site.addresses, resume={}) as keyless,
            Subscriber(site.addresses, access=Access(tmp_path / "keys"), resume={}) as listed,
        ):
            assert totals(listed, 1) == [1]
            assert unlisted.receive(0.5) is keyless.receive(0) is None


def test_an_event_that_came_while_the_disk_was_full_does_not_come_again(tmp_path):
    with Site(tmp_path) as site, Recorder(site.addresses, resume={}) as heard:
        site.cross()
        heard.wait("event")
        site.fill_disk()
        site.cross(label="long " * 2000)
        assert heard.wait("event", where=lambda event: event.total == 2)[1].serial is None
        site.fill_disk(False)
        wait_until(lambda: not site.history.failing, "the history to recover")
        site.cross()
        heard.wait("event", where=lambda event: event.total == 3)
        assert [event.total for event in heard.of("event")] == [1, 2, 3]


@pytest.mark.parametrize("position", [True, 5, {"a": "1"}, {"a": -1}])
def test_what_is_no_position_is_refused(position):
    with pytest.raises(TrackswitchError, match="position"):
        Subscriber("127.0.0.1:1", resume=position)
