import random
import string
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from trackswitch.config import Overrides, parse
from trackswitch.config.address import parse_address, redact
from trackswitch.errors import TrackswitchError
from trackswitch.source.recording import Recording


@pytest.mark.parametrize(
    ("typed", "target"),
    [
        ("rtsp://cam/a", "rtsp://cam/a"),
        (" RTSP://cam:554 ", "rtsp://cam:554"),
        ("rtsp://me:p@ss/w#rd?@cam:554/a?b=1", "rtsp://me:p%40ss%2Fw%23rd%3F@cam:554/a?b=1"),
        ("rtsp://me:1234/x@cam/a", "rtsp://me:1234%2Fx@cam/a"),
        ("rtsp://me:p%40ss@[::1]:554/a", "rtsp://me:p%40ss@[::1]:554/a"),
        ("rtsp://me:100%@cam/a", "rtsp://me:100%25@cam/a"),
        ("rtsp://me@example.org:pw@cam/a", "rtsp://me%40example.org:pw@cam/a"),
        ("rtsp://me:@cam/a", "rtsp://me:@cam/a"),
        ("rtsp://cam/live@1", "rtsp://cam/live@1"),
        ("http://cam:80/v?user=me&pwd=p@ss", "http://cam:80/v?user=me&pwd=p@ss"),
    ],
)
def test_urls_as_people_type_them(typed, target):
    assert parse_address(typed, Path()).target == target


def test_any_password_arrives_whole_and_is_never_shown():
    seeded = random.Random(1)
    for _ in range(2000):
        password = "QQ".join(["", *seeded.choices(string.punctuation + " é1", k=seeded.randint(1, 6)), ""])
        apart = parse_address("rtsp://cam/a", Path(), "me", password)
        assert unquote(urlsplit(apart.target).password) == password
        for url in (f"rtsp://me:{password}@cam/a", f"http://cam/a?pwd={password}", f"rtsp://cam/password={password}"):
            try:
                said = repr(parse_address(url, Path()))
            except TrackswitchError as error:
                said = str(error)
            assert "QQ" not in said, url
        assert "QQ" not in redact(f"Unknown option 'rtsp://me:{password}@cam/a'.")


def test_credentials_can_go_in_the_query():
    address = parse_address("http://cam/v?u={username}&p={password}", Path(), "me", "a&b c")
    assert address.target == "http://cam/v?u=me&p=a%26b%20c"


@pytest.mark.parametrize(
    "typed", ["", "me:QQ@cam/a", "rtps://me:QQ@cam/a", "rtsp:/me:QQ@cam", "rtsp://me:QQ", "cam/v?pwd=QQ"]
)
def test_a_mistyped_url_is_not_repeated(typed):
    with pytest.raises(TrackswitchError) as refusal:
        parse_address(typed, Path())
    assert "QQ" not in str(refusal.value)


@pytest.mark.parametrize(
    "typed",
    [
        "rtsp//me;QQ@127.0.0.1/a",
        "rtsp//me:QQ127.0.0.1/a",
        "rtsp//meQQ127.0.0.1/a",
        r"rtsp:\\me:QQ@127.0.0.1\a",
        "127.0.0.1/v.cgi?loginuse=me&loginpas=QQ",
        "127.0.0.1/me/QQ/live",
        "me;QQ@127.0.0.1?channel=1",
        "me QQ@127.0.0.1",
    ],
)
def test_no_way_of_giving_a_mistyped_url_repeats_it(typed):
    for give in (Recording, lambda source: parse({}, overrides=Overrides([source]))):
        with pytest.raises(TrackswitchError) as refusal:
            give(typed)
        assert "QQ" not in str(refusal.value)


@pytest.mark.parametrize("name", ["door.mp4", "../clips/the door (2).v1.mp4", "/srv/site.a/door.mp4"])
def test_a_missing_file_is_still_named(name):
    with pytest.raises(TrackswitchError) as refusal:
        Recording(parse_address(name, Path()).target)
    assert redact(str(refusal.value)).startswith(name)


def test_a_recording_does_not_repeat_a_url():
    with pytest.raises(TrackswitchError, match="not a URL") as refusal:
        Recording("rtsp://me:QQ@127.0.0.1/a")
    assert "QQ" not in str(refusal.value)


def test_files_and_devices(tmp_path):
    assert parse_address("/dev/video0", tmp_path).kind == "device"
    assert parse_address("clips/a.mp4", tmp_path).target == str(tmp_path / "clips/a.mp4")
    assert parse_address("file:///clips/a%20b.mp4", tmp_path).target == "/clips/a b.mp4"
    assert redact("cannot listen on tcp://127.0.0.1:5556") == "cannot listen on tcp://127.0.0.1:5556"
