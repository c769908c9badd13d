"""Runs the demo. Its state is in a temporary folder, and goes when it ends."""

import contextlib
import math
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.live import Live

from trackswitch import config
from trackswitch.cli.demo import view
from trackswitch.cli.demo.board import Board
from trackswitch.cli.demo.cameras import MAIN, RATE, SHOW_S, Simulated, cameras
from trackswitch.cli.demo.streams import streaming
from trackswitch.config.endpoints import DEFAULT_ENDPOINT, DEFAULT_PREVIEW
from trackswitch.daemon import Daemon
from trackswitch.dashboard.archive import Archive
from trackswitch.dashboard.feed import TOPICS, Feed
from trackswitch.dashboard.server import DEFAULT_LISTEN, ServerSettings, serve
from trackswitch.errors import TrackswitchError
from trackswitch.subscribe import Subscriber, topics_for

HOST = "demo"
REDRAW_S, LINE_S = 0.25, 2.0


def run(seconds: float | None) -> None:
    """Ends after `seconds` of the show, or at a KeyboardInterrupt, and prints the accuracy by phase."""
    console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="trackswitch-demo-")))
        simulated = cameras()
        board = Board(simulated[MAIN])

        def received(name: str) -> int:
            return daemon.cameras[name].continuity.received if name in daemon.cameras else 0

        source = stack.enter_context(streaming(simulated, received))
        daemon = Daemon(config.parse(_config(simulated, source), folder))
        stack.enter_context(daemon)
        topics = [*topics_for(["status", "event"]), *topics_for(["tracks", "quality"], HOST, MAIN)]
        messages = stack.enter_context(Subscriber(daemon.addresses, topics=topics))
        feed, address = stack.enter_context(_dashboard(daemon))
        console.print(f"The dashboard is at {address} and the daemon publishes on {daemon.addresses[0]}")
        with contextlib.suppress(KeyboardInterrupt):
            if console.is_terminal and not console.is_dumb_terminal:
                _show_live(console, board, messages, seconds or math.inf, feed, address)
            else:
                _show_lines(console, board, messages, seconds or SHOW_S)
    Console().print(view.summary(board))


def _config(simulated: dict[str, Simulated], source: str) -> dict[str, Any]:
    # FFmpeg would send even a loopback request to a proxy that the environment names.
    common = {"preview_fps": 2 * RATE, "ffmpeg": {"http_proxy": "none"}}
    tables = {name: {"source": f"{source}/{name}"} | common | camera.settings for name, camera in simulated.items()}
    publish, preview = ([{"bind": f"tcp://{_free(usual)}"}] for usual in (DEFAULT_ENDPOINT, DEFAULT_PREVIEW))
    return {"host": HOST, "state": "state", "publish": publish, "preview": preview, "cameras": tables}


def _free(usual: str) -> str:
    """The usual HOST:PORT, or any port where that one is taken."""
    usual = usual.removeprefix("tcp://")
    try:
        ServerSettings.parse(usual).listen().close()
    except TrackswitchError:
        return "127.0.0.1:0"
    return usual


@contextlib.contextmanager
def _dashboard(daemon: Daemon) -> Iterator[tuple[Feed, str]]:
    settings = ServerSettings.parse(_free(DEFAULT_LISTEN))
    with (
        settings.listen() as listener,
        Archive() as history,
        Subscriber(daemon.addresses, topics=TOPICS, resume={}) as messages,
        Subscriber(daemon.preview_addresses, topics=(), backlog=100) as previews,
        Feed(messages, history, previews) as feed,
        serve(feed, settings, listener) as address,
    ):
        feed.farewell = "The demo has finished. Start it again to see more."
        yield feed, address


def _listen(board: Board, messages: Subscriber, seconds: float, every_s: float) -> Iterator[list[str]]:
    """Keeps the board up to date, and gives the news every `every_s`, or less often if showing it takes long."""
    due = time.monotonic()
    end = due + seconds
    while (now := time.monotonic()) < end:
        news, due = [], min(now + max(every_s, 5 * (now - due)), end)
        while (left := due - time.monotonic()) > 0:
            if (message := messages.receive(left)) and (item := board.hear(message)):
                news.append(item)
        yield news


def _show_live(console: Console, board: Board, messages: Subscriber, seconds: float, feed: Feed, address: str) -> None:
    with Live(console=console, auto_refresh=False, vertical_overflow="crop") as live:
        for _ in _listen(board, messages, seconds, REDRAW_S):
            preview, _overlay = feed.picture((HOST, MAIN), with_tracks=False)
            jpeg = preview[1] if preview and not console.options.ascii_only else None
            live.update(view.screen(board, jpeg, address, console.size), refresh=True)


def _show_lines(console: Console, board: Board, messages: Subscriber, seconds: float) -> None:
    for news in _listen(board, messages, seconds, LINE_S):
        console.print(*news, view.line(board), sep="\n")
