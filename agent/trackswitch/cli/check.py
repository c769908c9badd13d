import sys
from pathlib import Path
from typing import Annotated

import msgspec
from cyclopts import Parameter


def command(
    *sources: Annotated[str, Parameter(name="SOURCE")],
    config: Path | None = None,
    offline: bool = False,
    snapshot: Path | None = None,
    notify: bool = False,
    json: bool = False,
) -> None:
    """Validate a config, compile the kernels and probe each camera. The exit status is 2 if anything fails.

    Parameters
    ----------
    sources
        A URL, a device, a file or an image folder, or NAME=SOURCE.
    config
        A TOML file of cameras, endpoints and models.
    offline
        Do not connect to the cameras, or fetch a named detector.
    snapshot
        Save a picture from each camera in this folder.
    notify
        Send a test message to each [[notify]] and [[mqtt]] destination.
    json
        Print the report as JSON.
    """
    from trackswitch.alerts.check import check_destinations
    from trackswitch.cli.progress import fetch_with_progress
    from trackswitch.config import Overrides, load
    from trackswitch.daemon.check import check, describe

    loaded = load(config, Overrides(sources))
    destinations = check_destinations(loaded, send=notify)
    reports = check(loaded, offline, snapshot, fetch_with_progress) if loaded.cameras or not notify else {}
    ok = all(report["ok"] for report in (*reports.values(), *destinations.values()))
    if json:
        print(msgspec.json.encode({"ok": ok, "cameras": reports, "destinations": destinations}).decode())
    elif not (reports or notify):
        print("The kernels are ready. There is no camera to check.")
    for name, report in (*reports.items(), *destinations.items()):
        if not (json and report["ok"]):
            print(describe(name, report), file=sys.stdout if report["ok"] else sys.stderr)
    if not ok:
        sys.exit(2)
