import json

import numpy as np
import pytest

from trackswitch.messages import Host, Status, Switch, wire


def test_each_topic_counts_by_itself():
    stamper = wire.Stamper("box")
    sent = [stamper.stamp(Status(state="live"), camera) for camera in ("cam1", "cam10", "cam1")]
    assert [(wire.topic(message), message.seq) for message in sent] == [
        (b"status/box/cam1/", 1),
        (b"status/box/cam10/", 1),
        (b"status/box/cam1/", 2),
    ]
    host = stamper.stamp(Host(version="1", models={}, config=None, reload=None, load=0.1), None)
    assert (wire.topic(host), host.seq) == (b"host/box/", 1)
    assert host.run != wire.Stamper("box").run


def test_a_message_comes_back_as_its_type():
    switch = wire.Stamper().stamp(Switch(from_="cc", to="pf", reason="noise", detail="Noisy."), "cam1", 5.0)
    assert json.loads(wire.encode(switch)).items() >= {"v": 1, "type": "switch", "from": "cc", "time": 5.0}.items()
    assert wire.decode(wire.encode(switch)) == switch


def test_the_json_is_strict():
    body = json.loads(wire.encode(Status(state="live", fps=np.float32(2.5), latency_ms=float("nan"))))
    assert (body["fps"], body["latency_ms"]) == (2.5, None)


@pytest.mark.parametrize("body", [b"", b"\xff", b"[]", b'{"kind": "new"}', b'{"kind": "status"}'])
def test_anything_else_is_a_value_error(body):
    with pytest.raises(ValueError, match=r"."):
        wire.decode(body)
