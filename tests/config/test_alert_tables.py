import random
from datetime import datetime, timedelta

import pytest

from support.alerts import SECRET, YARD
from trackswitch.config import parse
from trackswitch.config.build import load_alerting
from trackswitch.config.schedule import DAYS, parse_schedule
from trackswitch.errors import TrackswitchError

MONDAY = datetime(2027, 1, 4)
HOOK = {"url": f"json://127.0.0.1/{SECRET}"}
CAMERAS = {"door": {"source": "a.mp4", "zones": {"yard": YARD}, "lines": {"gate": {"points": [[0, 0], [1, 1]]}}}}


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("22:00-06:00", [22, 5.99, 167.9], [6, 21.99]),
        ("Fri 22.00 \u2013 6.00", [4 * 24 + 22, 5 * 24 + 5], [4 * 24 + 5, 5 * 24 + 22]),
        ("sat, SUNDAY", [5 * 24, 167.9], [0, 119.9]),
        ("Sun to Mon 23:00-24:00", [23, 167.5], [24, 47]),
        ("Sun 23:00-01:00", [167, 0.5], [1, 24.5]),
    ],
)
def test_a_period_covers_these_hours_of_the_week(text, inside, outside):
    schedule = parse_schedule([text])
    assert [hour for hour in inside + outside if schedule.covers(MONDAY + timedelta(hours=hour))] == inside


def test_any_period_covers_as_many_minutes_as_it_says():
    rng = random.Random(0)
    for _ in range(15):
        first, more, (start, end) = rng.randrange(7), rng.randrange(7), rng.sample(range(0, 1440, 20), 2)
        times = "-".join(f"{minute // 60}:{minute % 60:02}" for minute in (start, end))
        schedule = parse_schedule([f"{DAYS[first][:3]}-{DAYS[(first + more) % 7]} {times}"])
        covered = sum(schedule.covers(MONDAY + timedelta(minutes=minute)) for minute in range(0, 7 * 1440, 20))
        assert covered * 20 == (more + 1) * ((end - start) % 1440)


@pytest.mark.parametrize("text", ["", "night", "22-6", "10pm-6am", "25:00-06:00", "8:00-8:00", "Mon-", "T 1:00-2:00"])
def test_an_unclear_period_is_refused(text):
    with pytest.raises(TrackswitchError, match="write"):
        parse_schedule([text])


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"cameras": ["dor"]}, "did you mean 'door'"),
        ({"zones": ["Yard"]}, "did you mean 'yard'"),
        ({"lines": ["gate"], "directions": ["up"]}, "no direction named 'up'"),
        ({"notify": [HOOK["url"]]}, "no destination named"),
        ({"alarms": ["Covered"]}, "use one of SignalLoss"),
        ({"classes": ["person"]}, "needs `zones` or `lines`"),
        ({"zones": ["yard"], "dwell_s": 5}, "belongs to the zone"),
        ({"alarms": ["BoxSilent"]}, "for the dashboard"),
    ],
)
def test_a_rule_that_could_never_fire_is_refused(rule, cause):
    with pytest.raises(TrackswitchError, match=cause) as refusal:
        parse({"cameras": CAMERAS, "notify": [HOOK], "rules": [rule]})
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize(
    "tables",
    [
        {"notify": [{"url": f"hooks.example/{SECRET}"}]},
        {"notify": [{"url_env": HOOK["url"]}]},
        {"notify": [{"url_file": HOOK["url"]}]},
        {"notify": [HOOK | {"name": HOOK["url"]}]},
        {"notify": [HOOK["url"]]},
        {"notify": {HOOK["url"]: True}},
        {"mqtt": [{"url": f"tcp://me:{SECRET}@127.0.0.1"}]},
        {"mqtt": [{"url": f"mqtt://me:{SECRET}"}]},
        {"mqtt": [{"url": f"mqtt://127.0.0.1/{SECRET}"}]},
        {"mqtt": [{"url": "mqtt://127.0.0.1", "password": SECRET}]},
        {"mqtt": [{"url": f"mqtt://me:{SECRET}@127.0.0.1", "prefix": "a/#"}]},
    ],
)
def test_a_mistyped_destination_is_refused_without_its_secret(tables):
    with pytest.raises(TrackswitchError, match=r"notify|mqtt") as refusal:
        parse(tables)
    assert SECRET not in str(refusal.value)


def test_secrets_are_read_as_they_were_typed_and_never_shown(tmp_path):
    (tmp_path / "url").write_text(f"\ufeff{HOOK['url']} \r\n")
    config = parse({"notify": [{"url_file": "url"}, HOOK], "mqtt": {"url": f"MQTTS://me:p@/{SECRET}@[::1]/"}}, tmp_path)
    (broker,) = config.alerting.brokers
    assert [(d.name, d.url) for d in config.alerting.destinations] == [("json", HOOK["url"]), ("json-2", HOOK["url"])]
    assert (broker.address, broker.username, broker.password) == (("::1", 8883), "me", f"p@/{SECRET}")
    assert SECRET not in repr(config)


def test_the_dashboard_refuses_the_tables_that_it_would_not_obey(tmp_path):
    (path := tmp_path / "hub.toml").write_text('[[mqtt]]\nurl = "mqtt://127.0.0.1"')
    with pytest.raises(TrackswitchError, match="`mqtt` is for a daemon"):
        load_alerting(path)
