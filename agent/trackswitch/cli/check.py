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
    json
        Print the report as JSON.
    """
    from trackswitch.cli.progress import fetch_with_progress
    from trackswitch.config import Overrides, load
    from trackswitch.daemon.check import check, describe

    reports = check(load(config, Overrides(sources)), offline, snapshot, fetch_with_progress)
    ok = all(report["ok"] for report in reports.values())
    if json:
        print(msgspec.json.encode({"ok": ok, "cameras": reports}).decode())
    elif not reports:
        print("The kernels are ready. There is no camera to check.")
    for name, report in reports.items():
        if not (json and report["ok"]):
            print(describe(name, report), file=sys.stdout if report["ok"] else sys.stderr)
    if not ok:
        sys.exit(2)
