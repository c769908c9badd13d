"""Values that only a script would write."""

import contextlib
import tomllib

import pytest

from trackswitch.config import parse
from trackswitch.config.cameras import KEYS
from trackswitch.config.endpoints import Endpoint
from trackswitch.config.model import Document, Metrics
from trackswitch.config.tables import fields_of
from trackswitch.errors import TrackswitchError

TABLES = {
    "cameras.door.": KEYS,
    "publish.": fields_of(Endpoint),
    "metrics.": fields_of(Metrics),
    "": fields_of(Document),
}
PLACES = [table + key for table, keys in TABLES.items() for key in keys]


def read(line, folder):
    return parse({"defaults": {"source": "rtsp://cam/a"}} | tomllib.loads(line), folder)


@pytest.mark.parametrize("value", [r'"QQ\u0000"', r'["QQ\u0000"]', r'{a = "QQ\u0000"}', r'{"QQ\u0000" = 1}'])
def test_a_nul_is_refused_wherever_it_is_and_the_value_is_not_shown(tmp_path, value):
    for place in PLACES:
        with pytest.raises(TrackswitchError) as refusal:
            read(f"{place} = {value}", tmp_path)
        assert "QQ" not in str(refusal.value), place
    with pytest.raises(TrackswitchError, match=r"cameras\.door\.source holds a NUL"):
        read(r'cameras.door.source = "a.mp4\u0000"', tmp_path)


@pytest.mark.parametrize(
    "value",
    ["0x" + "f" * 5000, '"' + "x" * 5000 + '"', '"file:///a%00"', '"~nobody-here/a"', r'"a\nb\u001b"', '"é:٣"', "-inf"],
    ids=lambda value: value[:12],
)
def test_no_other_odd_value_gives_another_kind_of_error(tmp_path, value):
    for place in PLACES:
        with contextlib.suppress(TrackswitchError):
            read(f"{place} = {value}", tmp_path)


def test_a_metrics_host_that_is_no_name_is_refused():
    with pytest.raises(TrackswitchError, match="must be HOST:PORT"):
        parse({"metrics": {"listen": "é" * 100 + ":0", "insecure": True}})
