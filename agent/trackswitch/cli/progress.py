"""A progress bar on standard error."""

import sys
from collections.abc import Iterable
from pathlib import Path

from trackswitch_models.catalogue import Published


def with_progress[Item](items: Iterable[Item], total: int | None, description: str) -> Iterable[Item]:
    """Shows nothing, and costs nothing, unless standard error is a terminal."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    return track(items, escape(description), total, console=Console(stderr=True), refresh_per_second=4)


def fetch_with_progress(model: Published, folder: Path | None = None) -> Path:
    """The model's file. A download is announced, and on a terminal it has a bar."""
    from trackswitch_models.download import cached, fetch

    if found := cached(model, folder):
        return found
    print(f"Fetching {model.name}", file=sys.stderr)
    if not sys.stderr.isatty():
        return fetch(model, folder=folder)
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    with Progress(BarColumn(), DownloadColumn(), TimeRemainingColumn(), console=Console(stderr=True)) as bar:
        task = bar.add_task("", total=model.size)
        return fetch(model, lambda done, total: bar.update(task, completed=done, total=total), folder)
