"""Which messages are sent, and in what words. Nothing here has a clock or a socket."""

import random
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from support.alerts import alarm, sighting
from trackswitch.alerts.notice import notice_of
from trackswitch.alerts.rules import Rules
from trackswitch.alerts.subject import FLAP_S, MAX_WAITING, Subject
from trackswitch.config import parse
from trackswitch.messages import LineEvent

LONDON, EPOCH = ZoneInfo("Europe/London"), 1_800_000_000
DOOR = {"host": "box", "camera": "door"}


def at(text):
    return datetime.fromisoformat(text).timestamp()


def chooser(*rules, **guard):
    notify = [{"name": "guard", "url": "json://127.0.0.1"} | guard, {"name": "owner", "url": "json://127.0.0.1"}]
    chosen = Rules(parse({"notify": notify, "rules": list(rules)}).alerting, LONDON)
    return lambda event: list(chosen.notices(event))


def test_alarms_go_everywhere_until_a_rule_about_alarms_or_the_destination_says_otherwise():
    assert chooser()(alarm(**DOOR)) == chooser({"zones": ["yard"]})(alarm(**DOOR)) == ["guard", "owner"]
    assert chooser()(sighting(**DOOR)) == []
    assert chooser(alarms=False)(alarm(**DOOR)) == ["owner"]
    choose = chooser({"notify": ["guard"], "alarms": ["SignalLoss"], "cameras": ["door"]})
    assert choose(alarm(name="SignalLoss", **DOOR)) == ["guard", "owner"]
    assert choose(alarm(**DOOR)) == choose(alarm(name="SignalLoss", host="box", camera="yard")) == ["owner"]


def test_a_person_in_the_yard_at_night_follows_the_sites_clock_in_summer_and_winter():
    rule = {"notify": ["guard"], "zones": ["yard"], "action": "dwell", "classes": ["Person"], "schedule": "22:00-06:00"}
    choose, stay = chooser(rule), DOOR | {"action": "dwell", "time": at("2027-07-01T21:30Z")}
    assert choose(sighting(**stay)) == ["guard"]
    for change in ({"time": at("2027-01-01T21:30Z")}, {"label": "vehicle"}, {"action": "enter"}, {"name": "porch"}):
        assert choose(sighting(**stay | change)) == []


def test_a_rule_takes_one_direction_of_a_line_on_one_box():
    choose = chooser({"lines": ["gate"], "directions": ["in"], "hosts": ["box"]})
    crossing = DOOR | {"id": 1, "label": "person", "name": "gate", "direction": "in", "total": 1}
    assert choose(LineEvent(**crossing)) == ["guard", "owner"]
    assert choose(LineEvent(**crossing | {"direction": "out"})) == choose(LineEvent(**crossing | {"host": "b"})) == []


def test_a_message_is_one_line_that_says_what_where_and_when():
    stay = sighting(name="back\r\nyard", action="dwell", dwell_s=5.1, time=at("2027-07-01T21:30Z"), **DOOR)
    assert notice_of(stay, LONDON).body == (
        "A person has been in back  yard for 5 s at 22:30:00 BST on Thu 1 Jul, on camera door on box."
    )


def play(events, until_s, cooldown_s=0.0, down_until_s=0):
    """The messages that leave, with their times. `events` maps seconds to events."""
    subject, messages = Subject(), []
    for second in range(until_s):
        if event := events.get(second):
            event.time = EPOCH + second
            subject.add(notice_of(event, LONDON, cooldown_s))
        while message := subject.next(EPOCH + second):
            if second < down_until_s:
                subject.unsent()
                break
            subject.sent(message, EPOCH + second)
            messages.append((second, message))
        assert len(subject.waiting) <= MAX_WAITING
    return messages


@pytest.mark.parametrize("down_until_s", [0, 4000])
def test_a_camera_that_flaps_for_an_hour_sends_six_messages_and_the_last_counts_the_rest(down_until_s):
    messages = play({10 * n: alarm(n % 2 == 0, **DOOR) for n in range(360)}, 7000, down_until_s=down_until_s)
    assert [message.kind for _, message in messages] == ["raised", "cleared"] * 3
    assert "keeps coming and going" in messages[4][1].body
    assert "raised 177 more times" in messages[5][1].body


def test_whatever_an_alarm_does_the_last_message_is_true():
    rng = random.Random(0)
    for _ in range(40):
        seconds = sorted(rng.sample(range(0, 6000, 2), rng.randint(1, 30)))
        events = {second: alarm(place % 2 == 0, **DOOR) for place, second in enumerate(seconds)}
        messages = play(events, 6002 + int(FLAP_S), down_until_s=rng.choice([0, 3000]))
        assert messages[-1][1].kind == ("raised" if len(seconds) % 2 else "cleared")
        assert len(messages) <= 2 * (3 + 5)


def test_a_busy_zone_sends_a_burst_and_then_one_for_each_cooldown_and_leaves_no_one_uncounted():
    messages = play({second: sighting(**DOOR) for second in range(0, 1000, 5)}, 1500, cooldown_s=300)
    assert [second for second, _ in messages] == [0, 5, 10, 300, 600, 900, 1200]
    assert sum(1 + sum(map(int, re.findall(r"(\d+) more times", m.body))) for _, m in messages) == 200


def test_what_comes_while_a_message_is_on_its_way_is_counted_in_the_next():
    subject, counted = Subject(), 0
    subject.add(notice_of(sighting(time=EPOCH, **DOOR), LONDON, 300))
    for turn in range(8):
        message = subject.next(now := EPOCH + 100 * turn * (turn > 2))
        for _ in range(30 if turn < 5 else 0):
            subject.add(notice_of(sighting(time=now, **DOOR), LONDON, 300))
        if message:
            subject.sent(message, now)
            counted += 1 + sum(map(int, re.findall(r"(\d+) more times", message.body)))
    assert (counted, subject.waiting) == (151, [])
