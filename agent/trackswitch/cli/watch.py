import sys
from typing import Annotated

from cyclopts import Parameter

from trackswitch.cli.subscribing import SubscriberOptions
from trackswitch.config.endpoints import Kind
from trackswitch.messages.wire import KINDS
from trackswitch.subscribe import topics_for

PATIENCE_S = 6.0


def command(
    *endpoints: Annotated[str, Parameter(name="ENDPOINT")],
    camera: tuple[str, ...] = (),
    kind: tuple[Kind, ...] = (),
    connection: SubscriberOptions | None = None,
) -> None:
    """Print what a daemon publishes, one JSON body a line.

    Parameters
    ----------
    endpoints
        Daemons to connect to: tcp://127.0.0.1:5556 unless given. KEY=ENDPOINT picks that daemon's key.
    camera
        Only this camera. May be repeated.
    kind
        Only this kind of message. May be repeated.
    """
    cameras = {name.encode() for name in camera}
    with (connection or SubscriberOptions()).open(endpoints, topics_for(kind or KINDS)) as subscriber:
        parts = subscriber.receive_raw(PATIENCE_S)
        if parts is None:
            print("Nothing yet: is the daemon running, and does it know your key? Still waiting.", file=sys.stderr)
        while parts := parts or subscriber.receive_raw():
            if not cameras or cameras.intersection(parts[0].split(b"/")[2:3]):
                sys.stdout.buffer.write(parts[1] + b"\n")
                sys.stdout.flush()
            parts = None
