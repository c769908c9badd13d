"""Telling systemd that the daemon is ready and alive. Without a notify socket this does nothing."""

import contextlib
import os
import socket


def notify(line: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.setblocking(False)
            sender.sendto(line.encode(), "\0" + address[1:] if address[0] == "@" else address)
