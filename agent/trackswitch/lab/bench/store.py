"""A benchmark's folder. Each run is a small file of its own, which is why an interrupted benchmark can carry on."""

from dataclasses import replace
from pathlib import Path

import msgspec

from trackswitch.errors import TrackswitchError
from trackswitch.lab.bench.case import Case, Outcome, Run
from trackswitch.store.files import replacing

FORMAT = 1
MARKER = "bench.json"
OURS = ("runs", "samples", "results.csv", "summary.csv", "report.html")


class _Marker(msgspec.Struct):
    format: int


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if (folder / MARKER).exists():
            self._check_format()
        elif taken := [name for name in OURS if (folder / name).exists()]:
            raise TrackswitchError(f"{folder / taken[0]} was not written by a benchmark: choose another --out")
        else:
            self.write(MARKER, msgspec.json.encode(_Marker(FORMAT)))

    def unfinished(self, case: Case) -> Case | None:
        """The case with only the trackers that are still to run. One that failed is tried again."""
        left = [one for one in case.trackers if (run := self._run(case.key(one))) is None or run.error]
        return replace(case, trackers=left) if left else None

    def runs(self, case: Case) -> list[Run]:
        return [run for tracker in case.trackers if (run := self._run(case.key(tracker)))]

    def sample(self, case: Case) -> bytes:
        path = self.folder / "samples" / f"{case.key()}.jpg"
        return path.read_bytes() if path.exists() else b""

    def save(self, outcome: Outcome) -> None:
        self.write(f"samples/{outcome.key}.jpg", outcome.sample)
        for key, run in outcome.runs.items():
            self.write(f"runs/{key}.json", msgspec.json.encode(run))

    def write(self, name: str, content: bytes | str) -> None:
        """Whole or not at all."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)

    def _run(self, key: str) -> Run | None:
        try:
            return msgspec.json.decode((self.folder / "runs" / f"{key}.json").read_bytes(), type=Run)
        except FileNotFoundError, msgspec.DecodeError:  # not run yet, or cut short by a power failure
            return None

    def _check_format(self) -> None:
        path = self.folder / MARKER
        try:
            found = msgspec.json.decode(path.read_bytes(), type=_Marker).format
        except msgspec.DecodeError as error:
            raise TrackswitchError(f"{path} is not a benchmark's own file: {error}") from None
        if found > FORMAT:
            raise TrackswitchError(f"{self.folder} holds results in format {found}, from a later trackswitch")
