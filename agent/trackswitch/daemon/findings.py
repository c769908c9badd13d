"""Keeping what the audits have shown of each camera, from one pipeline to the next and across restarts."""

import threading
import time
from dataclasses import dataclass

from trackswitch.config import CameraConfig
from trackswitch.pipeline import Pipeline
from trackswitch.selector.audits import Audits, Findings
from trackswitch.store.folder import StateFolder
from trackswitch.store.formats import AuditsFile

SAVE_S = 600.0
"""Findings are soon made again, and an edge box's flash wears."""


@dataclass(slots=True)
class _Kept:
    audits: Audits
    basis: dict[str, str]
    written: Findings
    written_at: float


class FindingsKeeper:
    def __init__(self, state: StateFolder) -> None:
        self._state, self._lock = state, threading.Lock()
        self._kept: dict[str, _Kept] = {}

    def keep(self, config: CameraConfig, pipeline: Pipeline) -> None:
        """Call before a pipeline's first frame if possible, and then about once a second, off the frame's path."""
        with self._lock:
            key, audits = config.state_key, pipeline.audits
            if (kept := self._kept.get(key)) and kept.audits is audits:
                if time.monotonic() - kept.written_at > SAVE_S:
                    self._write(key, kept)
            elif audits:
                basis, file = _basis(config, pipeline), None if kept else self._state.read_audits(key)
                if kept and kept.basis == basis:
                    audits.findings = audits.findings | kept.audits.findings
                elif file and file.basis == basis:
                    audits.findings = audits.findings | file.findings
                written = kept.written if kept else file.findings if file else {}
                self._kept[key] = _Kept(audits, basis, written, time.monotonic())

    def forget(self, key: str) -> None:
        """The camera has a new view."""
        with self._lock:
            if kept := self._kept.get(key):
                kept.audits.forget()
                self._write(key, kept)

    def release(self, key: str) -> None:
        with self._lock:
            if kept := self._kept.pop(key, None):
                self._write(key, kept)

    def _write(self, key: str, kept: _Kept) -> None:
        findings, kept.written_at = kept.audits.findings, time.monotonic()
        if findings != kept.written and self._state.write_audits(key, AuditsFile(1, kept.basis, findings)):
            kept.written = findings


def _basis(config: CameraConfig, pipeline: Pipeline) -> dict[str, str]:
    """All that decides what the detectors find in a view."""
    tracking = config.tracking
    settings = tracking.working_width, tracking.classes, tracking.detector_names, config.reading.rotate
    return pipeline.models | {"settings": repr(settings)}
