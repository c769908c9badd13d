import inspect
import random
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from trackswitch.config import Overrides, camera_settings, load, parse, state_folder
from trackswitch.config.alerts import Rule
from trackswitch.config.cameras import KEYS
from trackswitch.config.destinations import Mqtt, Notify
from trackswitch.config.endpoints import Endpoint
from trackswitch.config.keys import make_key
from trackswitch.config.model import Document, Metrics
from trackswitch.config.monitoring import Monitoring
from trackswitch.config.reading import Reading
from trackswitch.config.tables import fields_of
from trackswitch.config.tracking import Tracking
from trackswitch.errors import TrackswitchError

SAMPLE = Path(__file__).parents[2] / "deploy" / "trackswitch.toml"
DOOR = '[cameras.door]\nsource = "rtsp://cam/a"\n'


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "site.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "site.toml"

    return write


def test_the_sample_states_the_defaults_and_names_every_key():
    config = load(SAMPLE)
    (camera,), advised = config.cameras.values(), Tracking(detector="yolox-nano")
    assert (camera.reading, camera.tracking, camera.monitoring) == (Reading(), advised, Monitoring())
    assert config.routes == parse({}).routes
    named = set(re.findall(r"^#? ?(\w+) = ", SAMPLE.read_text(), re.MULTILINE))
    named |= {word for line in re.findall(r"^#? ?\[+(.*?)\]", SAMPLE.read_text(), re.M) for word in line.split(".")}
    tables = Document, Endpoint, Metrics, Mqtt, Notify, Rule
    assert {*KEYS, *(key for table in tables for key in fields_of(table))} - named == set()


def test_a_camera_overrides_the_defaults_and_the_command_line_overrides_both(write, tmp_path):
    path = write(
        'state = "kept"\n[defaults]\ntracker = "ms"\nmin_score = 0.5\ndetector = "models/mine.onnx"\n'
        "alarms.ImageTooDark = {hold_s = 9, clear_s = 8}\n"
        '[cameras.cam1]\nsource = "clips/a.mp4"\ntracker = "pf"\nalarms.ImageTooDark.hold_s = 1\n'
    )
    camera = load(path).cameras["cam1"]
    assert camera.tracking == Tracking(tracker="pf", min_score=0.5, detector=str(tmp_path / "models/mine.onnx"))
    dark = camera.monitoring.alarms["ImageTooDark"]
    assert (dark.hold_s, dark.clear_s) == (1, 8)
    assert (camera.address.target, state_folder(path)) == (str(tmp_path / "clips/a.mp4"), tmp_path / "kept")

    given = Overrides(["b.mp4", "yard=http://cam/v?a=b"], ["localhost:7"], True, lambda _: Tracking(tracker="cc"))
    config = load(path, given)
    assert {name: (c.address.target, c.tracking.tracker, c.reading.loop) for name, c in config.cameras.items()} == {
        "cam1": (str(tmp_path / "clips/a.mp4"), "cc", True),
        "cam2": ("b.mp4", "cc", True),
        "yard": ("http://cam/v?a=b", "cc", True),
    }
    assert [route.endpoint.bind for route in config.routes] == ["tcp://127.0.0.1:7"]


def test_credentials_come_from_the_environment_or_a_file(write, tmp_path, monkeypatch):
    path = write(
        '[defaults]\nusername = "me"\npassword_env = "SITE_PASSWORD"\n'
        + DOOR
        + '[cameras.yard]\nsource = "rtsp://cam/b"\npassword_file = "yard.txt"\nmin_score = 0.3\n'
        + '[cameras.barn]\nsource = "rtsp://you:own@cam/c"\n'
    )
    assert camera_settings(path, "yard").tracking.min_score == 0.3, "it needs no credentials"
    with pytest.raises(TrackswitchError, match="did you mean 'yard'"):
        camera_settings(path, "yart")
    with pytest.raises(TrackswitchError, match="door: the environment variable"):
        load(path)
    monkeypatch.setenv("SITE_PASSWORD", "a%41/#")
    (tmp_path / "yard.txt").write_bytes(b"\xef\xbb\xbf b@ \r\n")
    config = load(path)
    targets = [camera.address.target for camera in config.cameras.values()]
    assert targets == ["rtsp://me:a%2541%2F%23@cam/a", "rtsp://me:%20b%40%20@cam/b", "rtsp://you:own@cam/c"]
    assert "2541" not in repr(config)


