"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import contextlib
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

LOG_EVERY_S = 10


@contextlib.contextmanager
def progress(title: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Gives a function that counts steps as they finish. Any thread may call it."""
    console, logged = Console(stderr=True), time.monotonic()
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    bar = Progress(*columns, console=console, speed_estimate_period=3600, redirect_stdout=False)
    with bar if console.is_terminal else contextlib.nullcontext():
        task = bar.add_task(title, total=total, completed=done)

        def advance(steps: int) -> None:
            nonlocal logged
            bar.advance(task, steps)
            if not console.is_terminal and (bar.finished or time.monotonic() > logged + LOG_EVERY_S):
                logged = time.monotonic()
                console.print(f"{title}: {bar.tasks[task].completed:.0f} of {total}")

        yield advance
