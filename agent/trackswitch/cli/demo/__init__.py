import signal

from trackswitch.errors import TrackswitchError

MAX_SECONDS = 86_400


def command(*, seconds: float | None = None) -> None:
    """Track simulated cameras through the real daemon, and serve the dashboard.

    One picture goes from clean to noisy, dark and blurred, and another camera gets covered.

    Parameters
    ----------
    seconds
        How long to run. The show takes 50 seconds, and repeats. Unless given, it runs until Ctrl-C in a terminal, and
        otherwise plays once.
    """
    if seconds is not None and not 0 < seconds <= MAX_SECONDS:
        raise TrackswitchError(f"--seconds must be above 0 and at most {MAX_SECONDS}")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # each ends it tidily, as Ctrl-C does
        signal.signal(number, signal.default_int_handler)

    from trackswitch.cli.demo.show import run

    run(seconds)