def test_a_file_saved_on_windows_reads_the_same(write):
    assert load(write(b"\xef\xbb\xbf" + DOOR.replace("\n", "\r\n").encode())).cameras == load(write(DOOR)).cameras


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DOOR + 'trakcer = "cc"', "unknown key 'trakcer' in cameras.door: did you mean 'tracker'"),
        ('[cameras.door]\nurl = "rtsp://cam"', "did you mean 'source'"),
        ("[camera.door]", "did you mean 'cameras'"),
        ("[[cameras]]", r"write each camera as \[cameras.NAME\]"),
        ('tracker = "cc"', r"belongs under \[defaults\]"),
        ("[defaults]\nmin_score = 2", "defaults.min_score: Expected `float` <= 1"),
        (DOOR + "timeout_s = nan", "cameras.door.timeout_s"),
        (DOOR + "password = 1234", "cameras.door.password: Expected `str`, got `int`"),
        (DOOR + "alarms.ImageToDark.hold_s = 1", "did you mean 'ImageTooDark'"),
        (DOOR + "zones.gate.point = []", "in cameras.door.zones.gate: did you mean 'points'"),
        (DOOR + "zones.gate.points = [[0, 0], [640, 0], [1, 1]]", r"zones.gate.points\[1\]"),
        (DOOR + 'transport = "quic"', "use one of auto, tcp, udp"),
        (DOOR + 'password = "QQ"\npassword_file = "f"', "only one of"),
        (DOOR + 'password_file = "QQ"', "password_file names cannot be read"),
        (DOOR + 'password = "QQ\\d"', "line 3.*single quotes"),
        ("[cameras.door]", "door: it has no source"),
        ('[cameras."front door"]', "cannot name a camera"),
        ('host = "a/b"', "cannot name the host"),
        ("version = 2\nnew = 1", "version 2"),
        ('[[publish]]\nkinds = ["track"]', "use one of tracks"),
        ('[publish]\nbind = "5556"', "not an endpoint"),
        ('[publish]\nbind = "tcp://*:5556"', "open to other machines"),
        ('[publish]\nconnect = "tcp://hub.example:5556"', "open to other machines"),
        ('[preview]\nbind = "tcp://[::]:5557"', "open to other machines"),
        ('[metrics]\nlisten = "0.0.0.0:9556"', "open to other machines"),
        ('[publish]\nkeys = "nowhere"', "trackswitch keys"),
        (DOOR.encode("utf-16"), "save it as UTF-8"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("#" * 2**20 + "\n", "limit of 1 MiB"),
        ("".join(f"[cameras.c{number}]\n" for number in range(257)), "limit of 256"),
    ],
    ids=lambda value: repr(value[-30:]),
)
def test_a_mistake_is_named(write, text, cause):
    with pytest.raises(TrackswitchError, match=f"site.toml: .*{cause}") as refusal:
        load(write(text))
    assert "QQ" not in str(refusal.value)


def test_another_address_is_allowed_with_keys_or_by_saying_so(tmp_path):
    make_key(tmp_path, "daemons", "box")
    endpoints = [{"bind": "*:1", "keys": "."}, {"bind": "*:2", "insecure": True}]
    with pytest.raises(TrackswitchError, match="no one would be allowed"):
        parse({"publish": endpoints}, tmp_path)
    make_key(tmp_path, "clients", "hub")
    assert [bool(route.keyring) for route in parse({"publish": endpoints}, tmp_path).routes] == [True, False]


def test_any_value_for_any_key_is_taken_or_refused_plainly():
    seeded, values = (
        random.Random(0),
        ["1", "-1.5", "inf", '""', '"x"', "true", "[]", "[[1]]", "{}", "{a = {}}", "1979-05-27"],
    )
    places = [f"cameras.door.{key}" for key in KEYS] + [f"publish.{key}" for key in fields_of(Endpoint)]
    refused = 0
    for _ in range(600):
        tables = tomllib.loads(f"{seeded.choice([*places, *fields_of(Document)])} = {seeded.choice(values)}")
        try:
            parse({"defaults": {"source": "rtsp://cam/a"}} | tables)
        except TrackswitchError:
            refused += 1
    assert 300 < refused < 600


def test_it_imports_no_runtime():
    """Neither by name, even inside a function, nor through a library that it loads."""
    sources = "".join(path.read_text() for path in Path(inspect.getfile(load)).parent.glob("*.py"))
    assert set(re.findall(r"(?:from|import) (trackswitch\w*(?:\.\w+)?)", sources)) == {
        "trackswitch.config", "trackswitch.errors", "trackswitch.messages", "trackswitch_models.catalogue",
    }  # fmt: skip
    script = f"import sys, trackswitch.config as c; c.load({str(SAMPLE)!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"av", "cv2", "numba", "numpy", "onnxruntime", "zmq"}.isdisjoint(loaded)
